"""Regimes: an HMM of a price's moves, filtered forward to forecast the next one.

Kernels hold one as a single table, with a column for each regime and the rows named below.
"""

import math
from typing import Any

import numpy as np

from tagstream.hmm.chain import Chain
from tagstream.hmm.emission_kernels import diagonal_terms
from tagstream.hmm.emissions import Gaussian
from tagstream.hmm.kernels import BELIEF_ROWS, LOG_PRIOR, PRIOR, filter_step
from tagstream.jit import FAST, CompiledStep, inner, kernel
from tagstream.pipeline.part import Part
from tagstream_plugins.tasks.trend.calls import FLAT

Array = np.ndarray
PAIR = (np.float32, (2,))  # a row of `Returns`, and one for `Calls`
# After the filter's belief: a regime's moves and the terms of their density; its chance of a rise;
# the last move's score; and from TRANSITIONS on, the probability of reaching it from each regime.
MEAN, VARIANCE, WEIGHT, PEAK, RISE, SCORE, TRANSITIONS = range(BELIEF_ROWS, BELIEF_ROWS + 7)
VARIANCE_FLOOR = 0.02  # of all moves' variance, so that no regime shrinks onto a few equal moves
_WILD = 10  # mean absolute moves
_LEAN = 0.02  # a regime whose chance of a rise is this near a half is flat
_SURE = 1e-3  # no forecast is nearer to certainty
_ABSURD = 50.0  # nats; one move counts for no more than this against a regime


@kernel(fastmath=FAST)
def clip_outliers(moves: Array) -> Array:
    """Moves to learn from, [n, 1], with splits and misprints cut down so they claim no regime."""
    rows, limit = np.empty((len(moves), 1)), np.inf
    for _ in range(2):
        total = 0.0
        for t in range(len(moves)):
            total += min(abs(moves[t]), limit)
        limit = min(limit, _WILD * total / len(moves))
    for t in range(len(moves)):
        rows[t, 0] = max(-limit, min(moves[t], limit))
    return rows


@kernel
def merit(states: int, likelihood: float, moves: int) -> float:
    """The likelihood less the Bayesian information criterion's charge for parameters."""
    return likelihood - 0.5 * (states * states + states) * math.log(moves)


@kernel
def begin(table: Array) -> None:
    """Make fitted regimes ready to forecast."""
    states = table.shape[1]
    diagonal_terms(table[VARIANCE:WEIGHT], table[WEIGHT:PEAK], table[PEAK:RISE])
    for j in range(states):
        rise = 0.5 * math.erfc(-table[MEAN, j] / math.sqrt(2 * table[VARIANCE, j]))
        table[RISE, j] = max(_SURE, min(rise, 1 - _SURE))
        table[PRIOR, j], table[LOG_PRIOR, j] = 1 / states, -math.log(states)
        for i in range(states):  # no change is ruled out merely because it has not happened yet
            table[TRANSITIONS + i, j] = 0.999 * table[TRANSITIONS + i, j] + 0.001 / states


@inner
def forecast(table: Array) -> tuple[float, int]:
    """The chance that the move to come is a rise, and the name of its likeliest regime."""
    chance, best = 0.0, 0
    for j in range(table.shape[1]):
        chance += table[PRIOR, j] * table[RISE, j]
        best = j if table[PRIOR, j] > table[PRIOR, best] else best
    return chance, FLAT + (table[RISE, best] > 0.5 + _LEAN) - (table[RISE, best] < 0.5 - _LEAN)


@inner
def observe(table: Array, move: float) -> None:
    scores, top = table[SCORE], -np.inf
    for j in range(len(scores)):
        scores[j] = table[PEAK, j] - table[WEIGHT, j] * (move - table[MEAN, j]) ** 2
        top = max(top, scores[j])
    for j in range(len(scores)):
        scores[j] = max(scores[j] - top, -_ABSURD)
    filter_step(table[TRANSITIONS:], scores, table)


@inner
def score(row: Array, chance: float, regime: int) -> None:
    """Fill a row for `Calls`."""
    row[0], row[1] = math.log(chance / (1 - chance)), regime


class FixedRegimes(Part):
    """A scorer from transitions[i, j], and the means[i, 1] and variances[i, 1] of log returns."""

    name = "regimes"
    stage = "scorer"
    takes = gives = 2

    def prepare(self) -> None:
        means, variances = (self.array(n, np.float64, None, 1) for n in ("means", "variances"))
        states = Gaussian(means, variances).states
        transitions = self.array("transitions", np.float64, None, None)
        chain = Chain.checked(np.full(states, 1 / states), transitions)
        self.table = np.vstack([np.zeros((TRANSITIONS, states)), chain.transitions])
        self.table[MEAN], self.table[VARIANCE] = means[:, 0], variances[:, 0]
        begin(self.table)

    def start(self, options: Any) -> CompiledStep:
        return CompiledStep(follow, PAIR, PAIR, state=[self.table])


@inner
def follow(block: Any, returns: Array, scores: Array, table: Array) -> int:
    for t in range(len(returns)):
        if returns[t, 0] != 0:  # an unchanged price teaches nothing about direction
            observe(table, returns[t, 0])
        score(scores[t], *forecast(table))
    return len(returns)
