"""The chain's kernels: forward-backward, the filter and offline Viterbi."""

import math
from typing import Any

import numpy as np
from numba import carray

from tagstream.hmm.compiling import Size, more, registers
from tagstream.jit import FAST, inner, kernel

Array = np.ndarray
FLOOR = 1e-150
_TAYLOR = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in a float's low bits


@kernel(fastmath={"contract"})
def exponentiate(scores: Array, tops: Array, size: Size) -> None:
    """Move each row's maximum to `tops`, and leave exp(score - top), or 1e-304 if that is more."""
    states = len(size) or scores.shape[1]
    for t in range(len(scores)):
        top = -1e300
        for j in range(states):
            top = more(top, scores[t, j])
        tops[t] = top
        for j in range(states):
            scores[t, j] -= top
    flat = scores.reshape(scores.size)
    for i in range(len(flat)):  # exp to 1e-14, written out because libm's does not vectorise
        value = more(flat[i], -700.0)
        rounded = value * 1.4426950408889634 + _ROUNDER
        rest = value - (rounded - _ROUNDER) * 0.6931471805599453
        series = 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        power_of_two = (np.float64(rounded).view(np.int64) + 1023) << 52
        flat[i] = series * np.int64(power_of_two).view(np.float64)


@kernel(fastmath=FAST)
def forward_backward(
    start: Array, moves: Array, odds: Array, shares: Array, flows: Array, size: Size
) -> float:
    """Fill `shares` with posteriors and return the log-likelihood, or NaN if it would be inexact.

    `flows` gets the expected transition counts. Nothing underflows, because every
    state gains FLOOR at every step. The backward pass follows real paths only, so it shows whether
    the floor made up any noticeable part of the likelihood.
    """
    states, steps = len(size) or len(start), len(odds)
    if len(size):
        prior, future = carray(registers(), states), carray(registers(), states)
        table, sums = carray(registers(), (states, states)), carray(registers(), (states, states))
    else:
        prior, future, table, sums = np.empty(states), np.empty(states), moves, flows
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
            shares[t, j], prior[j] = now[j], now[0] * table[0, j]
        for i in range(1, states):
            share = now[i]
            for j in range(states):
                prior[j] += share * table[i, j]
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
        for j in range(states):
            flows[i, j] = sums[i, j] * table[i, j]
    return likelihood if abs(real - 1) < 1e-9 else np.nan


@kernel
def normalise(counts: Array, fallback: Array) -> None:
    """Turn each row into probabilities, or the fallback's where next to nothing was counted."""
    for i in range(len(counts)):
        total = 0.0
        for j in range(counts.shape[1]):
            total += counts[i, j]
        for j in range(counts.shape[1]):
            counts[i, j] = counts[i, j] / total if total > 1e-100 else fallback[i, j]


@inner
def _log_sum(one: Array, other: Array) -> float:
    """log(sum(exp(one + other)))"""
    top, total = -np.inf, 0.0
    for i in range(len(one)):
        top = more(top, one[i] + other[i])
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


@inner
def _least(values: Array) -> float:
    top = -np.inf
    for i in range(len(values)):
        top = more(top, -values[i])
    return -top


@inner
def _relax(row: Array, logs: Array, reach: Array, low: float, high: float, work: Any) -> None:
    """Offer `best` the moves of the states whose best way out scores from `low` up to `high`."""
    best, chosen = work
    count = np.uint64(0)  # unsigned indices need no check for wrapping
    for i in range(len(row)):
        chosen[count] = i
        count += np.uint64((row[i] + reach[i] >= low) & (row[i] + reach[i] < high))
    last = np.int64(count) - 1
    for k in range(0, last + 1, 4):  # four at a time, for fewer stores
        a, b = chosen[k], chosen[min(k + 1, last)]
        c, d = chosen[min(k + 2, last)], chosen[min(k + 3, last)]
        from_a, from_b, from_c, from_d = row[a], row[b], row[c], row[d]
        for j in range(len(row)):
            one = more(from_a + logs[a, j], from_b + logs[b, j])
            other = more(from_c + logs[c, j], from_d + logs[d, j])
            best[j] = more(best[j], more(one, other))


@kernel
def best_path(
    start: Array, logs: Array, bounds: Array, scores: Array, path: Array, size: Size
) -> None:
    """Offline Viterbi, with ties going to the lowest state. `scores` become the lattice.

    `bounds` holds each state's log probability of staying, and of its likeliest ways out and in.
    They let a large model skip, exactly, the many moves that cannot win.
    """
    states, steps = len(size) or len(start), len(scores)
    best = carray(registers(), states) if len(size) else np.empty(states)
    chosen, tops = np.empty(states, np.uint64), np.empty(steps)
    stay, way_out, way_in = bounds[0], bounds[1], bounds[2]
    for j in range(states):
        best[j] = start[j]
    for t in range(steps):
        top = lead = -np.inf
        for j in range(states):
            score = scores[t, j] = scores[t, j] + best[j]
            top = more(top, score)
        if top == -np.inf:  # an impossible step: go by the transitions alone
            for j in range(states):
                scores[t, j], top = best[j], more(top, best[j])
        tops[t] = top
        for j in range(states):
            best[j], lead = scores[t, j] + stay[j], more(lead, scores[t, j] + way_out[j])
        if len(size):
            for i in range(states):
                for j in range(states):
                    best[j] = more(best[j], scores[t, i] + logs[i, j])
        else:  # the leaders first: they raise the bar for the rest
            _relax(scores[t], logs, way_out, lead - 1.5, np.inf, (best, chosen))
            _relax(scores[t], logs, way_out, _least(best), lead - 1.5, (best, chosen))
    state = 0
    while scores[steps - 1, state] < tops[steps - 1]:
        state += 1
    for t in range(steps - 1, 0, -1):
        path[t] = state
        if len(size) or scores[t - 1, state] + stay[state] <= tops[t - 1] + way_in[state]:
            top, leader = -np.inf, 0
            for i in range(states):
                score = scores[t - 1, i] + logs[i, state]
                leader = i if score > top else leader
                top = more(score, top)
            state = leader
    path[0] = state
