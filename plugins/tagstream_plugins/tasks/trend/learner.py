"""The scorer that ships no weights: it refits regimes to the stream's own past as it goes.

Five experts forecast each move: the share of rises, their share after a move like the last, and
HMMs of two, three and four regimes. Each counts by how well it has called earlier moves,
so regimes that mean nothing are soon ignored.
"""

from typing import Any

import numpy as np

from tagstream.jit import inner, kernel
from tagstream.pipeline.part import Part, State, Steps
from tagstream_plugins.tasks.trend.calls import UNKNOWN
from tagstream_plugins.tasks.trend.refitting import GUESSES, guess, refit
from tagstream_plugins.tasks.trend.regimes import forecast, observe, score

Array = np.ndarray
FIRST_FIT = 40  # moves
GROWTH = 1.15  # a young stream is refitted whenever it has grown by this much
FRESH_EVERY = 4  # refits; a fresh start gets EM out of an optimum that the data have outgrown
SHARE = 1e-4  # of the weight is spread evenly at each move, so that any expert can come back
FADE = 1 - 1 / 5000  # of the counts of rises is kept at each move
# A stream's clock: its moves so far and at the next fit, its fits, the HMM that names regimes, and
# whether the last move was a rise.
MOVES, NEXT_FIT, FITS, NAMER, ROSE = range(5)
_GUESSES = tuple(map(guess, GUESSES))


class Learner(Part):
    name = "learner"
    stage = "scorer"
    takes = gives = 2

    def start(self, options: Any) -> State:
        return _Learning(options)


class _Learning(State):
    def __init__(self, options: Any) -> None:
        self.warm_up, self.window, self.every = options.warm_up, options.window, options.refit_every
        self.past = np.empty(0, np.float32)
        self.clock = np.array([0, FIRST_FIT, 0, 0, 0])
        self.tables = tuple(table.copy() for table in _GUESSES)
        self.counts = np.full((3, 2), 5.0)  # falls and rises: after a fall, after a rise, in all
        self.weights = np.full(2 + len(GUESSES), 1 / (2 + len(GUESSES)))

    def push(self, rows: Array, steps: Steps) -> Array:
        returns = np.ascontiguousarray(rows[:, 0], np.float32)
        moves = np.concatenate([self.past, returns[returns != 0]])
        scores = learn(
            returns, moves, len(self.past), self.window, self.every,
            self.clock, self.tables, _GUESSES, self.counts, self.weights,
        )  # fmt: skip
        self.past = moves[-self.window :]
        scores[: max(self.warm_up - (steps.settled - len(rows)), 0), 0] = np.nan
        return scores


@kernel
def learn(
    returns: Array,
    moves: Array,
    known: int,
    window: int,
    every: int,
    clock: Array,
    tables: tuple[Array, ...],
    guesses: tuple[Array, ...],
    counts: Array,
    weights: Array,
) -> Array:
    """A score for each return. `moves` holds `known` earlier ones, then those that are not 0."""
    scores, experts = np.empty((len(returns), 2), np.float32), np.empty(len(weights))
    chance, regime = _consult(experts, weights, counts, tables, clock)
    for t, move in enumerate(returns):
        if move != 0:  # an unchanged price teaches nothing about direction
            _judge(experts, weights, counts, clock[ROSE], int(move > 0))
            known, clock[MOVES], clock[ROSE] = known + 1, clock[MOVES] + 1, move > 0
            for table in tables:
                observe(table, move)
            if clock[MOVES] == clock[NEXT_FIT]:
                past, best = moves[max(known - window, 0) : known], -np.inf
                afresh = clock[FITS] % FRESH_EVERY == 0 or clock[MOVES] < 2 * every
                for index, table in enumerate(tables):
                    merit = refit(table, guesses[index], past, clock[FITS] > 0, afresh)
                    if merit > best:
                        best, clock[NAMER] = merit, index
                clock[FITS] += 1
                clock[NEXT_FIT] = min(int(clock[MOVES] * GROWTH), clock[MOVES] + every)
            chance, regime = _consult(experts, weights, counts, tables, clock)
        score(scores[t], chance, regime)
    return scores


@inner
def _consult(
    experts: Array, weights: Array, counts: Array, tables: tuple[Array, ...], clock: Array
) -> tuple[float, int]:
    """Fill in each expert's chance of a rise; give their mixture, and the regime."""
    for index, row in enumerate((2, clock[ROSE])):
        experts[index] = (counts[row, 1] + 1) / (counts[row, 0] + counts[row, 1] + 2)
    for index, table in enumerate(tables):
        experts[2 + index] = forecast(table)[0] if clock[FITS] else 0.5
    chance = 0.0
    for e in range(len(weights)):
        chance += weights[e] * experts[e]
    return chance, forecast(tables[clock[NAMER]])[1] if clock[FITS] else UNKNOWN


@inner
def _judge(experts: Array, weights: Array, counts: Array, rose: int, rises: int) -> None:
    """Weigh the experts by Bayes' rule with a fixed share, and count the move."""
    total = 0.0
    for e in range(len(weights)):
        weights[e] *= experts[e] if rises else 1 - experts[e]
        total += weights[e]
    for e in range(len(weights)):
        weights[e] = weights[e] / total * (1 - SHARE) + SHARE / len(weights)
    for row in (rose, 2):
        counts[row, 0] *= FADE
        counts[row, 1] *= FADE
        counts[row, rises] += 1
