"""A label a tick: the call for the next move."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import msgspec
import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.labels import Label
from tagstream.pipeline.numbers import NumberSteps
from tagstream.pipeline.part import Part, State
from tagstream_plugins.features.returns import Unit

REGIMES = ("down", "flat", "up", None)
FLAT, UNKNOWN = REGIMES.index("flat"), REGIMES.index(None)
_REGIME = {float(code): regime for code, regime in enumerate(REGIMES)}
_to_json = msgspec.json.Encoder().encode  # it spells floats as `repr` does, ten times sooner


class Calls(Part):
    """Takes the log odds of a rise (NaN while warming up) and perhaps a `detail` beside them.

    A "regime" is an index into REGIMES; a "move" is the expected log return, in `unit`s.
    """

    name = "calls"
    stage = "labeller"

    @dataclass(frozen=True)
    class Config:
        detail: Literal["regime", "move"] | None = "regime"
        unit: Unit = 1.0

    def prepare(self) -> None:
        self.takes = 2 if self.config.detail else 1

    def start(self, options: Any) -> State:
        return _Calling(self, options.warm_up)


class _Calling(State):
    def __init__(self, calls: Calls, warm_up: int) -> None:
        self.calls, self.warm_up, self.silent = calls, warm_up, True

    def copy(self) -> Self:
        twin = super().copy()
        twin.silent = False  # `pending()` is no reason to warn
        return twin

    def push(self, scores: np.ndarray, steps: NumberSteps) -> list[Label]:
        detail, times, labels = self.calls.config.detail, steps.times, []
        first, self.settled, prices = self.settled, steps.settled, steps.values.tolist()
        if len(scores) != len(prices):
            raise TagstreamError("A call needs a score at each tick, with no look-ahead.")
        for at, row in enumerate(scores.tolist()):
            if (odds := row[0]) != odds:
                continue
            extra: dict[str, Any]
            if detail == "regime":
                extra = {"regime": _REGIME.get(row[1])}
            else:
                extra = {"move": row[1] * self.calls.config.unit} if detail else {}
            if times is not None:
                extra["time"] = times[at]
            text, tag, tick = (
                _to_json(prices[at]).decode(),
                "up" if odds >= 0 else "down",
                first + at,
            )
            confidence = 1 / (1 + math.exp(-abs(odds)))
            labels.append(Label(text, tag, tick, tick + 1, confidence, False, extra))
        if self.silent:
            self.silent = not labels
            if self.silent and steps.flush and self.settled:
                warnings.warn(
                    f"No calls yet: {self.settled} ticks do not complete the warm-up of "
                    f"{self.warm_up} (see --warm-up and --history).",
                    stacklevel=2,
                )
        return labels
