"""Refitting regimes inside a kernel, by the library's EM compiled for them.

The fits are so small and so many that running it as Python would take four times as long.
"""

import math
from typing import Any

import numpy as np

from tagstream.hmm.em import baum_welch
from tagstream.hmm.emission_kernels import (
    diagonal_scores,
    diagonal_terms,
    refit_diagonal,
    usable_variance,
)
from tagstream.hmm.kernels import exponentiate, forward_backward
from tagstream.jit import FAST, inner, kernel
from tagstream.native.unrolling import Size
from tagstream_plugins.tasks.trend.regimes import (
    MEAN,
    PEAK,
    RISE,
    TRANSITIONS,
    VARIANCE,
    VARIANCE_FLOOR,
    WEIGHT,
    begin,
    clip_outliers,
    merit,
    observe,
)

Array = np.ndarray
Emissions = tuple[Array, Array, Array]
# Where EM starts for each number of regimes: their drifts and volatilities, in standard deviations.
GUESSES = {
    2: [(-0.5, 0.9), (0.5, 0.9)],
    3: [(-0.5, 0.9), (0, 0.9), (0.5, 0.9)],
    4: [(-0.6, 1.3), (-0.3, 0.55), (0.3, 0.55), (0.6, 1.3)],
}
ITERATIONS, TOLERANCE = 20, 1e-5
RUN_UP = 200  # moves that a new HMM filters to find where the stream stands
_baum_welch = kernel(inline="always")(baum_welch)


def guess(states: int) -> Array:
    """A table of lasting regimes, for moves of mean 0 and variance 1."""
    table = np.vstack([np.zeros((TRANSITIONS, states)), 0.92 * np.eye(states) + 0.08 / states])
    drifts, spreads = np.array(GUESSES[states]).T
    table[MEAN], table[VARIANCE] = drifts, spreads**2
    return table


@inner(allocates=True)
def refit(
    tables: tuple[Array, ...], guesses: tuple[Array, ...], past: Array, go_on: bool, afresh: bool
) -> int:
    """Refit each table to the past, and say which has the most merit.

    EM may `go_on` from the table, or start `afresh` from its guess, or keep the better of both.
    """
    rows = clip_outliers(past)
    mean, variance = spread(rows)
    floor, most, leader = VARIANCE_FLOOR * usable_variance(mean, variance), -np.inf, 0
    for index, table in enumerate(tables):
        states, rival, best = table.shape[1], guesses[index].copy(), -np.inf
        for j in range(states):
            rival[MEAN, j] = mean + rival[MEAN, j] * math.sqrt(variance + floor)
            rival[VARIANCE, j] *= variance + floor
        for attempt in range(0 if go_on else 1, 2 if afresh else 1):
            fitted = rival if attempt else table
            likelihood = fit(fitted, rows, floor)[0]
            if likelihood > best:
                best = likelihood
                for row in range(len(table)):
                    for j in range(states):
                        table[row, j] = fitted[row, j]
        begin(table)
        for move in past[-RUN_UP:]:
            observe(table, move)
        if merit(states, best, len(past)) > most:
            most, leader = merit(states, best, len(past)), index
    return leader


@kernel(fastmath=FAST)
def spread(rows: Array) -> tuple[float, float]:
    """Their mean and variance."""
    total = squares = 0.0
    for t in range(len(rows)):
        total += rows[t, 0]
    for t in range(len(rows)):
        squares += (rows[t, 0] - total / len(rows)) ** 2
    return total / len(rows), squares / len(rows)


@kernel
def fit(table: Array, rows: Array, floor: float) -> tuple[float, int]:
    """EM, in place. Gives the log-likelihood before the last step, and the number of steps."""
    states = table.shape[1]
    start, edges, floors = np.empty(states), np.empty(2, np.int64), np.empty(1)
    edges[0], edges[1], floors[0] = 0, len(rows), floor
    for j in range(states):
        start[j], table[VARIANCE, j] = 1 / states, max(table[VARIANCE, j], floor)
    emissions = table, np.empty((len(rows), states)), np.empty(len(rows))
    data, moves = (rows, edges, floors), table[TRANSITIONS:]
    _, history = _baum_welch(_smooth, _refit, start, moves, emissions, data, ITERATIONS, TOLERANCE)
    return history[-1], len(history) - 1


# These two call the kernels that are unrolled for each number of regimes. Their `emissions` are
# the table, and room for each move's scores and the best of them.
@inner(allocates=True)
def _smooth(
    start: Array, moves: Array, emissions: Emissions, rows: Array, shares: Array, flows: Array
) -> float:
    """NaN if EM has all but ruled out a path that the moves need."""
    work = start, moves, emissions, rows, shares, flows
    if len(start) == 2:
        return _smooth_unrolled(work, (0, 0))
    if len(start) == 3:
        return _smooth_unrolled(work, (0, 0, 0))
    return _smooth_unrolled(work, (0, 0, 0, 0))


@inner(allocates=True)
def _refit(emissions: Emissions, rows: Array, shares: Array, floor: Array) -> Emissions:
    means, variances = emissions[0][MEAN:VARIANCE], emissions[0][VARIANCE:WEIGHT]
    if shares.shape[1] == 2:
        refit_diagonal(rows, shares, means, variances, floor, np.True_, (0, 0))
    elif shares.shape[1] == 3:
        refit_diagonal(rows, shares, means, variances, floor, np.True_, (0, 0, 0))
    else:
        refit_diagonal(rows, shares, means, variances, floor, np.True_, (0, 0, 0, 0))
    return emissions


@inner(allocates=True, fastmath=FAST)
def _smooth_unrolled(work: tuple[Any, ...], size: Size) -> float:
    start, moves, (table, odds, tops), rows, shares, flows = work
    weights, peaks = table[WEIGHT:PEAK], table[PEAK:RISE]
    diagonal_terms(table[VARIANCE:WEIGHT], weights, peaks)
    diagonal_scores(rows, table[MEAN:VARIANCE], weights, peaks, odds, size)
    exponentiate(odds, tops, size)
    likelihood = forward_backward(start, moves, odds, shares, flows, size)
    for t in range(len(tops)):
        likelihood += tops[t]
    return likelihood
