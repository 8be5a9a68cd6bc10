"""Refitting regimes inside a kernel.

The fits are so small and so many that calling the HMM's kernels from Python, as
`tagstream.hmm.learning.baum_welch` does, would take four times as long and hold the GIL.
"""

import math
from functools import cache

import numpy as np
from numba import types

from tagstream.hmm.compiling import Size
from tagstream.hmm.emission_kernels import diagonal_moments, diagonal_scores
from tagstream.hmm.kernels import exponentiate, forward_backward, normalise
from tagstream.jit import kernel
from tagstream.native.linking import address_of, call
from tagstream_plugins.tasks.trend.regimes import (
    MEAN,
    TRANSITIONS,
    VARIANCE,
    VARIANCE_FLOOR,
    begin,
    clip_outliers,
    merit,
    observe,
)

Array = np.ndarray
# Where EM starts for each number of regimes: their drifts and volatilities, in standard deviations.
GUESSES = {
    2: [(-0.5, 0.9), (0.5, 0.9)],
    3: [(-0.5, 0.9), (0, 0.9), (0.5, 0.9)],
    4: [(-0.6, 1.3), (-0.3, 0.55), (0.3, 0.55), (0.6, 1.3)],
}
ITERATIONS, TOLERANCE = 20, 1e-5
RUN_UP = 200  # moves that a new HMM filters to find where the stream stands
_FITTED = types.Tuple([types.float64, types.int64])  # what `fit` returns


def guess(states: int) -> Array:
    """A table of lasting regimes, for moves of mean 0 and variance 1."""
    table = np.vstack([np.zeros((TRANSITIONS, states)), 0.92 * np.eye(states) + 0.08 / states])
    drifts, spreads = np.array(GUESSES[states]).T
    table[MEAN], table[VARIANCE] = drifts, spreads**2
    return table


@cache
def fit_address() -> int:
    return address_of(fit, guess(2), np.empty((0, 1)), 0.0)


@kernel
def refit(fit: int, table: Array, guess: Array, past: Array, go_on: bool, afresh: bool) -> float:
    """Leave in `table` the better of EM's fits from itself and from the guess; give its merit."""
    rows, states = clip_outliers(past), table.shape[1]
    mean = variance = 0.0
    for t in range(len(rows)):
        mean += rows[t, 0] / len(rows)
    for t in range(len(rows)):
        variance += (rows[t, 0] - mean) ** 2 / len(rows)
    # A constant has no spread to go by, except for its rounding errors.
    floor = VARIANCE_FLOOR * (variance if variance > 1e-24 * mean**2 + 1e-80 else 1.0)

    best = call(fit, _FITTED, (table, rows, floor))[0] if go_on else -np.inf
    if afresh:
        rival = guess.copy()
        for j in range(states):
            rival[MEAN, j] = mean + guess[MEAN, j] * math.sqrt(variance + floor)
            rival[VARIANCE, j] *= variance + floor
        likelihood = call(fit, _FITTED, (rival, rows, floor))[0]
        if likelihood > best:
            best = likelihood
            for row in range(len(table)):
                for j in range(states):
                    table[row, j] = rival[row, j]
    begin(table)
    for move in past[-RUN_UP:]:
        observe(table, move)
    return merit(states, best, len(past))


@kernel
def fit(table: Array, rows: Array, floor: float) -> tuple[float, int]:
    """EM, in place. Gives the log-likelihood before the last step, and the number of steps."""
    states, transitions = table.shape[1], table[TRANSITIONS:]
    means, variances = table[MEAN : MEAN + 1], table[VARIANCE]
    start, weights, peaks = np.empty(states), np.empty((1, states)), np.empty(states)
    odds, shares = np.empty((len(rows), states)), np.empty((len(rows), states))
    tops, flows, sums = np.empty(len(rows)), np.empty((states, states)), np.empty((3, states, 1))
    work = rows, start, transitions, means, weights, peaks, odds, tops, shares, flows, sums
    for j in range(states):
        start[j], variances[j] = 1 / states, max(variances[j], floor)

    likelihood = -np.inf
    for step in range(ITERATIONS):
        for j in range(states):
            weights[0, j], peaks[j] = 0.5 / variances[j], -0.5 * math.log(math.tau * variances[j])
        if states == 2:
            found = _expect(work, (0, 0))
        elif states == 3:
            found = _expect(work, (0, 0, 0))
        else:
            found = _expect(work, (0, 0, 0, 0))
        if math.isnan(found):  # EM has all but ruled out a path that the moves need
            return likelihood, step
        normalise(flows, transitions)
        for j in range(states):
            start[j] = shares[0, j]
            for i in range(states):
                transitions[i, j] = flows[i, j]
            if sums[0, j, 0]:
                means[0, j] += sums[1, j, 0]
                variances[j] = max(sums[2, j, 0] - sums[1, j, 0] ** 2, floor)
        gain, likelihood = found - likelihood, found
        if gain < TOLERANCE * len(rows):
            break
    return likelihood, step + 1


@kernel(inline="always")
def _expect(work: tuple[Array, ...], size: Size) -> float:
    rows, start, transitions, means, weights, peaks, odds, tops, shares, flows, sums = work
    diagonal_scores(rows, means, weights, peaks, odds, size)
    exponentiate(odds, tops, size)
    likelihood = forward_backward(start, transitions, odds, shares, flows, size)
    diagonal_moments(rows, shares, means, sums, size)
    for top in tops:
        likelihood += top
    return likelihood
