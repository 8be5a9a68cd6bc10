"""The move that led to each tick."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from tagstream.jit import CompiledStep, inner
from tagstream.pipeline.part import Part

Unit = Annotated[float, msgspec.Meta(ge=1e-30, le=1e4)]


class Returns(Part):
    """Two features: the log return in `unit`s, clipped at `limit`, and its sign. The first is 0."""

    name = "returns"
    stage = "features"
    gives = 2

    @dataclass(frozen=True)
    class Config:
        unit: Unit = 1.0
        limit: Unit = 1e4

    def start(self, options: Any) -> CompiledStep:
        tables = float(self.config.unit), float(self.config.limit)
        return CompiledStep(log_returns, np.float64, (np.float32, (2,)), tables, [np.zeros(1)])

    def run(self, prices: np.ndarray) -> np.ndarray:
        """For a whole series."""
        return self.start(None).advance(prices)


@inner
def log_returns(
    block: Any, prices: np.ndarray, out: np.ndarray, unit: float, limit: float, last: np.ndarray
) -> int:
    for t, price in enumerate(prices):
        before, last[0] = last[0] or price, price
        out[t, 0] = max(-limit, min((math.log(price) - math.log(before)) / unit, limit))
        out[t, 1] = np.sign(price - before)
    return len(prices)
