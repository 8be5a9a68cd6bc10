"""The scorer that ships no weights: it refits regimes to the stream's own past as it goes.

Five experts forecast each move: the share of rises, their share after a move like the last, and
HMMs of two, three and four regimes. Each counts by how well it has called earlier moves,
so regimes that mean nothing are soon ignored.
"""

from typing import Any

import numpy as np

from tagstream.hmm.chain import Chain
from tagstream.hmm.emissions import Gaussian
from tagstream.hmm.learning import Data, baum_welch
from tagstream.jit import kernel
from tagstream.stage import Part, State, Steps
from tagstream_plugins.tasks.trend.calls import UNKNOWN
from tagstream_plugins.tasks.trend.regimes import VARIANCE_FLOOR, Regimes, by_tick, merit, tamed

# Where EM starts for each number of regimes: their drifts and volatilities, in standard deviations.
GUESSES = {
    2: [(-0.5, 0.9), (0.5, 0.9)],
    3: [(-0.5, 0.9), (0, 0.9), (0.5, 0.9)],
    4: [(-0.6, 1.3), (-0.3, 0.55), (0.3, 0.55), (0.6, 1.3)],
}
STATES = tuple(GUESSES)
FIRST_FIT = 40  # moves
GROWTH = 1.15  # a young stream is refitted whenever it has grown by this much
FRESH_EVERY = 4  # refits; a fresh start gets EM out of an optimum that the data have outgrown
ITERATIONS, TOLERANCE = 20, 1e-5
RUN_UP = 200  # moves that a new HMM filters to find where the stream stands
SHARE = 1e-4  # of the weight is spread evenly at each move, so that any expert can come back
FADE = 1 - 1 / 5000  # of the counts of rises is kept at each move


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
        self.moves, self.next_fit, self.refits, self.namer = 0, FIRST_FIT, 0, 0
        self.models: list[Regimes] = []
        self.priors: list[np.ndarray] = []
        self.weights = np.full(2 + len(STATES), 1 / (2 + len(STATES)))
        self.counts = np.full((3, 2), 5.0)  # falls and rises: after a fall, after a rise, in all

    def push(self, rows: np.ndarray, steps: Steps) -> np.ndarray:
        moved = rows[:, 0] != 0
        moves = rows[moved, 0]
        chances, regimes = np.empty(len(moves) + 1), np.empty(len(moves) + 1)
        at = 0
        while True:
            # After a refit, the next block's first forecast replaces this block's last.
            end = min(len(moves), at + self.next_fit - self.moves)
            chances[at : end + 1], regimes[at : end + 1] = self._forecast(moves[at:end])
            if self.moves < self.next_fit:
                break
            self._refit()
            at = end
        scores = by_tick(chances, regimes, moved)
        scores[: max(self.warm_up - (steps.settled - len(rows)), 0), 0] = np.nan
        return scores

    def _forecast(self, moves: np.ndarray) -> tuple[np.ndarray, Any]:
        experts = np.full((len(self.weights), len(moves) + 1), 0.5)
        regimes: Any = UNKNOWN
        for index, model in enumerate(self.models):
            experts[2 + index], names, self.priors[index] = model.follow(moves, self.priors[index])
            regimes = names if index == self.namer else regimes
        rose = int(self.moves and self.past[-1] > 0)
        chances = np.empty(len(moves) + 1)
        blend(moves, rose, experts, self.counts, self.weights, chances)
        self.past = np.concatenate([self.past, moves])[-self.window :]
        self.moves += len(moves)
        return chances, regimes

    def _refit(self) -> None:
        data = Data.of([tamed(self.past)], VARIANCE_FLOOR)
        models, merits = [], []
        for index, states in enumerate(STATES):
            starts = [(old.chain, old.emissions) for old in self.models[index : index + 1]]
            if self.refits % FRESH_EVERY == 0 or self.moves < 2 * self.every:
                starts.append(_fresh(data, states))
            fits = [baum_welch(*start, data, ITERATIONS, TOLERANCE) for start in starts]
            best = max(fits, key=lambda fit: fit.history[-1])
            models.append(Regimes.of(best.chain.transitions, best.emissions))
            merits.append(merit(states, best.history[-1], len(self.past)))
        self.models, self.namer, self.refits = models, int(np.argmax(merits)), self.refits + 1
        self.priors = [m.follow(self.past[-RUN_UP:], m.chain.log_start)[2] for m in models]
        self.next_fit = min(int(self.moves * GROWTH), self.moves + self.every)


def _fresh(data: Data, states: int) -> tuple[Chain, Gaussian]:
    """Lasting regimes, scaled to the data."""
    mean, variance = data.rows.mean(), data.rows.var() + data.floor[0]
    chain = Chain(np.full(states, 1 / states), 0.92 * np.eye(states) + 0.08 / states)
    drifts, spreads = np.array(GUESSES[states]).T * variance**0.5
    return chain, Gaussian(mean + drifts, spreads**2)


@kernel
def blend(
    moves: np.ndarray,
    rose: int,
    experts: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Fill in the two counting experts, and mix all by Bayes' rule with a fixed share."""
    for t in range(len(chances)):
        experts[0, t] = (counts[2, 1] + 1) / (counts[2, 0] + counts[2, 1] + 2)
        experts[1, t] = (counts[rose, 1] + 1) / (counts[rose, 0] + counts[rose, 1] + 2)
        chance = 0.0
        for e in range(len(weights)):
            chance += weights[e] * experts[e, t]
        chances[t] = chance
        if t == len(moves):
            break
        rises = 1 if moves[t] > 0 else 0
        total = 0.0
        for e in range(len(weights)):
            weights[e] *= experts[e, t] if rises else 1 - experts[e, t]
            total += weights[e]
        for e in range(len(weights)):
            weights[e] = weights[e] / total * (1 - SHARE) + SHARE / len(weights)
        for row in (rose, 2):
            counts[row, 0] *= FADE
            counts[row, 1] *= FADE
            counts[row, rises] += 1
        rose = rises
