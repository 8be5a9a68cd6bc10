"""What each state emits. A family scores observations, and re-estimates itself from weights.

NaN is a missing value, which says nothing of the state.
"""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.hmm import checks, emission_kernels, kernels
from tagstream.native.unrolling import unrolled

_SMALLEST_VARIANCE = 1e-100


class Emissions:
    """`fields` names the constructor's arrays; `centres` is each state's expected observation."""

    fields: tuple[str, ...]
    states: int
    dimensions: int
    centres: np.ndarray
    #: How many are free.
    parameters: int

    def read(self, x: Any) -> np.ndarray:
        """Checked observations, one a row."""
        rows = checks.numbers("observations", x, gaps=True)
        if rows.ndim < 2 and (self.dimensions == 1 or rows.size in (0, self.dimensions)):
            rows = rows.reshape(-1, self.dimensions)
        if rows.shape[1:] != (self.dimensions,):
            raise TagstreamError(
                f"The observations must have the shape [steps, {self.dimensions}], "
                f"not {list(rows.shape)}."
            )
        return rows

    def scores(self, x: Any) -> np.ndarray:
        """The log-likelihood of each observation in each state: [steps, states]."""
        return self.score_rows(self.read(x))

    def score_rows(self, rows: np.ndarray) -> np.ndarray:
        """`scores`, for what `read` gave."""
        raise NotImplementedError

    def refit(self, rows: np.ndarray, shares: np.ndarray, floor: np.ndarray) -> Self:
        """EM's new estimate, given each state's share in each row. Unvisited states are kept."""
        raise NotImplementedError

    def floored(self, floor: np.ndarray) -> Self:
        """With no variance under each dimension's `floor`."""
        return self

    def sample(self, states: np.ndarray, random: np.random.Generator) -> np.ndarray:
        raise NotImplementedError

    def select(self, states: np.ndarray) -> Self:
        """These states only, in this order."""
        return type(self)(*(getattr(self, field)[states] for field in self.fields))


class Categorical(Emissions):
    """probabilities[state, symbol]. A symbol that no state emits counts as a missing reading."""

    fields = ("probabilities",)
    dimensions = 1

    def __init__(self, probabilities: Any) -> None:
        self.probabilities = checks.probabilities("emissions", probabilities, None, None)
        self.states, self.symbols = self.probabilities.shape
        self.centres, self.parameters = self.probabilities, self.states * (self.symbols - 1)
        self._logs = np.zeros((self.symbols + 1, self.states))
        known = np.flatnonzero(self.probabilities.any(axis=0))
        self._logs[known] = checks.log(self.probabilities.T[known])

    def read(self, x: Any) -> np.ndarray:
        return checks.indices("symbols", x, gaps=True)

    def score_rows(self, rows: np.ndarray) -> np.ndarray:
        return self._logs.take(np.minimum(rows, self.symbols), axis=0)  # -1 too is the last

    def refit(self, rows: np.ndarray, shares: np.ndarray, floor: np.ndarray) -> Self:
        counts = np.zeros_like(self._logs)
        emission_kernels.tally(np.minimum(rows, self.symbols), shares, counts)
        counts = counts[:-1].T * (self.probabilities > 0)
        return type(self)(checks.normalised(counts, self.probabilities))

    def sample(self, states: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return _draw(self.probabilities, states, random)


class Gaussian(Emissions):
    """means[state, d], with variances[state, d] or full covariances[state, d, d].

    In one dimension, a number for each state will do.
    """

    fields = ("means", "variances")

    def __init__(self, means: Any, variances: Any) -> None:
        means, variances = checks.numbers("means", means), checks.numbers("variances", variances)
        means = means[:, None] if means.ndim == 1 else means
        variances = variances[:, None] if variances.ndim == 1 else variances
        shape = means.shape
        if len(shape) != 2 or 0 in shape or variances.shape not in (shape, (*shape, shape[1])):
            raise TagstreamError(
                "Means must be [states, d], and variances the same or [states, d, d], "
                f"not {list(shape)} and {list(variances.shape)}."
            )
        if variances.ndim == 2 and variances.min() < _SMALLEST_VARIANCE:
            raise TagstreamError("Variances must be positive.")
        self._take(means.copy(), variances.copy())

    def _take(self, means: np.ndarray, variances: np.ndarray) -> Self:
        self.centres = self.means = means
        self.variances, self.full = variances, variances.ndim == 3
        self.states, self.dimensions = means.shape
        self._means = means.T.copy()
        self.parameters = means.size + (variances.size + means.size) // 2
        if self.full:
            self._roots = _cholesky(variances)
            self._weights = np.linalg.inv(self._roots).transpose(1, 2, 0).copy()
            variances = np.diagonal(self._roots, axis1=1, axis2=2) ** 2
            self._peaks = -0.5 * np.add.reduce(np.log(math.tau * variances), axis=1)
        else:
            self._weights, self._peaks = np.empty(self._means.shape), np.empty(self._means.shape)
            emission_kernels.diagonal_terms(variances.T.copy(), self._weights, self._peaks)
        return self

    @classmethod
    def _unchecked(cls, means: np.ndarray, variances: np.ndarray) -> Self:
        """Checking would take as long as a short EM step."""
        return object.__new__(cls)._take(means, variances)

    def score_rows(self, rows: np.ndarray) -> np.ndarray:
        scores = np.empty((len(rows), self.states))
        score = emission_kernels.full_scores if self.full else emission_kernels.diagonal_scores
        score(rows, self._means, self._weights, self._peaks, scores, unrolled(self.states))
        for here, seen in _gaps(rows) if self.full else ():
            scores[here] = 0
            if len(seen):
                rest = self._unchecked(self.means[:, seen], self.variances[:, seen][..., seen])
                scores[here] = rest.score_rows(rows[here].take(seen, axis=1))
        return scores

    def refit(
        self, rows: np.ndarray, shares: np.ndarray, floor: np.ndarray, recentre: bool = True
    ) -> Self:
        if not self.full:
            means, variances = self._means.copy(), self.variances.T.copy()
            size = unrolled(self.states)
            emission_kernels.refit_diagonal(rows, shares, means, variances, floor, recentre, size)
            return self._unchecked(means.T, variances.T)
        totals = np.einsum("ts->s", shares)
        scales = np.divide(1, totals, out=np.zeros(self.states), where=totals > 1e-100)
        firsts, seconds = self._full_moments(rows, shares)
        shifts, variances = firsts * scales[:, None], seconds * scales[:, None, None]
        if recentre:
            variances -= shifts[:, :, None] * shifts[:, None]
        variances[scales == 0] = self.variances[scales == 0]
        return self._unchecked(self.means + shifts, _raised(variances, floor))

    def _full_moments(self, rows: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """About the old means. A missing value counts as each state expects it, given the rest."""
        firsts, seconds = np.empty(self.means.shape), np.empty(self.variances.shape)
        gaps = list(_gaps(rows))
        whole = ~np.isnan(rows).any(axis=1) if gaps else slice(None)
        size = unrolled(self.states)
        emission_kernels.full_moments(
            rows[whole], shares[whole], self._means, firsts, seconds, size
        )
        for here, seen in gaps:
            known, weights = self.variances[:, seen], shares[here].T[..., None]
            slopes = np.linalg.solve(known[..., seen], known)
            expected = (rows[here][:, seen] - self.means[:, None, seen]) @ slopes
            doubt = (self.variances - known.mT @ slopes) * weights.sum(axis=1, keepdims=True)
            firsts += (weights * expected).sum(axis=1)
            seconds += (weights * expected).mT @ expected + doubt
        return firsts, (seconds + seconds.mT) / 2

    def floored(self, floor: np.ndarray) -> Self:
        return type(self)(self.means, _raised(self.variances, floor))

    def sample(self, states: np.ndarray, random: np.random.Generator) -> np.ndarray:
        noise = random.standard_normal((len(states), self.dimensions))
        if not self.full:
            return self.means[states] + noise * np.sqrt(self.variances)[states]
        for state, root in enumerate(self._roots):
            noise[states == state] @= root.T
        return self.means[states] + noise


class GaussianMixture(Emissions):
    """weights[state, m], with a Gaussian's means[state, m, ...] and variances[state, m, ...]."""

    fields = ("weights", "means", "variances")

    def __init__(self, weights: Any, means: Any, variances: Any) -> None:
        self.weights = checks.probabilities("mixture weights", weights, None, None)
        self.states, self.components = shape = self.weights.shape
        arrays = checks.numbers("means", means), checks.numbers("variances", variances)
        if any(array.shape[:2] != shape or not array.size for array in arrays):
            raise TagstreamError(f"Means and variances must begin with the shape {list(shape)}.")
        self._all = Gaussian(*(array.reshape(-1, *array.shape[2:]) for array in arrays))
        self.means, self.variances = self._by_state(self._all)
        self.dimensions, self.full = self._all.dimensions, self._all.full
        self.parameters = self._all.parameters + self.weights.size - self.states
        self.centres = (self.weights[:, :, None] * self.means).sum(axis=1)

    def _by_state(self, gaussian: Gaussian) -> list[np.ndarray]:
        arrays = gaussian.means, gaussian.variances
        return [array.reshape(*self.weights.shape, *array.shape[1:]) for array in arrays]

    def _odds(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each step and state: its components' odds, their sum, and the log of their unit."""
        odds = self._all.score_rows(rows)
        odds += checks.log(self.weights).reshape(-1)
        odds = odds.reshape(-1, self.components)
        tops = np.empty(len(odds))
        kernels.exponentiate(odds, tops, unrolled(self.components))
        return odds, sum(odds.T[1:], odds[:, 0].copy()), tops

    def score_rows(self, rows: np.ndarray) -> np.ndarray:
        _, totals, tops = self._odds(rows)
        return (np.log(totals) + tops).reshape(-1, self.states)

    def refit(self, rows: np.ndarray, shares: np.ndarray, floor: np.ndarray) -> Self:
        odds, totals, _ = self._odds(rows)
        odds *= (shares.reshape(-1) / totals)[:, None]
        shares = odds.reshape(len(rows), -1)
        counts = shares.sum(axis=0).reshape(self.weights.shape) * (self.weights > 0)
        # Variances first, then means, as in hmmlearn. Either order raises the likelihood.
        components = self._all.refit(rows, shares, floor, recentre=False)
        return type(self)(checks.normalised(counts, self.weights), *self._by_state(components))

    def floored(self, floor: np.ndarray) -> Self:
        return type(self)(self.weights, *self._by_state(self._all.floored(floor)))

    def sample(self, states: np.ndarray, random: np.random.Generator) -> np.ndarray:
        chosen = states * self.components + _draw(self.weights, states, random)
        return self._all.sample(chosen, random)


def _gaps(rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each set of dimensions that some rows lack: those rows, and the other dimensions."""
    missing = np.isnan(rows)
    if missing.any():
        lacking = np.flatnonzero(missing.any(axis=1))
        patterns, which, counts = np.unique(missing[lacking], False, True, True, axis=0)
        groups = np.split(lacking[np.argsort(which.reshape(-1))], counts.cumsum()[:-1])
        yield from zip(groups, map(np.flatnonzero, ~patterns), strict=True)


def _cholesky(covariances: np.ndarray) -> np.ndarray:
    try:
        roots = np.linalg.cholesky(covariances)
        spreads = np.linalg.norm(roots, axis=2)
        symmetric = (
            abs(covariances - covariances.mT) <= 1e-6 * spreads[:, None] * spreads[..., None]
        )
        if spreads.min() ** 2 >= _SMALLEST_VARIANCE and symmetric.all():
            return roots
    except np.linalg.LinAlgError:
        pass
    raise TagstreamError("Covariances must be symmetric and positive definite.")


def _raised(variances: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The likeliest variances that respect the floor, so that EM still never loses."""
    if variances.ndim == 2:
        return np.maximum(variances, floor)
    unit = np.sqrt(np.outer(floor, floor))
    values, vectors = np.linalg.eigh(variances / unit)
    return variances + (vectors * np.maximum(1 - values, 0)[:, None]) @ vectors.mT * unit


def _draw(table: np.ndarray, states: np.ndarray, random: np.random.Generator) -> np.ndarray:
    drawn = np.empty(len(states), np.int64)
    for state, row in enumerate(table):
        here = states == state
        drawn[here] = random.choice(len(row), here.sum(), p=row / row.sum())
    return drawn
