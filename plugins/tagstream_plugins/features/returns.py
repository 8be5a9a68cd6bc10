"""The move that led to each tick."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from tagstream.pipeline.part import Part, State, Steps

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

    def start(self, options: Any) -> State:
        return _Differencing(self)

    def run(self, prices: np.ndarray, before: float | None = None) -> np.ndarray:
        prices = np.concatenate([prices[:1] if before is None else [before], prices])
        logs, limit = np.log(prices), self.config.limit
        rows = np.empty((len(logs[1:]), 2), np.float32)
        rows[:, 0] = ((logs[1:] - logs[:-1]) / self.config.unit).clip(-limit, limit)
        rows[:, 1] = np.sign(prices[1:] - prices[:-1])
        return rows


class _Differencing(State):
    def __init__(self, returns: Returns) -> None:
        self.returns = returns
        self.last: float | None = None

    def push(self, block: Any, steps: Steps) -> np.ndarray:
        prices = steps.data.prices
        rows = self.returns.run(prices, self.last)
        self.last = float(prices[-1]) if len(prices) else self.last
        return rows
