"""Baum-Welch EM, the guesses it starts from, and estimates from labelled sequences."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tagstream.errors import TagstreamError, unknown
from tagstream.hmm import checks
from tagstream.hmm.chain import Chain
from tagstream.hmm.emissions import Categorical, Emissions, Gaussian, GaussianMixture

KINDS = ("categorical", "diagonal", "full")
MAX_CELLS = 1 << 27  # in one table of parameters: a gigabyte


class Data(NamedTuple):
    """Sequences end to end, where each begins and ends, and each dimension's least variance."""

    rows: np.ndarray
    spans: list[tuple[int, int]]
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
        spreads = np.array([column.var() for column in np.atleast_2d(rows.T)])
        # A constant has no spread to go by, except for its rounding errors.
        floor = variance_floor * np.where(spreads > 1e-24 * rows[0] ** 2 + 1e-80, spreads, 1)
        edges = np.cumsum([0, *map(len, sequences)]).tolist()
        return cls(rows, list(pairwise(edges)), floor)


class Fit(NamedTuple):
    """`history` holds the data's log-likelihood before each EM step."""

    chain: Chain
    emissions: Emissions
    history: list[float]


def read(data: Any, kind: str) -> list[np.ndarray]:
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if kind == "categorical":
        return [checks.indices("symbols", x) for x in checks.sequences(data, flat=True)]
    arrays = [checks.numbers("observations", x) for x in checks.sequences(data)]
    if any(array.ndim > 2 or 0 in array.shape[1:] for array in arrays):
        raise TagstreamError("Each sequence must have the shape [steps] or [steps, dimensions].")
    return [array if array.ndim == 2 else array.reshape(-1, 1) for array in arrays]


def baum_welch(
    chain: Chain, emissions: Emissions, data: Data, iterations: int, tolerance: float
) -> Fit:
    """EM steps, until one gains less than `tolerance` for each observation."""
    shares = np.empty((len(data.rows), chain.states))
    emissions, history = emissions.floored(data.floor), list[float]()
    sequences = [(data.rows[first:end], shares[first:end]) for first, end in data.spans]
    starts = [shares[first] for first, _ in data.spans]
    for _ in range(iterations):
        total, flows = chain.smooth(emissions, *sequences[0])
        for sequence in sequences[1:]:
            score, counts = chain.smooth(emissions, *sequence)
            total, flows = total + score, flows + counts
        start = sum(starts[1:], starts[0]) / len(starts)
        chain = Chain(start, checks.normalised(flows, chain.transitions))
        emissions = emissions.refit(data.rows, shares, data.floor)
        history.append(total)
        if tolerance and len(history) > 1 and total - history[-2] < tolerance * len(shares):
            break
    return Fit(chain, emissions, history)


def guess(
    data: Data, states: int, kind: str, components: int, random: np.random.Generator
) -> tuple[Chain, Emissions]:
    """Somewhere for EM to start: clusters of the data, and a chain that tends to stay."""
    _check_size(states, data, kind)
    stay = random.uniform(0.3, 0.9)
    chain = Chain(np.full(states, 1 / states), stay * np.eye(states) + (1 - stay) / states)
    if kind == "categorical":
        counts = np.bincount(data.rows) * random.gamma(2, size=(states, data.rows.max() + 1))
        return chain, Categorical(counts / counts.sum(axis=1, keepdims=True))
    rows = data.rows[random.permutation(len(data.rows))[: 1000 + 30 * states * components]]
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

    firsts = np.array([first for first, _ in data.spans])
    later = np.delete(np.arange(len(path)), firsts)
    start = table(np.zeros_like(firsts), path[firsts], states)[0]
    chain = Chain(start, table(path[later - 1], path[later], states))
    if kind == "categorical":
        return chain, Categorical(table(path, data.rows, data.rows.max() + 1))
    return chain, _gaussians(data.rows, path, states, kind, 1, data.floor, np.random.default_rng(0))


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
