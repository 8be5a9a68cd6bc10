"""The chain's kernels: the forward filter, forward-backward and EM's new estimate."""

import math

import numpy as np
from numba import carray

from tagstream.jit import FAST, inner, kernel
from tagstream.native.unrolling import Size, more, registers

Array = np.ndarray
FLOOR = 1e-150
# The rows of a filter's belief: the states' probabilities at the last step, and at the next.
FILTERED, PRIOR, LOG_PRIOR, BELIEF_ROWS = range(4)
_TAYLOR = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in a float's low bits


@kernel
def first_beyond(values: Array, limit: float, gaps: bool) -> int:
    """Where the first value is that reaches ±`limit`, or is NaN without `gaps`; else -1."""
    first = len(values)
    for i in range(len(values)):
        wrong = (abs(values[i]) >= limit) | ((values[i] != values[i]) & (not gaps))
        first = min(first, i if wrong else len(values))
    return first if first < len(values) else -1


@kernel(fastmath={"contract"})
def exponentiate(scores: Array, tops: Array, size: Size) -> None:
    """Move each row's maximum to `tops`, and leave exp(score - top), or 1e-304 if that is more."""
    states = len(size) or scores.shape[1]
    flat = scores.reshape(scores.size)  # with a known stride, few states vectorise over time
    for t in range(len(scores)):
        top = -1e300
        for j in range(states):
            top = more(top, flat[np.uint64(t * states + j)])
        tops[t] = top
        for j in range(states):
            flat[np.uint64(t * states + j)] -= top
    for i in range(len(flat)):  # exp to 1e-14, written out because libm's does not vectorise
        value = more(flat[i], -700.0)
        rounded = value * 1.4426950408889634 + _ROUNDER
        rest = value - (rounded - _ROUNDER) * 0.6931471805599453
        series = 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        power_of_two = (np.float64(rounded).view(np.int64) + 1023) << 52
        flat[i] = series * np.int64(power_of_two).view(np.float64)


@inner(inline="always")
def _propagate(now: Array, moves: Array, prior: Array, states: int) -> None:
    """From the states' weights at one step to those at the next."""
    for j in range(states):
        prior[j] = now[0] * moves[0, j]
    for i in range(1, states):
        share = now[i]
        for j in range(states):
            prior[j] += share * moves[i, j]


@kernel(fastmath=FAST)
def forward_backward(
    start: Array, moves: Array, odds: Array, shares: Array, flows: Array, size: Size
) -> float:
    """Fill `shares` with posteriors and return the log-likelihood, or NaN if it would be inexact.

    If exact, the expected transition counts are added to `flows`. Nothing underflows, because every
    state gains FLOOR at every step. The backward pass follows real paths only, so it shows whether
    the floor made up any noticeable part of the likelihood.
    """
    states, steps = len(size) or len(start), len(odds)
    if len(size):
        prior, future = carray(registers(), states), carray(registers(), states)
        table, sums = carray(registers(), (states, states)), carray(registers(), (states, states))
    else:
        prior, future, table, sums = (
            np.empty(states),
            np.empty(states),
            moves,
            np.empty((states, states)),
        )
    for i in range(states):
        prior[i] = start[i]
        for j in range(states):
            sums[i, j] = 0.0
            if len(size):
                table[i, j] = moves[i, j]
    scales, likelihood, now = np.empty(steps), 0.0, future
    for t in range(steps):
        total, scales[t] = 0.0, 1.0
        for j in range(states):
            now[j] = prior[j] * odds[t, j] + FLOOR
            total += now[j]
        if total < 1e-20 or t == steps - 1:  # dividing at every step would double the time
            likelihood, scales[t] = likelihood + math.log(total), 1 / total
            for j in range(states):
                now[j] *= 1 / total
        for j in range(states):
            shares[t, j] = now[j]
        _propagate(now, table, prior, states)
    ahead = prior
    for j in range(states):
        future[j] = 1.0
    for t in range(steps - 1, -1, -1):
        scale = scales[t]
        for j in range(states):
            ahead[j] = odds[t, j] * scale * future[j]
            shares[t, j] *= future[j]
        if t == 0:
            break
        for i in range(states):
            share, total = shares[t - 1, i], 0.0
            for j in range(states):
                total += table[i, j] * ahead[j]
                sums[i, j] += share * ahead[j]
            future[i] = total
    real = 0.0
    for i in range(states):
        shares[0, i] = start[i] * ahead[i]
        real += shares[0, i]
    if not abs(real - 1) < 1e-9:
        return np.nan
    for i in range(states):
        for j in range(states):
            flows[i, j] += sums[i, j] * table[i, j]
    return likelihood


@kernel(inline="always")
def normalise(counts: Array, probabilities: Array) -> None:
    """Fill `probabilities` from `counts`, but for rows in which next to nothing was counted."""
    for i in range(len(counts)):
        total = 0.0
        for j in range(counts.shape[1]):
            total += counts[i, j]
        for j in range(counts.shape[1] if total > 1e-100 else 0):
            probabilities[i, j] = counts[i, j] / total


@kernel
def refit_chain(shares: Array, edges: Array, flows: Array, start: Array, moves: Array) -> None:
    """EM's new `start` and `moves`. `flows` is left at zero, for the next step."""
    normalise(flows, moves)
    for j in range(len(start)):
        start[j] = 0.0
        for k in range(len(edges) - 1):
            start[j] += shares[edges[k], j] / (len(edges) - 1)
        for i in range(len(start)):
            flows[i, j] = 0.0


@inner
def _log_prior(filtered: Array, moves: Array, state: int) -> float:
    """In logs throughout, for a state that is all but ruled out."""
    top, total = -np.inf, 0.0
    for i in range(len(filtered)):
        if moves[i, state] > 0 and filtered[i] > -np.inf:
            score = filtered[i] + math.log(moves[i, state])
            lesser = math.exp(-abs(score - top))
            top, total = max(top, score), total * lesser + 1 if score > top else total + lesser
    return top + math.log(total)


@inner(forceinline=True)
def filter_step(moves: Array, scores: Array, belief: Array) -> float:
    """One step of the forward filter, in which nothing is lost however unlikely.

    `scores` become the filtered log probabilities, and `belief` moves on a step. Returns the
    step's log-likelihood. An impossible step gains -inf, and is passed by the transitions alone.
    """
    states, top, total = len(scores), -np.inf, 0.0
    for j in range(states):
        scores[j] += belief[LOG_PRIOR, j]
        top = more(top, scores[j])
    for j in range(states):
        scores[j] = scores[j] - top if top > -np.inf else belief[LOG_PRIOR, j]
        belief[FILTERED, j] = math.exp(scores[j])
        total += belief[FILTERED, j]
    log_total = math.log(total)
    for j in range(states):
        scores[j] -= log_total
        belief[FILTERED, j] /= total
    _propagate(belief[FILTERED], moves, belief[PRIOR], states)
    for j in range(states):
        prior = belief[PRIOR, j]
        belief[LOG_PRIOR, j] = math.log(prior) if prior > FLOOR else _log_prior(scores, moves, j)
    return top + log_total


@kernel
def filter_rows(moves: Array, scores: Array, belief: Array, priors: Array, gains: Array) -> None:
    """`filter_step` for each row, keeping each step's log prior and log-likelihood."""
    for t in range(len(scores)):
        for j in range(len(moves)):
            priors[t, j] = belief[LOG_PRIOR, j]
        gains[t] = filter_step(moves, scores[t], belief)
