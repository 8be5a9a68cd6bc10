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
from tagstream.jit import kernel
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


@kernel(inline="always")
def refit(table: Array, guess: Array, past: Array, go_on: bool, afresh: bool) -> float:
    """Leave in `table` the better of EM's fits from itself and from the guess; give its merit."""
    rows, states = clip_outliers(past), table.shape[1]
    mean = variance = 0.0
    for t in range(len(rows)):
        mean += rows[t, 0] / len(rows)
    for t in range(len(rows)):
        variance += (rows[t, 0] - mean) ** 2 / len(rows)
    floor, best = VARIANCE_FLOOR * usable_variance(mean, variance), -np.inf
    rival = guess.copy()
    for j in range(states):
        rival[MEAN, j] = mean + guess[MEAN, j] * math.sqrt(variance + floor)
        rival[VARIANCE, j] *= variance + floor
    for attempt in range(0 if go_on else 1, 2 if afresh else 1):
        fitted = rival if attempt else table
        likelihood = fit(fitted, rows, floor)
        if likelihood > best:
            best = likelihood
            for row in range(len(table)):
                for j in range(states):
                    table[row, j] = fitted[row, j]
    begin(table)
    for move in past[-RUN_UP:]:
        observe(table, move)
    return merit(states, best, len(past))


@kernel(inline="always")
def fit(table: Array, rows: Array, floor: float) -> float:
    """EM, in place. Gives the log-likelihood before the last step."""
    states = table.shape[1]
    start, edges, floors = np.empty(states), np.empty(2, np.int64), np.empty(1)
    edges[0], edges[1], floors[0] = 0, len(rows), floor
    for j in range(states):
        start[j], table[VARIANCE, j] = 1 / states, max(table[VARIANCE, j], floor)
    emissions = table, np.empty((len(rows), states)), np.empty(len(rows))
    data, moves = (rows, edges, floors), table[TRANSITIONS:]
    return _baum_welch(_smooth, _refit, start, moves, emissions, data, ITERATIONS, TOLERANCE)[1][-1]


# These two call the kernels that are unrolled for each number of regimes. Their `emissions` are
# the table, and room for each move's scores and the best of them.
@kernel(inline="always")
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


@kernel(inline="always")
def _refit(emissions: Emissions, rows: Array, shares: Array, floor: Array) -> Emissions:
    means, variances = emissions[0][MEAN:VARIANCE], emissions[0][VARIANCE:WEIGHT]
    if shares.shape[1] == 2:
        refit_diagonal(rows, shares, means, variances, floor, np.True_, (0, 0))
    elif shares.shape[1] == 3:
        refit_diagonal(rows, shares, means, variances, floor, np.True_, (0, 0, 0))
    else:
        refit_diagonal(rows, shares, means, variances, floor, np.True_, (0, 0, 0, 0))
    return emissions


@kernel(inline="always")
def _smooth_unrolled(work: tuple[Any, ...], size: Size) -> float:
    start, moves, (table, odds, tops), rows, shares, flows = work
    weights, peaks = table[WEIGHT:PEAK], table[PEAK:RISE]
    diagonal_terms(table[VARIANCE:WEIGHT], weights, peaks)
    diagonal_scores(rows, table[MEAN:VARIANCE], weights, peaks, odds, size)
    exponentiate(odds, tops, size)
    likelihood = forward_backward(start, moves, odds, shares, flows, size)
    for top in tops:
        likelihood += top
    return likelihood
