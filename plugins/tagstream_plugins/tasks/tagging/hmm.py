"""The `hmm` method: tags are the hidden states, and the tables π, A and B are counted."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from tagstream.decode import Viterbi
from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Part
from tagstream_plugins.tasks.tagging import preprocessing
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.emissions import NEVER, Emissions
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller
from tagstream_plugins.tasks.tagging.scheme import Scheme

Array = np.ndarray
EXTRA_MOVES = 0.1  # added to the count of every legal transition
EXTRA_SIGHTINGS = 0.5  # added to every id's counts, shared among the states as rare ids are
SAMPLE = 500_000  # steps × states that the columns' weights are fitted to
BEAM = 8.0  # nats; a wider one is slower and no more accurate


def fit(task: Any, train: list[Example], dev: list[Example], options: Any) -> list[Part]:
    tokenizer, features = task.front(train, options)
    if options.smoothing:
        train = list(preprocessing.running_text(train, options.seed))
    features = preprocessing.learn(tokenizer, features, train, limit=10**6)
    scheme = preprocessing.find_scheme(tokenizer, train, task.whole)
    pairs = preprocessing.encode(tokenizer, features, scheme, train)
    if pairs[0][0].dtype.kind != "i" or not features.gives:
        raise TagstreamError(
            f"The hmm method counts ids, which the features {features.name!r} do not give."
        )
    # One more state stands for the edge of a sentence: its row of the table is π.
    edge = len(scheme.states)
    ids, states = (np.concatenate(column) for column in zip(*pairs, strict=True))
    before = np.concatenate([np.append(edge, gold[:-1]) for _, gold in pairs])
    moves = _count_moves(scheme, before, states, options.smoothing)

    usable = states >= 0
    ids, states, before = ids[usable], states[usable], before[usable]
    counts = _count_emissions(ids, states)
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


def _count_moves(scheme: Scheme, before: Array, states: Array, smoothing: bool) -> Array:
    """log A, with log π as its last row."""
    legal = np.vstack(scheme.allowed()[:2]) == 0
    counts = np.full(legal.shape, EXTRA_MOVES if smoothing else NEVER)
    both = (before >= 0) & (states >= 0)
    np.add.at(counts, (before[both], states[both]), 1)
    return np.where(legal, np.log(counts / (counts * legal).sum(axis=1, keepdims=True)), -np.inf)


def _count_emissions(ids: Array, states: Array) -> Array:
    """Rows of (column, id, state, times)."""
    step, column = np.nonzero(ids >= 0)
    shape = (ids.shape[1], ids.max(initial=0) + 1, states.max(initial=0) + 1)
    cells = np.ravel_multi_index((column, ids[step, column], states[step]), shape)
    cells, times = np.unique(cells, return_counts=True)
    return np.column_stack([*np.unravel_index(cells, shape), times]).astype(np.int32)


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
