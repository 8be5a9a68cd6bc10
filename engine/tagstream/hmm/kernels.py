"""The HMM's inner loops. Parameter arrays have the state as their last axis, so loops vectorise.

`size` is `unrolled(states)`. A tuple's length is part of its type, so with few states each count
gets its own machine code, without loops.
"""

import math

import numpy as np

from tagstream.jit import FAST, inner, kernel

Array = np.ndarray
Size = tuple[int, ...]
FLOOR = 1e-150
_TAYLOR = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in a float's low bits


def unrolled(states: int) -> Size:
    return (0,) * states if states <= 4 else ()


@kernel(fastmath={"contract"})
def diagonal_scores(
    x: Array, means: Array, weights: Array, peaks: Array, out: Array, size: Size
) -> None:
    states = len(size) or len(peaks)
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
    """Add each state's weight, and its first and second moments about `means`, to `sums`."""
    states = len(size) or shares.shape[1]
    for t in range(len(x)):
        for d in range(len(means)):
            value = x[t, d]
            for j in range(states):
                share, gap = shares[t, j], value - means[d, j]
                sums[0, d, j] += share
                sums[1, d, j] += share * gap
                sums[2, d, j] += share * gap * gap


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


@kernel(fastmath={"contract"})
def exponentiate(scores: Array, tops: Array, size: Size) -> None:
    """Move each row's maximum to `tops`, and leave exp(score - top), or 1e-304 if that is more."""
    states = len(size) or scores.shape[1]
    for t in range(len(scores)):
        top = -1e300
        for j in range(states):
            top = scores[t, j] if scores[t, j] > top else top
        tops[t] = top
        for j in range(states):
            scores[t, j] -= top
    flat = scores.reshape(scores.size)
    for i in range(len(flat)):  # exp to 1e-14, written out because libm's does not vectorise
        value = flat[i] if flat[i] > -700.0 else -700.0
        rounded = value * 1.4426950408889634 + _ROUNDER
        rest = value - (rounded - _ROUNDER) * 0.6931471805599453
        series = 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        flat[i] = series * np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(
            np.float64
        )


@kernel(fastmath=FAST)
def forward_backward(
    start: Array, moves: Array, odds: Array, shares: Array, flows: Array, size: Size
) -> float:
    """Fill `shares` with posteriors and return the log-likelihood, or NaN if it would be inexact.

    `flows` times `moves` gives the expected transition counts. Nothing underflows, because every
    state gains FLOOR at every step. The backward pass follows real paths only, so it shows whether
    the floor made up any noticeable part of the likelihood.
    """
    states, steps = len(size) or len(start), len(odds)
    scales, prior, future = np.empty(steps), np.empty(states), np.empty(states)
    likelihood, product = 0.0, 1.0
    for j in range(states):
        prior[j], future[j] = start[j], 1.0
    for t in range(steps):
        total = 0.0
        for j in range(states):
            shares[t, j] = prior[j] * odds[t, j] + FLOOR
            total += shares[t, j]
            prior[j] = 0.0
        for i in range(states):
            share = shares[t, i]
            for j in range(states):
                prior[j] += share * moves[i, j]
        scale = scales[t] = 1 / total
        for j in range(states):
            shares[t, j] *= scale
            prior[j] *= scale
        product *= total
        if product < 1e-100:
            likelihood, product = likelihood + math.log(product), 1.0
    ahead = prior
    for t in range(steps - 1, -1, -1):
        scale = scales[t]
        for j in range(states):
            ahead[j] = odds[t, j] * scale * future[j]
            shares[t, j] *= future[j]
        for i in range(states if t else 0):
            share, total = shares[t - 1, i], 0.0
            for j in range(states):
                total += moves[i, j] * ahead[j]
                flows[i, j] += share * ahead[j]
            future[i] = total
    real = 0.0
    for j in range(states):
        shares[0, j] = start[j] * ahead[j]
        real += shares[0, j]
    return likelihood + math.log(product) if abs(real - 1) < 1e-9 else np.nan


@inner
def _log_sum(one: Array, other: Array) -> float:
    """log(sum(exp(one + other)))"""
    top, total = -np.inf, 0.0
    for i in range(len(one)):
        term = one[i] + other[i]
        top = term if term > top else top
    for i in range(len(one)):
        if one[i] + other[i] > top - 40:
            total += math.exp(one[i] + other[i] - top)
    return top + math.log(total)


@kernel
def filter_exactly(moves: Array, logs: Array, scores: Array, priors: Array, gains: Array) -> None:
    """The forward pass in logs, where nothing is lost however unlikely.

    From `priors[0]`, fill in each later step's log prior and each step's log-likelihood. `scores`
    become the filtered log probabilities. An impossible step gains -inf and changes no belief.
    """
    states = len(moves)
    for t in range(len(scores)):
        gain = gains[t] = _log_sum(priors[t], scores[t])
        for j in range(states):
            scores[t, j] = priors[t, j] + (scores[t, j] - gain if gain > -np.inf else 0.0)
            priors[t + 1, j] = 0.0
        for i in range(states):
            share = math.exp(scores[t, i])
            for j in range(states):
                priors[t + 1, j] += share * moves[i, j]
        for j in range(states):
            prior = priors[t + 1, j]
            priors[t + 1, j] = math.log(prior) if prior > FLOOR else _log_sum(scores[t], logs[:, j])


@kernel
def best_path(
    start: Array, logs: Array, bounds: Array, scores: Array, path: Array, size: Size
) -> None:
    """Offline Viterbi, with ties going to the lowest state. `scores` become the lattice.

    `bounds` holds each state's log probability of staying, of its likeliest way out and of its
    least likely move. A state whose best way out loses to the leader's worst can only stay.
    """
    states, steps = len(size) or len(start), len(scores)
    best = np.empty(states)
    for j in range(states):
        best[j] = start[j]
    for t in range(steps):
        top, leader = -np.inf, 0
        while top == -np.inf:
            for j in range(states):
                score = scores[t, j] = scores[t, j] + best[j]
                leader = j if score > top else leader
                top = score if score > top else top
            if top == -np.inf:  # an impossible step: go by the transitions alone
                for j in range(states):
                    scores[t, j] = 0.0
        bar = top + bounds[2, leader]
        for j in range(states):
            best[j] = scores[t, j] + bounds[0, j]
        for i in range(states):
            score = scores[t, i]
            if len(size) or score + bounds[1, i] >= bar:
                for j in range(states):
                    reached = score + logs[i, j]
                    best[j] = reached if reached > best[j] else best[j]
    state = path[steps - 1] = leader
    for t in range(steps - 2, -1, -1):
        top, leader = -np.inf, 0
        for i in range(states):
            score = scores[t, i] + logs[i, state]
            leader = i if score > top else leader
            top = score if score > top else top
        state = path[t] = leader
