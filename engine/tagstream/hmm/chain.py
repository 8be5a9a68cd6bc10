"""The hidden chain, and what it makes of rows of log scores: the wrappers of the kernels."""

from bisect import bisect_right
from functools import cached_property
from typing import Any

import numpy as np

from tagstream.hmm import checks, kernels
from tagstream.hmm.compiling import unrolled
from tagstream.hmm.emissions import Emissions


class Chain:
    """start[j] and transitions[i, j], as probabilities."""

    def __init__(self, start: np.ndarray, transitions: np.ndarray) -> None:
        self.start, self.transitions, self.states = start, transitions, len(start)

    @classmethod
    def checked(cls, start: Any, transitions: Any) -> "Chain":
        start = checks.probabilities("start probabilities", start, None)
        return cls(start, checks.probabilities("transitions", transitions, len(start), len(start)))

    @cached_property
    def log_start(self) -> np.ndarray:
        return checks.log(self.start)

    @cached_property
    def logs(self) -> np.ndarray:
        return checks.log(self.transitions)

    @cached_property
    def _bounds(self) -> np.ndarray:
        leaving = np.where(np.eye(self.states, dtype=bool), -np.inf, self.logs)
        return np.array([self.logs.diagonal(), leaving.max(axis=1), leaving.max(axis=0)])

    def decode(self, scores: np.ndarray) -> np.ndarray:
        """The likeliest path. Overwrites `scores`."""
        path, size = np.empty(len(scores), np.int64), unrolled(self.states)
        if len(path):
            kernels.best_path(self.log_start, self.logs, self._bounds, scores, path, size)
        return path

    def filter(self, scores: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn `scores` into filtered log probabilities, going on from the log `prior`.

        Return the log prior of each step and of the one after, and each step's log-likelihood.
        """
        priors, gains = np.empty((len(scores) + 1, self.states)), np.empty(len(scores))
        priors[0] = prior
        kernels.filter_exactly(self.transitions, self.logs, scores, priors, gains)
        return priors, gains

    def smooth(
        self, emissions: Emissions, rows: np.ndarray, shares: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Fill `shares` with posteriors; return the log-likelihood and expected transitions."""
        flows, size = np.zeros(self.transitions.shape), unrolled(self.states)
        if not len(rows):
            return 0.0, flows
        odds, tops = emissions.score_rows(rows), np.empty(len(rows))
        kernels.exponentiate(odds, tops, size)
        score = kernels.forward_backward(self.start, self.transitions, odds, shares, flows, size)
        if score == score:
            return score + float(np.add.reduce(tops)), flows
        return self._smooth_in_logs(emissions.score_rows(rows), shares)

    def _smooth_in_logs(self, scores: np.ndarray, shares: np.ndarray) -> tuple[float, np.ndarray]:
        """Slower, for when the best paths pass through states that once looked hopeless."""
        filtered = scores.copy()
        _, gains = self.filter(filtered, self.log_start)
        scores[gains == -np.inf] = 0
        # The backward pass is the forward pass of the reversed chain.
        ahead = scores[::-1].copy()
        reverse = Chain(self.start, self.transitions.T.copy())
        futures = reverse.filter(ahead, np.zeros(self.states))[0][-2::-1]
        totals = np.logaddexp.reduce(filtered + futures, axis=1, keepdims=True)
        np.exp(filtered + futures - totals, out=shares)
        before, after = (filtered - totals)[:-1], ahead[-2::-1]
        flows = [
            np.exp(before[:, [i]] + row + after).sum(axis=0) for i, row in enumerate(self.logs)
        ]
        return float(gains.sum()), np.array(flows)

    def sample(self, steps: int, random: np.random.Generator) -> np.ndarray:
        sums = np.vstack([self.transitions, self.start]).cumsum(axis=1)
        rows, state, path = (sums / sums[:, -1:]).tolist(), self.states, []
        for draw in random.random(steps).tolist():
            path.append(state := bisect_right(rows[state], draw))
        return np.array(path, np.int64)
