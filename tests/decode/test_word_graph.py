"""The beam search against enumeration, and its promises on long random input."""

import itertools
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from tagstream import TagstreamError
from tagstream.decode import WordGraph
from tagstream.ngram import NGram

UNITS = 4
TOPOLOGIES = ("ctc", "hmm", "exact")


def random_graph(rng, topology, words=4, order=2, **config):
    spellings = {
        f"w{index}": [
            rng.integers(1, UNITS, rng.integers(1, 4)).tolist() for _ in range(rng.integers(1, 3))
        ]
        for index in range(words)
    }
    text = [rng.choice(list(spellings), rng.integers(1, 5)).tolist() for _ in range(6)]
    lm = NGram.count(text, order, vocabulary=list(spellings))
    stay = np.log(rng.uniform(0.2, 0.8, UNITS)) if topology == "hmm" else None
    config = {"weight": 0.7, "insertion": 0.3, "unknown": -1.0} | config
    silence = None if topology == "exact" else 0
    graph = WordGraph.of(
        spellings, lm, stay, units=UNITS, topology=topology, silence=silence, **config
    )
    return graph, spellings, lm, stay


def decode(graph, scores, max_lag=100, cuts=()):
    search = graph.start(SimpleNamespace(max_lag=max_lag))
    runs = [search.advance(block) for block in np.split(scores, cuts)]
    runs = np.concatenate([*runs, search.advance(scores[:0], np.array([len(scores)]))])
    return runs[runs["state"] >= 0]


def segments(heard, topology):
    """Every way to read a unit a step as (unit, first, last) stretches."""
    joins = [
        [False]
        if a != b or topology == "exact"
        else [True, False][: 1 + (topology == "hmm" and a > 0)]
        for a, b in itertools.pairwise(heard)
    ]
    for joined in itertools.product(*joins):
        firsts = [0, *(step + 1 for step, same in enumerate(joined) if not same)]
        yield [(heard[a], a, b - 1) for a, b in itertools.pairwise([*firsts, len(heard)])]


def readings(stretches, spellings, topology):
    """Every way to cut stretches into words."""
    if not stretches:
        yield []
    elif stretches[0][0] == 0 and topology != "exact":
        yield from readings(stretches[1:], spellings, topology)
    else:
        for size in range(1, len(stretches) + 1):
            units = [unit for unit, _, _ in stretches[:size]]
            if topology == "ctc" and units[-1]:
                units = [unit for unit in units if unit]
            for word in (word for word, ways in spellings.items() if units in ways):
                for rest in readings(stretches[size:], spellings, topology):
                    yield [(word, stretches[0][1], stretches[size - 1][2]), *rest]


def enumerate_paths(scores, spellings, lm, stay, topology):
    spellings = spellings | {"<unk>": [[unit] for unit in range(topology != "exact", UNITS)]}

    @cache
    def language(*words):
        bonus = {"<unk>": -0.7, "</s>": 0}.get(words[-1], 0.3)
        return 0.7 * np.log(lm.probability(words[-1], words[:-1])) + bonus

    totals = {}
    for heard in itertools.product(range(UNITS), repeat=len(scores)):
        for stretches in segments(heard, topology):
            sound = scores[range(len(scores)), heard].sum()
            if stay is not None:  # an utterance begins as if silence had come before
                sound += stay[0] if heard[0] == 0 else np.log1p(-np.exp(stay[0]))
                sound += sum(stay[unit] * (last - first) for unit, first, last in stretches)
                sound += sum(np.log1p(-np.exp(stay[unit])) for unit, _, _ in stretches[:-1])
            for reading in map(tuple, readings(stretches, spellings, topology)):
                said = ["<s>", *(word for word, _, _ in reading), "</s>"]
                total = sound + sum(language(*said[: n + 1][-3:]) for n in range(1, len(said)))
                totals[reading] = max(total, totals.get(reading, -np.inf))
    return totals


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("order", [2, 3])
def test_finds_the_best_of_all_paths(topology, order):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        graph, *parts = random_graph(rng, topology, order=order)
        scores = rng.normal(0, 3, (5, UNITS)).astype(np.float32)
        totals = enumerate_paths(scores, *parts, topology)
        runs = decode(graph, scores)
        found = tuple((graph.words[r["state"]], r["first"], r["last"]) for r in runs)
        assert totals[found] == pytest.approx(max(totals.values()), abs=1e-3)
        assert not runs["forced"].any()


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("max_lag", [0, 3, 300])
def test_chunking_never_matters_and_no_word_is_late(topology, max_lag):
    rng = np.random.default_rng(max_lag)
    graph, *_ = random_graph(rng, topology, 30, beam=9.0, max_active=12, pause=3, longest=9)
    scores = rng.normal(0, 3, (1500, UNITS)).astype(np.float32)
    scores[700], scores[900, 1] = -np.inf, np.nan
    whole = decode(graph, scores, max_lag)
    assert whole.tolist() == decode(graph, scores, max_lag, range(1, 1500, 7)).tolist()
    assert (whole["first"][1:] > whole["last"][:-1]).all()
    assert (whole["last"] - whole["first"] < 9).all()
    assert ((whole["confidence"] >= 0) & (whole["confidence"] <= 1)).all()

    search, settled = graph.start(SimpleNamespace(max_lag=max_lag)), 0
    for step in range(len(scores)):
        for run in search.advance(scores[step : step + 1]):
            assert run["first"] >= settled
            assert run["state"] < 0 or step - run["last"] <= max(max_lag, 1)
            settled = run["last"] + 1


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_words_differ_from_the_offline_path_only_when_forced(topology):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        graph, *_ = random_graph(rng, topology)
        scores = rng.normal(0, 4, (25, UNITS)).astype(np.float32)
        offline, online = decode(graph, scores), decode(graph, scores, max_lag=5)
        fields = ["first", "last", "state"]
        assert online["forced"].any() or online[fields].tolist() == offline[fields].tolist()


@pytest.mark.parametrize("max_lag", [0, 2, 16])
def test_ids_cover_every_step_even_when_unknown(max_lag):
    rng = np.random.default_rng(1)
    graph, spellings, *_ = random_graph(rng, "exact", 20, beam=3.0)
    ids = rng.integers(-1, UNITS + 1, 3000).astype(np.int32)
    runs = decode(graph, ids, max_lag)
    assert runs["first"].tolist() == [0, *(runs["last"][:-1] + 1)] and runs["last"][-1] == 2999
    for run in runs[runs["state"] > 0]:
        assert ids[run["first"] : run["last"] + 1].tolist() in spellings[graph.words[run["state"]]]


def test_the_ring_of_nodes_grows_while_paths_disagree():
    spellings = {"a": [[0]], "b": [[0]], "c": [[1]]}
    lm = NGram.count(["a a a a a a a a c", "b b b b b b b b"], 2, smoothing=False)
    graph = WordGraph.of(spellings, lm, units=2, topology="exact", max_active=4)
    runs = decode(graph, np.array([0] * 200 + [1]), max_lag=500)
    assert [graph.words[state] for state in runs["state"]] == ["a"] * 200 + ["c"]


def test_only_the_chosen_set_of_scores_is_read():
    plain, middle = (
        random_graph(np.random.default_rng(0), "ctc", **config)[0]
        for config in ({}, {"sets": 3, "reads": 1})
    )
    sets = np.random.default_rng(1).normal(0, 3, (3, 60, UNITS))
    assert (
        decode(middle, np.hstack(sets), cuts=[7]).tolist() == decode(plain, sets[1]).tolist() != []
    )
    with pytest.raises(TagstreamError, match="not there"):
        random_graph(np.random.default_rng(0), "ctc", sets=2, reads=2)


@pytest.mark.parametrize(
    ("name", "value"), [("units", UNITS), ("units", 0), ("spelt", 99), ("sizes", 0), ("stay", 0.0)]
)
def test_tampered_arrays_are_refused(name, value):
    graph, *_ = random_graph(np.random.default_rng(0), "hmm")
    arrays = {key: array.copy() for key, array in graph.arrays.items()}
    arrays[name][0] = value
    with pytest.raises(TagstreamError, match="not valid"):
        WordGraph(graph.config, arrays)


def test_a_late_beam_releases_words_sooner_without_forcing_them():
    def waits(**config):
        rng = np.random.default_rng(0)
        graph, *_ = random_graph(rng, "ctc", 30, order=3, beam=12.0, **config)
        search, found = graph.start(SimpleNamespace(max_lag=300)), []
        for step, row in enumerate(rng.normal(0, 3, (400, 1, UNITS)).astype(np.float32)):
            runs = search.advance(row)
            assert not runs["forced"].any()
            found += (step - runs["last"][runs["state"] >= 0]).tolist()
        return found

    assert waits(late=2, late_beam=12.1) == waits()
    assert np.mean(waits(late=2, late_beam=1.0)) < 0.7 * np.mean(waits())
