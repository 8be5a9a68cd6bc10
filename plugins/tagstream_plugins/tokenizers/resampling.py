"""A resampler that can be pickled. soxr's cannot, so the last of its input is kept to replay."""

import math
from typing import Any

import numpy as np
import soxr

_REPLAYED = 0.25  # seconds, and at least 4,000 samples: more than soxr's filter and buffers hold


class Resampler:
    def __init__(self, rate: int, new_rate: int) -> None:
        self.rates = rate, new_rate
        self.soxr = soxr.ResampleStream(rate, new_rate, 1, "float64")
        self.period = rate // math.gcd(rate, new_rate)  # between samples that both rates share
        self.recent = np.zeros(max(int(_REPLAYED * rate), 4000) + self.period)
        self.taken = self.given = 0
        self.replay, self.repeats = np.empty(0), 0

    def resample(self, samples: np.ndarray, last: bool) -> np.ndarray:
        if new := min(len(samples), len(self.recent)):
            self.recent[:-new] = self.recent[new:]
            self.recent[-new:], self.taken = samples[-new:], self.taken + len(samples)
        if len(self.replay):
            samples, self.replay = np.concatenate([self.replay, samples]), np.empty(0)
        made = self.soxr.resample_chunk(samples, last=last)
        fresh, self.repeats = made[self.repeats :], max(self.repeats - len(made), 0)
        self.given += len(fresh)
        return fresh

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"soxr": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, soxr=soxr.ResampleStream(*state["rates"], 1, "float64"))
        oldest = max(self.taken - len(self.recent), 0)
        oldest += -oldest % self.period
        self.replay = self.recent[len(self.recent) - (self.taken - oldest) :].copy()
        self.repeats = self.given - oldest * self.rates[1] // self.rates[0]
