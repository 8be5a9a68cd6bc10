"""The `hmm` method: tags are the hidden states, and the tables π, A and B are counted."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy.optimize import minimize

from tagstream.decode import Viterbi
from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Part
from tagstream.training.counting import add_counts
from tagstream_plugins.tasks.tagging import preprocessing
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.emissions import NEVER, Emissions
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller
from tagstream_plugins.tasks.tagging.scheme import Scheme

Array = np.ndarray
EXTRA_MOVES = 0.1  # added to the count of every legal transition
EXTRA_SIGHTINGS = 0.5  # added to every id's counts, shared among the states as rare ids are
SAMPLE = 500_000  # steps × states that the columns' weights are fitted to
KEPT = 500_000  # steps that such a sample is drawn from
BLOCK = 1000  # examples that are counted at a time
BEAM = 8.0  # nats; a wider one is slower and no more accurate


def fit(
    task: Any, train: Sequence[Example], dev: list[Example], options: Any, start: None
) -> list[Part]:
    def examples() -> Iterator[Example]:
        """Gone through again for each job, since a corpus may not fit in memory."""
        return preprocessing.running_text(train, options.seed) if options.smoothing else iter(train)

    tokenizer, features = task.front(train, options)
    features = preprocessing.learn(tokenizer, features, examples(), limit=10**6)
    scheme = preprocessing.find_scheme(tokenizer, examples(), task.whole)
    # One more state stands for the edge of a sentence: its row of the table is π.
    edge, rest = len(scheme.states), examples()
    tally = _Tally(edge, features.gives or 0)
    while block := list(islice(rest, BLOCK)):
        pairs = preprocessing.encode(tokenizer, features, scheme, block)
        if pairs[0][0].dtype.kind != "i" or not features.gives:
            raise TagstreamError(
                f"The hmm method counts ids, which the features {features.name!r} do not give."
            )
        tally.add(pairs)
    moves, counts = _log_moves(scheme, tally.moves, options.smoothing), tally.emissions()
    ids, states, before = tally.sample[:, :-2], tally.sample[:, -2], tally.sample[:, -1]
    weights, extra = np.zeros((2, ids.shape[1])), np.zeros((ids.shape[1], edge))
    weights[:, 0] = 1
    arrays = {"counts": counts, "extra": extra, "weights": weights.astype(np.float32)}
    if options.smoothing:
        arrays["extra"] = EXTRA_SIGHTINGS * _states_of_rare_ids(counts, extra.shape)
        unweighted = Emissions({"ids": features.gives}, arrays)
        sample = np.random.default_rng(options.seed).permutation(np.flatnonzero(before >= 0))
        sample = sample[: SAMPLE // edge]
        arrays["weights"] = _weigh(unweighted, ids[sample], states[sample], moves[before[sample]])
    return [
        tokenizer,
        features,
        Emissions({"ids": features.gives}, arrays),
        Viterbi.of(moves[:edge], moves[edge], scheme.allowed()[2], BEAM),
        SpanLabeller.of(scheme, task.name == "segment"),
    ]


class _Tally:
    """The counts so far, and an even `sample` of steps: their ids, state and the state before."""

    def __init__(self, states: int, ids: int) -> None:
        self.moves, self.ids = np.zeros((states + 1, states)), ids
        self.cells, self.times = np.empty(0, np.int64), np.empty(0, np.int64)
        self.sample, self.stride = np.empty(0, np.int32), 1

    def add(self, pairs: list[tuple[Array, Array]]) -> None:
        edge = self.moves.shape[1]
        ids, states = (np.concatenate(column) for column in zip(*pairs, strict=True))
        before = np.concatenate([np.append(edge, gold[:-1]) for _, gold in pairs])
        both = (before >= 0) & (states >= 0)
        np.add.at(self.moves, (before[both], states[both]), 1)

        step, column = np.nonzero((ids >= 0) & (states >= 0)[:, None])
        self.shape = ids.shape[1], self.ids, edge
        cells = np.ravel_multi_index((column, ids[step, column], states[step]), self.shape)
        self.cells, self.times = add_counts(self.cells, self.times, cells)

        rows = np.column_stack([ids, states, before])[states >= 0][:: self.stride]
        self.sample = np.vstack([self.sample.reshape(-1, rows.shape[1]), rows], dtype=np.int32)
        if len(self.sample) > KEPT:
            self.sample, self.stride = self.sample[::2], 2 * self.stride

    def emissions(self) -> Array:
        """Rows of (column, id, state, times)."""
        return np.array([*np.unravel_index(self.cells, self.shape), self.times], np.int32).T.copy()


def _log_moves(scheme: Scheme, seen: Array, smoothing: bool) -> Array:
    """log A, with log π as its last row."""
    legal = np.vstack(scheme.allowed()[:2]) == 0
    counts = seen + (EXTRA_MOVES if smoothing else NEVER)
    return np.where(legal, np.log(counts / (counts * legal).sum(axis=1, keepdims=True)), -np.inf)


def _states_of_rare_ids(counts: Array, shape: tuple[int, ...]) -> Array:
    """For each column, how the states share the ids seen once: the best guide to unseen ones."""
    column, value, state, times = counts.T
    _, row = np.unique(column.astype(np.int64) << 32 | value, return_inverse=True)
    once = np.bincount(row, times)[row] == 1
    usual = np.bincount(state, times, shape[1]) + 1
    shares = np.tile(10 * usual / usual.sum(), (shape[0], 1))  # a column may have no rare ids
    np.add.at(shares, (column[once], state[once]), 1)
    return shares / shares.sum(axis=1, keepdims=True)


def _weigh(emissions: Emissions, ids: Array, states: Array, priors: Array) -> Array:
    """The columns' weights, for seen and unseen words, that best predict each step's state.

    A step's own sighting is left out of the counts, so a word seen once stands for a new one.
    """
    steps = np.arange(len(ids))
    logs = np.empty((len(ids), emissions.columns, priors.shape[1]))
    for column in range(emissions.columns):
        values, found = np.unique(ids[:, column], return_inverse=True)
        table = [emissions.probabilities(value, column) for value in values]
        chances = np.reshape(table, (-1, priors.shape[1]))[found]
        chances[steps, states] -= (ids[:, column] >= 0) / emissions.totals[column, states]
        logs[:, column] = np.log(chances)
    new = np.isclose(logs[:, 0], np.log(emissions.probabilities(-1))).all(axis=1)
    return np.array([_regress(logs[s], states[s], priors[s]) for s in (~new, new)], np.float32)


def _regress(logs: Array, states: Array, priors: Array) -> Array:
    steps, plain = np.arange(len(states)), np.eye(logs.shape[1])[0]
    priors = priors.clip(-50)

    def cost(weights: Array) -> tuple[float, Array]:
        """Held gently to a plain HMM's weights, for the sake of small data."""
        scores = priors + weights @ logs
        scores -= scores.max(axis=1, keepdims=True)
        posterior = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        surplus = np.exp(posterior)
        surplus[steps, states] -= 1
        away = weights - plain
        slope = np.einsum("ncs,ns->c", logs, surplus) + 2 * away
        return away @ away - posterior[steps, states].sum(), slope

    return minimize(cost, plain, jac=True, bounds=[(0, 2)] * len(plain), tol=1e-5).x
