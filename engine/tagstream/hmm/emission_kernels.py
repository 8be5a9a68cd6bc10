"""Emission scores and statistics. Parameters have the state last, so that loops vectorise."""

import numpy as np
from numba import carray

from tagstream.hmm.compiling import FEW, Size, registers
from tagstream.jit import FAST, kernel

Array = np.ndarray


@kernel(fastmath={"contract"})
def diagonal_scores(
    x: Array, means: Array, weights: Array, peaks: Array, out: Array, size: Size
) -> None:
    states = len(size) or len(peaks)
    if len(size) and len(means) == 1:  # the commonest case vectorises over time
        values, flat = x.reshape(len(x)), out.reshape(out.size)
        own = carray(registers(), (3, FEW))
        for j in range(states):
            own[0, j], own[1, j], own[2, j] = means[0, j], weights[0, j], peaks[j]
        for t in range(len(values)):
            for j in range(states):
                gap = values[t] - own[0, j]
                flat[t * states + j] = own[2, j] - gap * gap * own[1, j]
        return
    for t in range(len(x)):
        for j in range(states):
            out[t, j] = peaks[j]
        for d in range(len(means)):
            value = x[t, d]
            for j in range(states):
                gap = value - means[d, j]
                out[t, j] -= gap * gap * weights[d, j]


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


@kernel(fastmath=FAST)
def diagonal_moments(x: Array, shares: Array, means: Array, sums: Array, size: Size) -> None:
    """Fill `sums` with 1 / each state's weight, and its two moments about `means`.

    All three are 0 for a state that was not visited.
    """
    states = len(size) or shares.shape[1]
    own = carray(registers(), (3, states)) if len(size) else np.empty((3, states))
    for d in range(len(means)):
        for j in range(states):
            own[0, j] = own[1, j] = own[2, j] = 0.0
        for t in range(len(x)):
            value = x[t, d]
            for j in range(states):
                share, gap = shares[t, j], value - means[d, j]
                own[0, j] += share
                own[1, j] += share * gap
                own[2, j] += share * gap * gap
        for j in range(states):
            scale = 1 / own[0, j] if own[0, j] > 1e-100 else 0.0
            sums[0, j, d] = scale
            sums[1, j, d], sums[2, j, d] = own[1, j] * scale, own[2, j] * scale


@kernel(fastmath=FAST)
def cross_moments(x: Array, shares: Array, means: Array, sums: Array, size: Size) -> None:
    """Add the second moments below the diagonal to `sums`."""
    states = len(size) or shares.shape[1]
    for t in range(len(x)):
        for d in range(len(means)):
            for e in range(d):
                one, other = x[t, d], x[t, e]
                for j in range(states):
                    sums[d, e, j] += shares[t, j] * (one - means[d, j]) * (other - means[e, j])


@kernel
def tally(symbols: Array, shares: Array, counts: Array) -> None:
    for t in range(len(symbols)):
        symbol = symbols[t]
        for j in range(shares.shape[1]):
            counts[symbol, j] += shares[t, j]
