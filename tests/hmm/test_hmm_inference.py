import itertools
import pickle

import numpy as np
import pytest
from hmmlearn import hmm as peer
from scipy.special import logsumexp
from scipy.stats import norm

import tagstream
from tagstream import TagstreamError
from tagstream.hmm import HMM, Categorical, EmissionScorer, Gaussian, GaussianMixture

FAMILIES = ["categorical", "diag", "full", "mixture-diag", "mixture-full"]


def pair(family, states, seed=0):
    """The same random model for us and for hmmlearn, set for one EM step without priors."""
    random = np.random.default_rng(seed)
    start = random.dirichlet(np.ones(states))
    transitions = 0.5 * np.eye(states) + 0.5 * random.dirichlet(np.ones(states), states)
    common = {"n_components": states, "n_iter": 1, "init_params": ""}
    if family == "categorical":
        twin = peer.CategoricalHMM(**common)
        twin.emissionprob_ = random.dirichlet(np.ones(6), states)
        emissions = Categorical(twin.emissionprob_)
    else:
        kind, shape = family.split("-")[-1], (states, 2, 3) if "-" in family else (states, 3)
        means, variances = random.normal(0, 2, shape), random.uniform(0.5, 2, shape)
        if kind == "full":
            roots = random.normal(size=(*shape, 3))
            variances = roots @ roots.mT + np.eye(3)
        if "-" in family:
            twin = peer.GMMHMM(n_mix=2, covariance_type=kind, **common)
            twin.weights_ = random.dirichlet([5, 5], states)
            emissions = GaussianMixture(twin.weights_, means, variances)
        else:
            twin = peer.GaussianHMM(covariance_type=kind, covars_prior=0, **common)
            emissions = Gaussian(means, variances)
        twin.means_, twin.covars_ = means, variances
    twin.startprob_, twin.transmat_ = start, transitions
    return HMM(start, transitions, emissions), twin


@pytest.mark.parametrize("states", [2, 7])
@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_hmmlearn(family, states):
    model, twin = pair(family, states)
    x = model.sample(900, seed=1)[0].reshape(900, -1)
    assert (model.decode(x) == twin.predict(x)).all()
    assert model.score(x) == pytest.approx(twin.score(x), abs=1e-6)
    assert model.posteriors(x) == pytest.approx(twin.predict_proba(x), abs=1e-6)

    stepped = model.refine([x[:300], x[300:301], x[301:]], 1)
    twin.fit(x, [300, 1, 599])
    ours = [stepped.start, stepped.transitions]
    ours += [getattr(stepped.emissions, field) for field in stepped.emissions.fields]
    names = {"probabilities": "emissionprob_", "variances": "_covars_" * ("-" not in family)}
    theirs = [twin.startprob_, twin.transmat_] + [
        getattr(twin, names.get(field, f"{field}_") or "covars_")
        for field in stepped.emissions.fields
    ]
    for one, other in zip(ours, theirs, strict=True):
        assert one == pytest.approx(other, abs=1e-6)


@pytest.mark.parametrize("states", [16, 64])
def test_skipping_moves_in_a_large_model_changes_no_path(states):
    for seed in range(3):
        model, twin = pair("diag", states, seed)
        x = np.random.default_rng(seed).normal(0, 3, (500, 3))
        assert (model.decode(x) == twin.predict(x)).all()


@pytest.mark.parametrize("seed", range(30))
def test_matches_enumeration_even_with_zeros_and_extreme_scores(seed):
    random = np.random.default_rng(seed)
    states, steps = (2, 6) if seed % 2 else (5, 4)
    table = random.random((states + 1, states)) * (random.random((states + 1, states)) < 0.5)
    table[np.arange(states + 1), random.integers(states, size=states + 1)] += 0.1
    table /= table.sum(axis=1, keepdims=True)
    scale = [1, 30, 300][seed % 3]
    means, x = random.normal(0, scale, states), random.normal(0, scale, steps)
    model = HMM(table[-1], table[:-1], Gaussian(means, np.ones(states)))

    paths = np.array(list(itertools.product(range(states), repeat=steps)))
    with np.errstate(divide="ignore"):
        logs = np.log(table[np.c_[np.full(len(paths), states), paths[:, :-1]], paths])
    joint = (logs + norm.logpdf(x, means[paths])).sum(axis=1)
    weights = np.exp(joint - logsumexp(joint))
    posteriors = np.einsum("p,pts->ts", weights, np.eye(states)[paths])
    flows = np.einsum("p,pti,ptj->ij", weights, *np.eye(states)[[paths[:, :-1], paths[:, 1:]]])

    assert model.score(x) == pytest.approx(logsumexp(joint), rel=1e-9)
    assert model.decode(x).tolist() == paths[joint.argmax()].tolist()
    assert model.posteriors(x) == pytest.approx(posteriors, abs=1e-7)
    assert model.filter(x)[-1] == pytest.approx(posteriors[-1], abs=1e-7)
    left = flows.sum(axis=1) > 1e-6
    expected = flows[left] / flows[left].sum(axis=1, keepdims=True)
    assert model.refine(x, 1).transitions[left] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("states", [2, 7])
def test_ties_go_to_the_lowest_state(states):
    even = np.full((states, states), 1 / states)
    assert not HMM(even[0], even, Categorical(even)).decode([1, 0, 1]).any()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stream_gives_the_offline_answers_however_it_is_cut(family):
    model, twin = pair(family, 2)
    x = model.sample(300, seed=2)[0]
    whole, single = model.stream(max_lag=300), model.stream(max_lag=300)
    labels, singly = list(whole.feed(x)), []
    for t, row in enumerate(x):
        singly += single.feed(row)
        if t % 50 == 1:
            past = x[: t + 1].reshape(t + 1, -1)
            assert single.probabilities == pytest.approx(twin.predict_proba(past)[-1])
            assert single.log_likelihood == pytest.approx(twin.score(past))
            assert len(singly) + len(single.pending()) == t + 1
    assert singly == labels
    assert single.log_likelihood == whole.log_likelihood
    assert single.next_probabilities == pytest.approx(single.probabilities @ model.transitions)
    labels += whole.close()
    assert [int(label.tag) for label in labels] == model.decode(x).tolist()
    assert [(label.start, label.end) for label in labels] == [(t, t + 1) for t in range(300)]


def test_predicts_the_next_observation():
    swap = [[0.25, 0.75], [1, 0]]
    stream = HMM([1, 0], swap, Gaussian([0, 8], [1, 1])).stream()
    stream.feed(0.3)
    assert stream.predict() == pytest.approx([6])
    stream = HMM([1, 0], swap, Categorical([[1, 0], [0.2, 0.8]])).stream()
    stream.feed(0)
    assert stream.predict() == pytest.approx([0.4, 0.6])


def test_unseen_symbols_are_missing_readings():
    model = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Categorical([[0.9, 0.1, 0], [0.1, 0.9, 0]]))
    x = [1, 1, 2, 99, 1]
    assert model.decode(x).tolist() == [1] * 5
    assert model.score([1, 2, 99]) == pytest.approx(np.log(0.5))
    assert np.isfinite(model.refine(x).emissions.probabilities).all()


def test_impossible_data_has_no_likelihood_but_still_a_legal_path():
    model = HMM([1, 0], [[0.5, 0.5], [0, 1]], Categorical(np.eye(2)))
    x = [0, 1, 0, 1]
    assert model.score(x) == -np.inf
    assert model.decode(x).tolist() == [int(label.tag) for label in model.tag(x)] == [0, 1, 1, 1]
    assert model.posteriors(x) == pytest.approx(np.eye(2)[[0, 1, 1, 1]])


def test_a_long_run_does_not_drift():
    model, twin = pair("diag", 2)
    x = model.sample(200_000, seed=3)[0]
    assert model.score(x) == pytest.approx(twin.score(x), rel=1e-10)
    assert model.posteriors(x).sum(axis=1) == pytest.approx(np.ones(len(x)), abs=1e-9)


def test_empty_sequences():
    model = pair("full", 2)[0]
    assert (len(model.decode([])), len(model.posteriors([])), model.score([])) == (0, 0, 0)
    assert model.tag([]) == []


@pytest.mark.parametrize("family", FAMILIES)
def test_saves_and_loads_like_any_model(family, tmp_path):
    model = pair(family, 2)[0]
    x = model.sample(50, seed=0)[0]
    model.save(tmp_path / "own.model")
    for loaded in (tagstream.load(tmp_path / "own.model"), pickle.loads(pickle.dumps(model))):
        assert loaded.tag(x) == model.tag(x)
        assert loaded.score(x) == model.score(x)


def test_keeps_the_promises_of_every_model():
    tagstream.conformance.check(
        HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], Gaussian([95, 105], [50, 50]))
    )


def test_a_refused_chunk_leaves_the_stream_as_it_was():
    model = HMM([1], [[1]], Gaussian([0], [1]))
    stream = model.stream()
    for bad in ([1, np.inf], [[1, 2]], "text"):
        with pytest.raises(TagstreamError):
            stream.feed(bad)
    assert stream.feed(0.5) + stream.close() == model.tag(0.5)


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: HMM([0.5, 0.6], np.eye(2), Categorical(np.eye(2))), "sum to 1"),
        (lambda: HMM([1, 0], np.eye(3), Categorical(np.eye(2))), r"shape \[2, 2\]"),
        (lambda: HMM([1, 0], np.eye(2), Categorical(np.eye(3))), "emissions for 3"),
        (lambda: Gaussian([0, 1], [1, 0]), "positive"),
        (lambda: Gaussian([[0, 1]], [[[1, 2], [2, 1]]]), "positive definite"),
        (lambda: Gaussian([[0, 1]], [1]), "Means must be"),
        (lambda: GaussianMixture([[1]], [[0, 1]], [[1, 1]]), "begin with the shape"),
        (lambda: Categorical([[1]]).scores([-1]), "whole numbers"),
        (lambda: EmissionScorer({"family": "Gaussian"}, {"means": np.zeros(2)}), "not valid"),
    ],
)
def test_bad_parameters_are_refused(build, complaint):
    with pytest.raises(TagstreamError, match=complaint):
        build()
