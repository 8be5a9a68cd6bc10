"""EM for any emissions, the guesses it starts from, and estimates from labelled sequences."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tagstream.errors import TagstreamError, unknown
from tagstream.hmm import checks, em
from tagstream.hmm.chain import Chain
from tagstream.hmm.emission_kernels import usable_variance
from tagstream.hmm.emissions import Categorical, Emissions, Gaussian, GaussianMixture

KINDS = ("categorical", "diagonal", "full")
MAX_CELLS = 1 << 27  # in one table of parameters: a gigabyte


class Data(NamedTuple):
    """Sequences end to end, their edges, and each dimension's least variance."""

    rows: np.ndarray
    edges: np.ndarray
    floor: np.ndarray

    @classmethod
    def of(cls, sequences: Sequence[np.ndarray], variance_floor: float) -> "Data":
        sequences = [rows for rows in sequences if len(rows)]
        if not sequences:
            raise TagstreamError("There are no observations to learn from.")
        if len({rows.shape[1:] for rows in sequences}) > 1:
            raise TagstreamError("The sequences must all have the same number of dimensions.")
        if not variance_floor > 0:
            raise TagstreamError("variance_floor must be positive.")
        rows = np.concatenate(sequences)
        columns = [rows[rows >= 0]] if rows.ndim == 1 else list(rows.T)
        if np.isnan(rows).any():
            columns = [column[~np.isnan(column)] for column in columns]
        if empty := [index for index, column in enumerate(columns) if not len(column)]:
            raise TagstreamError(f"Dimension {empty[0]} of the observations is always missing.")
        floor = np.array([variance_floor * usable_variance(float(c[0]), c.var()) for c in columns])
        return cls(rows, np.cumsum([0, *map(len, sequences)]), floor)


class Fit(NamedTuple):
    """`history` holds the data's log-likelihood before each EM step."""

    chain: Chain
    emissions: Emissions
    history: list[float]


def read(data: Any, kind: str) -> list[np.ndarray]:
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if kind == "categorical":
        return [checks.indices("symbols", x, gaps=True) for x in checks.sequences(data, flat=True)]
    arrays = [checks.numbers("observations", x, gaps=True) for x in checks.sequences(data)]
    if any(array.ndim > 2 or 0 in array.shape[1:] for array in arrays):
        raise TagstreamError("Each sequence must have the shape [steps] or [steps, dimensions].")
    return [array if array.ndim == 2 else array.reshape(-1, 1) for array in arrays]


def baum_welch(
    chain: Chain, emissions: Emissions, data: Data, iterations: int, tolerance: float
) -> Fit:
    """EM steps, until one gains less than `tolerance` for each observation."""
    start, transitions = chain.start.copy(), chain.transitions.copy()
    emissions, history = em.baum_welch(
        lambda start, transitions, *rest: Chain(start, transitions).smooth(*rest),
        type(emissions).refit,
        *(start, transitions, emissions.floored(data.floor), data, iterations, tolerance),
    )
    return Fit(Chain(start, transitions), emissions, history[1:])


def guess(
    data: Data, states: int, kind: str, components: int, random: np.random.Generator
) -> tuple[Chain, Emissions]:
    """Somewhere for EM to start: clusters of the data, and a chain that tends to stay."""
    _check_size(states, data, kind)
    stay = random.uniform(0.3, 0.9)
    chain = Chain(np.full(states, 1 / states), stay * np.eye(states) + (1 - stay) / states)
    if kind == "categorical":
        seen = np.bincount(data.rows[data.rows >= 0])
        counts = seen * random.gamma(2, size=(states, len(seen)))
        return chain, Categorical(counts / counts.sum(axis=1, keepdims=True))
    rows = data.rows[random.permutation(len(data.rows))[: 1000 + 30 * states * components]]
    rows = _filled(rows, data)
    path = _clusters(rows, states, random)
    return chain, _gaussians(rows, path, states, kind, components, data.floor, random)


def count(
    data: Data, path: np.ndarray, states: int, kind: str, smoothing: float
) -> tuple[Chain, Emissions]:
    """Relative frequencies along a known path, with `smoothing` added to every count."""
    _check_size(states, data, kind)

    def table(rows: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
        counts = np.bincount(rows * width + columns, minlength=states * width)
        even = np.full((states, width), 1 / width)
        return checks.normalised(counts.reshape(states, width) + smoothing, even)

    firsts = data.edges[:-1]
    later = np.delete(np.arange(len(path)), firsts)
    start = table(np.zeros_like(firsts), path[firsts], states)[0]
    chain = Chain(start, table(path[later - 1], path[later], states))
    if kind == "categorical":
        seen = data.rows >= 0
        return chain, Categorical(table(path[seen], data.rows[seen], data.rows.max() + 1))
    rows, random = _filled(data.rows, data), np.random.default_rng(0)
    emissions = _gaussians(rows, path, states, kind, 1, data.floor, random)
    for _ in range(0 if rows is data.rows else 30 if kind == "full" else 1):  # EM, for the gaps
        emissions = emissions.refit(data.rows, np.eye(states)[path], data.floor)
    return chain, emissions


def _filled(rows: np.ndarray, data: Data) -> np.ndarray:
    """With its dimension's mean for each missing value, which will do for a first guess."""
    missing = np.isnan(rows)
    return np.where(missing, np.nanmean(data.rows, axis=0), rows) if missing.any() else rows


def _check_size(states: int, data: Data, kind: str) -> None:
    width = max(states, int(data.rows.max()) + 1 if kind == "categorical" else 0)
    if states * width > MAX_CELLS:
        raise TagstreamError(
            f"A table of {states} by {width} is too large. Number states and symbols from 0."
        )


def _gaussians(
    rows: np.ndarray,
    path: np.ndarray,
    states: int,
    kind: str,
    components: int,
    floor: np.ndarray,
    random: np.random.Generator,
) -> Emissions:
    """Each state's Gaussians, from its own rows or, if it has none, from them all."""
    means, variances = [], []
    for state in range(states):
        own = rows[path == state] if (path == state).any() else rows
        gaps = own - own.mean(axis=0)
        spread = (gaps**2).mean(axis=0) + 1e-100
        if kind == "full":
            spread = gaps.T @ gaps / len(own) + np.diag(1e-12 * spread + 1e-100)
        groups = _clusters(own, components, random)
        for group in range(components):
            means.append((own[groups == group] if (groups == group).any() else own).mean(axis=0))
            variances.append(spread)
    if components == 1:
        return Gaussian(means, variances).floored(floor)
    arrays = [np.reshape(a, (states, components, *a[0].shape)) for a in (means, variances)]
    return GaussianMixture(np.full((states, components), 1 / components), *arrays).floored(floor)


def _clusters(rows: np.ndarray, groups: int, random: np.random.Generator) -> np.ndarray:
    """Each row's cluster, by greedy k-means++ and a few rounds of k-means."""
    if groups == 1:
        return np.zeros(len(rows), np.int64)
    rows = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-100)
    norms = (rows**2).sum(axis=1)

    def distances(centres: np.ndarray) -> np.ndarray:
        return np.abs((centres**2).sum(axis=1)[:, None] - 2 * centres @ rows.T + norms) + 1e-100

    centres = rows[random.integers(len(rows), size=groups)]
    nearest = distances(centres[:1])[0]
    for group in range(1, groups):
        tries = rows[random.choice(len(rows), 6, p=nearest / nearest.sum())]
        left = np.minimum(nearest, distances(tries))
        best = left.sum(axis=1).argmin()
        centres[group], nearest = tries[best], left[best]
    for _ in range(5):
        members = distances(centres).argmin(axis=0) == np.arange(groups)[:, None]
        sizes = members.sum(axis=1, keepdims=True)
        centres = np.where(sizes, members @ rows / np.maximum(sizes, 1), centres)
    return distances(centres).argmin(axis=0)
