"""The dense search against enumeration and against offline Viterbi."""

from itertools import pairwise, product

import numpy as np
import pytest

from tagstream import Options, TagstreamError
from tagstream.decode import Viterbi


def problem(seed, states, steps, holes=0.25):
    """Small whole numbers, so that ties are common. State 0 is always legal."""
    random = np.random.default_rng(seed)

    def scores(*shape):
        values = random.integers(-3, 1, shape).astype(float)
        values[random.random(shape) < holes] = -np.inf
        values[..., 0] = random.integers(-3, 1, shape[:-1])
        return values

    return scores(states, states), scores(states), scores(states), scores(steps, states)


def path_score(path, moves, start, end, scores):
    along = sum(moves[a, b] for a, b in pairwise(path))
    return start[path[0]] + along + end[path[-1]] + sum(scores[t, s] for t, s in enumerate(path))


def offline(moves, start, end, scores):
    best, pointers = start + scores[0], []
    for row in scores[1:]:
        pointers.append((best[:, None] + moves).argmax(0))
        best = (best[:, None] + moves).max(0) + row
    path = [int((best + end).argmax())]
    for back in reversed(pointers):
        path.append(int(back[path[-1]]))
    return path[::-1]


def online(moves, start, end, scores, max_lag=1000, beam=None):
    """Fed a step at a time: the runs, and how many steps had come when each was released."""
    search = Viterbi.of(moves, start, end, beam).start(Options(max_lag))
    blocks = [search.advance(row[None]) for row in scores]
    blocks.append(search.advance(scores[:0], np.array([len(scores)])))
    return np.concatenate(blocks), [t + 1 for t, block in enumerate(blocks) for _ in block]


@pytest.mark.parametrize("seed", range(60))
def test_the_path_and_its_confidences_match_enumeration(seed):
    moves, start, end, scores = problem(seed, 3, 5)
    runs, when = online(moves, start, end, scores)
    best = max(path_score(p, moves, start, end, scores) for p in product(range(3), repeat=5))
    assert path_score(runs["state"], moves, start, end, scores) == best
    for run, seen in zip(runs, when, strict=True):
        closing, seen = (end, 5) if seen > 5 else (np.zeros(3), seen)
        weights = np.zeros(3)
        for path in product(range(3), repeat=seen):
            weights[path[run["first"]]] += np.exp(path_score(path, moves, start, closing, scores))
        assert run["confidence"] == pytest.approx(weights[run["state"]] / weights.sum(), abs=1e-6)
        assert run["background"] == pytest.approx(weights[0] / weights.sum(), abs=1e-6)


@pytest.mark.parametrize(("states", "steps"), [(1, 10), (2, 3000), (5, 3000), (70, 300)])
@pytest.mark.parametrize("seed", range(3))
def test_long_inputs_give_offline_viterbis_path_ties_included(seed, states, steps):
    case = problem(seed, states, steps)
    runs, when = online(*case)
    assert runs["state"].tolist() == offline(*case)
    assert not runs["forced"].any()
    assert np.mean(when - runs["first"]) < 20


def test_extreme_scores_stay_finite():
    moves, start, end, scores = problem(0, 8, 5000, holes=0)
    runs, _ = online(moves, start, end, scores * 5000)
    assert runs["state"].tolist() == offline(moves, start, end, scores * 5000)
    assert ((runs["confidence"] >= 0) & (runs["confidence"] <= 1.0001)).all()


@pytest.mark.parametrize("beam", [None, 1.5])
@pytest.mark.parametrize("max_lag", [1, 2, 5])
@pytest.mark.parametrize("seed", range(15))
def test_forcing_bounds_the_delay_and_keeps_the_path_legal(seed, max_lag, beam):
    moves, start, end, scores = problem(seed, 4, 80)
    runs, when = online(moves, start, end, scores, max_lag, beam)
    assert runs["first"].tolist() == list(range(80))
    assert (when - runs["first"] <= max_lag + 1).all()
    assert path_score(runs["state"], moves, start, end, scores) > -np.inf
    if beam is None and not runs["forced"].any():
        assert runs["state"].tolist() == offline(moves, start, end, scores)


def test_paths_that_never_merge_are_forced_to_the_best():
    apart = np.array([[0, -np.inf], [-np.inf, 0]])
    runs, when = online(apart, np.zeros(2), np.zeros(2), np.tile([-0.1, 0], (9, 1)), max_lag=3)
    assert runs["state"].tolist() == [1] * 9
    assert (runs["forced"].tolist(), when[0]) == ([True] + [False] * 8, 4)


@pytest.mark.parametrize("bad", [-np.inf, np.nan])
def test_a_step_with_no_possible_state_is_forced_not_fatal(bad):
    moves, start, end, scores = problem(1, 3, 10)
    scores[4] = bad
    runs, _ = online(moves, start, end, scores)
    assert len(runs) == 10
    assert runs["forced"][4]
    assert np.isfinite(runs["confidence"]).all()


@pytest.mark.parametrize("seed", range(10))
def test_one_block_of_sentences_equals_each_sentence_alone(seed):
    moves, start, end, scores = problem(seed, 5, 60)
    ends = np.array([1, 2, 20, 60])
    together = Viterbi.of(moves, start, end).start(Options(3)).advance(scores, ends)
    alone = np.concatenate(
        [online(moves, start, end, s, 3)[0] for s in np.split(scores, ends[:-1])]
    )
    for field in ("state", "confidence", "forced"):
        assert np.array_equal(together[field], alone[field])


def test_impossible_tables_are_refused():
    with pytest.raises(TagstreamError, match="no path leads"):
        Viterbi.of(np.zeros((2, 2)), end=[-np.inf, -np.inf])
    with pytest.raises(TagstreamError, match="numbers"):
        Viterbi.of(np.full((2, 2), np.nan))
