"""A label a tick: the call for the next move."""

import warnings
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any, Literal, Self

import msgspec
import numpy as np

from tagstream.pipeline.labels import Label
from tagstream.pipeline.part import Part, State, Steps
from tagstream_plugins.features.returns import Unit

REGIMES = ("down", "flat", "up", None)
FLAT, UNKNOWN = REGIMES.index("flat"), REGIMES.index(None)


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

    def extras(self, scores: np.ndarray) -> list[dict[str, Any]]:
        if self.config.detail == "regime":
            codes = scores[:, 1].astype(np.int64).clip(0, UNKNOWN)
            return [{"regime": REGIMES[code]} for code in codes.tolist()]
        if self.config.detail == "move":
            return [{"move": size * self.config.unit} for size in scores[:, 1].tolist()]
        return [{} for _ in scores]


class _Calling(State):
    def __init__(self, calls: Calls, warm_up: int) -> None:
        self.calls, self.warm_up, self.silent = calls, warm_up, True

    def copy(self) -> Self:
        twin = super().copy()
        twin.silent = False  # `pending()` is no reason to warn
        return twin

    def push(self, scores: np.ndarray, steps: Steps) -> list[Label]:
        self.settled = steps.settled
        waiting = int(np.isnan(scores[:, 0]).sum())
        scores, ticks = scores[waiting:].astype(np.float64), steps.data
        self.silent &= not len(scores)
        if self.silent and len(steps.ends) and self.settled:
            warnings.warn(
                f"No calls yet: {self.settled} ticks do not complete the warm-up of {self.warm_up} "
                "(see --warm-up and --history).",
                stacklevel=2,
            )
        extras = self.calls.extras(scores)
        if ticks.times is not None:
            for extra, time in zip(extras, ticks.times[waiting:], strict=True):
                extra["time"] = time
        odds, first = scores[:, 0], self.settled - len(scores)
        # JSON spells floats as `repr` does, ten times sooner.
        texts = msgspec.json.encode(ticks.prices[waiting:].tolist())[1:-1].decode().split(",")
        tags = ["up" if rising else "down" for rising in (odds >= 0).tolist()]
        starts, ends = range(first, self.settled), count(first + 1)
        confidences = (1 / (1 + np.exp(-np.abs(odds)))).tolist()
        return list(map(Label, texts, tags, starts, ends, confidences, repeat(False), extras))
