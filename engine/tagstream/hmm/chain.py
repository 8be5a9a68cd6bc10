"""The hidden chain, and what it makes of rows of log scores: the wrappers of the kernels."""

from bisect import bisect_right
from functools import cached_property
from typing import Any

import numpy as np

from tagstream.decode.dense import search_whole
from tagstream.hmm import checks, kernels
from tagstream.hmm.emissions import Emissions
from tagstream.native.unrolling import unrolled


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
    def _tables(self) -> tuple[np.ndarray, ...]:
        leaving = np.where(np.eye(self.states, dtype=bool), -np.inf, self.logs)
        bounds = np.array([self.logs.diagonal(), leaving.max(axis=1), self.log_start])
        return self.logs, np.array([*self.logs.T, np.zeros(self.states)]), bounds

    def decode(self, scores: np.ndarray) -> np.ndarray:
        """The likeliest path. Overwrites `scores`."""
        path = np.empty(len(scores), np.int64)
        search_whole(*self._tables, scores, path, unrolled(self.states))
        return path

    def belief(self) -> np.ndarray:
        """What the forward filter knows before the first step."""
        return np.array([self.start, self.start, self.log_start])

    def filter(self, scores: np.ndarray, belief: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn `scores` into filtered log probabilities, going on from `belief`.

        Return the log prior and the log-likelihood of each step.
        """
        priors, gains = np.empty(scores.shape), np.empty(len(scores))
        kernels.filter_rows(self.transitions, scores, belief, priors, gains)
        return priors, gains

    def smooth(
        self, emissions: Emissions, rows: np.ndarray, shares: np.ndarray, flows: Any = None
    ) -> float:
        """Fill `shares` with posteriors, add to the expected `flows`; give the log-likelihood."""
        if not len(rows):
            return 0.0
        flows = np.zeros(self.transitions.shape) if flows is None else flows
        odds, tops, size = emissions.score_rows(rows), np.empty(len(rows)), unrolled(self.states)
        kernels.exponentiate(odds, tops, size)
        score = kernels.forward_backward(self.start, self.transitions, odds, shares, flows, size)
        if score == score:
            return score + float(np.add.reduce(tops))
        return self._smooth_in_logs(emissions.score_rows(rows), shares, flows)

    def _smooth_in_logs(self, scores: np.ndarray, shares: np.ndarray, flows: np.ndarray) -> float:
        """Slower, for when the best paths pass through states that once looked hopeless."""
        filtered = scores.copy()
        _, gains = self.filter(filtered, self.belief())
        scores[gains == -np.inf] = 0
        # The backward pass is the forward pass of the reversed chain.
        ahead = scores[::-1].copy()
        reverse = Chain(np.ones(self.states), self.transitions.T.copy())
        futures = reverse.filter(ahead, reverse.belief())[0][::-1]
        totals = np.logaddexp.reduce(filtered + futures, axis=1, keepdims=True)
        np.exp(filtered + futures - totals, out=shares)
        before, after = (filtered - totals)[:-1], ahead[-2::-1]
        for i, row in enumerate(self.logs):
            flows[i] += np.exp(before[:, [i]] + row + after).sum(axis=0)
        return float(gains.sum())

    def sample(self, steps: int, random: np.random.Generator) -> np.ndarray:
        sums = np.vstack([self.transitions, self.start]).cumsum(axis=1)
        rows, state, path = (sums / sums[:, -1:]).tolist(), self.states, []
        for draw in random.random(steps).tolist():
            path.append(state := bisect_right(rows[state], draw))
        return np.array(path, np.int64)
