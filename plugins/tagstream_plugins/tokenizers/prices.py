"""Prices to ticks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.hmm.parts import numbered_steps
from tagstream.pipeline.part import Part, State, Steps


@dataclass(frozen=True)
class Ticks:
    """Prices, oldest first, perhaps with their times. `skipped` counts the rows left out."""

    prices: Any
    times: Sequence[Any] | None = None
    skipped: int = 0

    @classmethod
    def of(cls, chunk: Any) -> "Ticks":
        """From a number, numbers or `Ticks`, without what is missing, infinite or not positive."""
        given = chunk if isinstance(chunk, Ticks) else Ticks(chunk)
        try:
            prices = np.asarray(given.prices, np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise TagstreamError("Prices must be a number or a sequence of numbers.") from error
        if prices.shape[1:] not in ((), (1,)):
            raise TagstreamError(f"Prices must be one number a tick, not {list(prices.shape)}.")
        prices, times = prices.reshape(-1), given.times
        good = (prices > 0) & (prices < np.inf)
        if times is not None:
            if len(times) != len(prices):
                raise TagstreamError(f"There are {len(prices)} prices but {len(times)} times.")
            times = [time for time, kept in zip(times, good.tolist(), strict=True) if kept]
        kept = prices[good]
        return cls(kept, times, given.skipped + len(prices) - len(kept))

    def blocks(self, size: int) -> Iterator["Ticks"]:
        for at in range(0, len(self.prices), size):
            piece = slice(at, at + size)
            times = None if self.times is None else self.times[piece]
            yield Ticks(self.prices[piece], times, self.skipped if at == 0 else 0)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """For other models of numbers, to which a zero or a negative would have meant something."""
        if self.skipped:
            raise TagstreamError(
                "Files and pipes are read as prices, without missing, zero or negative values. "
                "Feed these numbers to this model from Python."
            )
        return np.array(self.prices, dtype)


class PriceTokenizer(Part):
    """Each usable price is a step; the steps' data are `Ticks`."""

    name = "prices"
    stage = "tokenizer"

    def start(self, options: Any) -> State:
        return _Counting()


class _Counting(State):
    def push(self, chunk: Any, flush: bool) -> Steps:
        ticks = Ticks.of(() if chunk is None else chunk)
        steps = numbered_steps(self.settled, len(ticks.prices), ticks, flush)
        self.settled = steps.settled
        return steps
