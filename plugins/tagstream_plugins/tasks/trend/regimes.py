"""Regimes: an HMM of a price's moves, filtered forward to forecast the next one."""

import math
from typing import Any, Self

import numpy as np

from tagstream.hmm.chain import Chain
from tagstream.hmm.emissions import Gaussian
from tagstream.stage import Part, State, Steps
from tagstream_plugins.tasks.trend.calls import FLAT

VARIANCE_FLOOR = 0.02  # of all moves' variance, so that no regime shrinks onto a few equal moves
_WILD = 10  # mean absolute moves
_LEAN = 0.02  # a regime whose chance of a rise is this near a half is flat
_SURE = 1e-3  # no forecast is nearer to certainty


def tamed(moves: np.ndarray) -> np.ndarray:
    """Moves to learn from, with splits and misprints cut down so they claim no regime."""
    sizes = np.abs(moves)
    for _ in range(2):
        sizes = np.minimum(sizes, _WILD * sizes.mean())
    return np.copysign(sizes, moves, dtype=np.float64)[:, None]


def merit(states: int, likelihood: float, moves: int) -> float:
    """The likelihood less the Bayesian information criterion's charge for parameters."""
    return likelihood - 0.5 * (states * states + states) * math.log(moves)


class Regimes:
    """A fitted HMM, with each state's chance of a rise and the name that this earns it."""

    def __init__(self, transitions: np.ndarray, emissions: Gaussian) -> None:
        states = emissions.states
        self.chain, self.emissions = Chain(np.full(states, 1 / states), transitions), emissions
        drifts, variances = emissions.means[:, 0], emissions.variances[:, 0]
        rises = [0.5 * math.erfc(-z) for z in drifts / np.sqrt(2 * variances)]
        self.rises = np.clip(rises, _SURE, 1 - _SURE)
        self.names = FLAT + (self.rises > 0.5 + _LEAN) - (self.rises < 0.5 - _LEAN)

    @classmethod
    def of(cls, transitions: np.ndarray, emissions: Any) -> Self:
        """With no change of regime ruled out merely because it has not happened yet."""
        return cls(0.999 * transitions + 0.001 / len(transitions), emissions)

    def follow(self, moves: np.ndarray, prior: np.ndarray) -> tuple[Any, ...]:
        """Forecasts from `prior` and after each move: the chance of a rise, and the likeliest
        regime of the move to come. Last, the prior to go on from."""
        scores = self.emissions.score_rows(moves.astype(np.float64)[:, None])
        # One absurd move must not overturn everything known.
        np.maximum(scores, scores.max(axis=1, keepdims=True) - 50, out=scores)
        priors, _ = self.chain.filter(scores, prior)
        chances = sum((np.exp(priors) * self.rises).T)  # in a fixed order, so chunks do not matter
        return chances, self.names[priors.argmax(axis=1)], priors[-1].copy()

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def by_tick(chances: np.ndarray, regimes: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Scores for `Calls`, from the forecasts before and after each move.

    An unchanged price teaches nothing about direction, so it repeats the last forecast.
    """
    scores = np.empty((len(chances), 2), np.float32)
    scores[:, 0], scores[:, 1] = np.log(chances / (1 - chances)), regimes
    return scores[moved.cumsum()]


class FixedRegimes(Part):
    """A scorer from transitions[i, j], and the means[i, 1] and variances[i, 1] of log returns."""

    name = "regimes"
    stage = "scorer"
    takes = gives = 2

    def prepare(self) -> None:
        means, variances = (self.array(n, np.float64, None, 1) for n in ("means", "variances"))
        emissions = Gaussian(means, variances)
        start = np.full(emissions.states, 1 / emissions.states)
        chain = Chain.checked(start, self.array("transitions", np.float64, None, None))
        self.regimes = Regimes.of(chain.transitions, emissions)

    def start(self, options: Any) -> State:
        return _Following(self.regimes)


class _Following(State):
    def __init__(self, regimes: Regimes) -> None:
        self.regimes, self.prior = regimes, regimes.chain.log_start

    def push(self, rows: np.ndarray, steps: Steps) -> np.ndarray:
        moved = rows[:, 0] != 0
        chances, regimes, self.prior = self.regimes.follow(rows[moved, 0], self.prior)
        return by_tick(chances, regimes, moved)
