"""Emission scores and statistics. Parameters have the state last, so that loops vectorise.

In the diagonal kernels, NaN is a missing value.
"""

import math

import numpy as np
from numba import carray

from tagstream.jit import FAST, inner, kernel
from tagstream.native.unrolling import FEW, Size, registers

Array = np.ndarray


@kernel
def usable_variance(level: float, variance: float) -> float:
    """1 for a constant, which has no spread to go by, except for its rounding errors."""
    return variance if variance > 1e-24 * level**2 + 1e-80 else 1.0


@kernel
def diagonal_terms(variances: Array, weights: Array, peaks: Array) -> None:
    """Fill in what makes a log density: peak - weight * (value - mean)²."""
    for d in range(len(variances)):
        for j in range(variances.shape[1]):
            weights[d, j] = 0.5 / variances[d, j]
            peaks[d, j] = -0.5 * math.log(math.tau * variances[d, j])


@kernel(fastmath={"contract"})
def diagonal_scores(
    x: Array, means: Array, weights: Array, peaks: Array, out: Array, size: Size
) -> None:
    states = len(size) or means.shape[1]
    if len(size) and len(means) == 1:  # the commonest case vectorises over time
        values, flat = x.reshape(len(x)), out.reshape(out.size)
        own = carray(registers(), (3, FEW))
        for j in range(states):
            own[0, j], own[1, j], own[2, j] = means[0, j], weights[0, j], peaks[0, j]
        for t in range(len(values)):
            for j in range(states):
                gap = values[t] - own[0, j]
                flat[t * states + j] = own[2, j] - gap * gap * own[1, j] if gap == gap else 0.0
        return
    for t in range(len(x)):
        row = carray(registers(), states) if len(size) else out[t]
        for j in range(states):
            row[j] = 0.0
        for d in range(len(means)):
            value = x[t, d]
            if value == value:
                for j in range(states):
                    gap = value - means[d, j]
                    row[j] += peaks[d, j] - gap * gap * weights[d, j]
        for j in range(len(size)):
            out[t, j] = row[j]


@kernel(fastmath={"contract"})
def full_scores(
    x: Array, means: Array, whiten: Array, peaks: Array, out: Array, size: Size
) -> None:
    states = len(size) or len(peaks)
    white = np.empty(states)
    for t in range(len(x)):
        for j in range(states):
            out[t, j] = peaks[j]
        for d in range(len(means)):
            for j in range(states):
                white[j] = 0.0
            for e in range(d + 1):
                value = x[t, e]
                for j in range(states):
                    white[j] += whiten[d, e, j] * (value - means[e, j])
            for j in range(states):
                out[t, j] -= 0.5 * white[j] * white[j]


@inner(inline="always")
def _moments(
    x: Array, d: int, shares: Array, means: Array, sums: Array, states: int, gaps: bool
) -> None:
    """Fill `sums` with each state's weight in dimension `d`, and its two moments about `means`."""
    for j in range(states):
        sums[0, j] = sums[1, j] = sums[2, j] = 0.0
    flat = shares.reshape(shares.size)  # with a known stride, few states vectorise over time
    for t in range(len(x)):
        value = x[t, d]
        if not (gaps and math.isnan(value)):
            for j in range(states):
                share, gap = flat[np.uint64(t * states + j)], value - means[d, j]
                sums[0, j] += share
                sums[1, j] += share * gap
                sums[2, j] += share * gap * gap


@kernel(fastmath=FAST)
def refit_diagonal(
    x: Array,
    shares: Array,
    means: Array,
    variances: Array,
    floor: Array,
    recentre: bool,
    size: Size,
) -> None:
    """EM's new means and variances, in place. A state that was not visited keeps its own.

    Moments about the old means lose no digits, however far from zero the data lie. Unless
    `recentre`, the variances stay about those.
    """
    states = len(size) or shares.shape[1]
    own = carray(registers(), (3, states)) if len(size) else np.empty((3, states))
    for d in range(len(means)):
        _moments(x, d, shares, means, own, states, False)
        if math.isnan(own[1, 0]):  # looking out for gaps at first would slow all data down
            _moments(x, d, shares, means, own, states, True)
        for j in range(states):
            if own[0, j] > 1e-100:
                shift = own[1, j] / own[0, j]
                means[d, j] += shift
                variances[d, j] = max(own[2, j] / own[0, j] - recentre * shift * shift, floor[d])


@kernel(fastmath=FAST)
def full_moments(
    x: Array, shares: Array, means: Array, firsts: Array, seconds: Array, size: Size
) -> None:
    """Fill in the sums of the gaps from `means`, and of their products."""
    states = len(size) or shares.shape[1]
    own = carray(registers(), (2, states)) if len(size) else np.empty((2, states))
    for d in range(len(means)):
        for e in range(d + 1):
            for j in range(states):
                own[0, j] = own[1, j] = 0.0
            for t in range(len(x)):
                one, other = x[t, d], x[t, e]
                for j in range(states):
                    part = shares[t, j] * (one - means[d, j])
                    own[0, j] += part
                    own[1, j] += part * (other - means[e, j])
            for j in range(states):
                firsts[j, d] = own[0, j]
                seconds[j, d, e] = seconds[j, e, d] = own[1, j]


@kernel
def tally(symbols: Array, shares: Array, counts: Array) -> None:
    for t in range(len(symbols)):
        symbol = symbols[t]
        for j in range(shares.shape[1]):
            counts[symbol, j] += shares[t, j]
