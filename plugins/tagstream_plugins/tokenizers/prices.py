"""Prices to ticks."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.numbers import Numbering
from tagstream.pipeline.part import Part, State, Steps

_FLOAT = np.dtype(np.float64)


class Ticks(msgspec.Struct, frozen=True):
    """Prices, oldest first, perhaps with their times. `skipped` counts the rows left out."""

    prices: Any
    times: Sequence[Any] | None = None
    skipped: int = 0

    @classmethod
    def of(cls, chunk: Any) -> "Ticks":
        """From a number, numbers or `Ticks`, without what is missing, infinite or not positive."""
        return cls(*_usable(chunk))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """For other models of numbers, to which a zero or a negative would have meant something."""
        if self.skipped:
            raise TagstreamError(
                "These were read as prices, without missing, zero or negative values. "
                "Feed these numbers to this model from Python."
            )
        return np.array(self.prices, dtype)


def _usable(chunk: Any) -> tuple[np.ndarray, Any, int]:
    """The fields of `Ticks.of(chunk)`."""
    times, skipped = None, 0
    if type(chunk) is Ticks:
        chunk, times, skipped = chunk.prices, chunk.times, chunk.skipped
    try:
        prices = np.array(chunk, _FLOAT)
    except (TypeError, ValueError, OverflowError) as error:
        raise TagstreamError("Prices must be a number or a sequence of numbers.") from error
    if prices.ndim != 1:
        if prices.shape[1:] not in ((), (1,)):
            raise TagstreamError(f"Prices must be one number a tick, not {list(prices.shape)}.")
        prices = prices.ravel()
    if times is not None and len(times) != len(prices):
        raise TagstreamError(f"There are {len(prices)} prices but {len(times)} times.")
    if len(prices) == 1 and 0 < prices.item() < math.inf:  # NumPy would double a live tick's time
        return prices, times, skipped
    good = (prices > 0) & (prices < math.inf)
    if times is not None:
        times = [time for time, kept in zip(times, good.tolist(), strict=True) if kept]
    return prices[good], times, skipped + len(good) - int(np.count_nonzero(good))


class PriceTokenizer(Part):
    """Each usable price is a step."""

    name = "prices"
    stage = "tokenizer"

    def start(self, options: Any) -> State:
        return _Counting()


class _Counting(Numbering):
    def push(self, chunk: Any, flush: bool) -> Steps:
        prices, times, _ = _usable(() if chunk is None else chunk)
        return self.steps(prices, prices, times, flush)
