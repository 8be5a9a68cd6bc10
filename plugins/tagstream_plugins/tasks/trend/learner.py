"""The scorer that ships no weights: it refits regimes to the stream's own past as it goes.

Five experts forecast each move: the share of rises, their share after a move like the last, and
HMMs of two, three and four regimes. Each counts by how well it has called earlier moves,
so regimes that mean nothing are soon ignored.
"""

from typing import Any

import numpy as np

from tagstream.jit import CompiledStep, inner
from tagstream.pipeline.part import Part
from tagstream_plugins.tasks.trend.calls import UNKNOWN
from tagstream_plugins.tasks.trend.refitting import GUESSES, guess, refit
from tagstream_plugins.tasks.trend.regimes import PAIR, forecast, observe, score

Array = np.ndarray
FIRST_FIT = 40  # moves
GROWTH = 1.15  # a young stream is refitted whenever it has grown by this much
FRESH_EVERY = 4  # refits; a fresh start gets EM out of an optimum that the data have outgrown
SHARE = 1e-4  # of the weight is spread evenly at each move, so that any expert can come back
FADE = 1 - 1 / 5000  # of the counts of rises is kept at each move
# A stream's clock: its ticks; its moves so far, in `past`, and at the next fit; its fits; the HMM
# that names regimes; and whether the last move was a rise.
TICKS, MOVES, KEPT, NEXT_FIT, FITS, NAMER, ROSE = range(7)
_GUESSES = tuple(map(guess, GUESSES))


class Learner(Part):
    name = "learner"
    stage = "scorer"
    takes = gives = 2

    def start(self, options: Any) -> CompiledStep:
        clock, experts = np.zeros(ROSE + 1, np.int64), 2 + len(GUESSES)
        clock[NEXT_FIT] = FIRST_FIT
        counts = np.full((3, 2), 5.0)  # falls and rises: after a fall, after a rise, in all
        mixture = np.full((2, experts), 1 / experts)  # their weights, and their chances of a rise
        past = np.zeros(options.window + options.window // 8, np.float32)
        return CompiledStep(
            learn,
            PAIR,
            PAIR,
            tables=(options.warm_up, options.window, options.refit_every, *_GUESSES),
            state=(clock, counts, mixture, past, *_GUESSES),
        )


@inner(allocates=True)
def learn(
    block: Any, returns: Array, scores: Array, warm_up: int, window: int, every: int,
    guess2: Array, guess3: Array, guess4: Array,
    clock: Array, counts: Array, mixture: Array, past: Array,
    table2: Array, table3: Array, table4: Array,
) -> int:  # fmt: skip
    tables, weights, experts = (table2, table3, table4), mixture[0], mixture[1]
    chance, regime = _consult(experts, weights, counts, tables, clock)
    for t in range(len(returns)):
        move = returns[t, 0]
        if move != 0:  # an unchanged price teaches nothing about direction
            _judge(experts, weights, counts, clock[ROSE], int(move > 0))
            _remember(move, past, window, clock)
            for table in tables:
                observe(table, move)
            if clock[MOVES] == clock[NEXT_FIT]:
                latest = past[max(clock[KEPT] - window, 0) : clock[KEPT]]
                refit_due(tables, (guess2, guess3, guess4), latest, every, clock)
            chance, regime = _consult(experts, weights, counts, tables, clock)
        score(scores[t], chance if clock[TICKS] >= warm_up else np.nan, regime)
        clock[TICKS] += 1
    return len(returns)


@inner(allocates=True)
def refit_due(
    tables: tuple[Array, ...], guesses: tuple[Array, ...], past: Array, every: int, clock: Array
) -> None:
    afresh = clock[FITS] % FRESH_EVERY == 0 or clock[MOVES] < 2 * every
    clock[NAMER] = refit(tables, guesses, past, clock[FITS] > 0, afresh)
    clock[FITS] += 1
    clock[NEXT_FIT] = min(int(clock[MOVES] * GROWTH), clock[MOVES] + every)


@inner
def _remember(move: float, past: Array, window: int, clock: Array) -> None:
    if clock[KEPT] == len(past):  # slide the window back to the front
        for t in range(window):
            past[t] = past[len(past) - window + t]
        clock[KEPT] = window
    past[clock[KEPT]] = move
    clock[KEPT], clock[MOVES], clock[ROSE] = clock[KEPT] + 1, clock[MOVES] + 1, move > 0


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
