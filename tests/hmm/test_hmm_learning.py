import runpy
from pathlib import Path

import numpy as np
import pytest

from tagstream import TagstreamError
from tagstream.hmm import HMM, Categorical, Gaussian

STICKY = np.array([[0.95, 0.05], [0.1, 0.9]])
KINDS = [("diagonal", 1), ("full", 1), ("diagonal", 2), ("full", 2), ("categorical", 1)]


def arrays(model):
    own = [getattr(model.emissions, field) for field in model.emissions.fields]
    return [model.start, model.transitions, *own]


@pytest.mark.parametrize(("kind", "components"), KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_never_falls(kind, components, seed):
    random = np.random.default_rng(seed)
    # Few distinct values make variances hit their floor, where a careless update would lose.
    shape = () if kind == "categorical" else (2,)
    data = [random.integers(3 + 5 * seed, size=(n, *shape)) for n in (40, 1, 25)]
    model = HMM.fit(data, 4, kind, components=components, restarts=1, seed=seed, tolerance=0)
    assert np.diff([*model.history, model.score(data)]).min() > -1e-5


def test_recovers_a_gaussian_model_far_from_zero():
    covariances = [[[1, 0.8], [0.8, 1]], [[2, -1], [-1, 1]]]
    truth = HMM([0.5, 0.5], STICKY, Gaussian(1e8 + np.array([[0, 0], [2, 1]]), covariances))
    model = HMM.fit([truth.sample(500, seed)[0] for seed in range(20)], 2, "full")
    for found, true in list(zip(arrays(model), arrays(truth), strict=True))[1:]:
        assert found == pytest.approx(true, abs=0.1)


def test_recovers_a_categorical_model():
    truth = HMM([0.5, 0.5], STICKY, Categorical([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]))
    model = HMM.fit(truth.sample(10_000, 0)[0], 2, "categorical")
    assert model.transitions == pytest.approx(STICKY, abs=0.03)
    assert model.emissions.probabilities == pytest.approx(truth.emissions.probabilities, abs=0.03)


def test_a_seed_repeats_the_model_and_states_keep_their_order():
    x = HMM([0.5, 0.5], STICKY, Gaussian([5, -5], [1, 1])).sample(300, 0)[0]
    for seed in range(3):
        one, other = HMM.fit(x, 2, seed=seed), HMM.fit(x, 2, seed=seed)
        assert all((a == b).all() for a, b in zip(arrays(one), arrays(other), strict=True))
        assert one.emissions.means[:, 0] == pytest.approx([-5, 5], abs=0.3)


@pytest.mark.parametrize(("kind", "components"), KINDS)
@pytest.mark.parametrize("x", [[20.0] * 60 + [21.0], [20.0] * 60, [0.0] * 9, [7.0]])
def test_constant_data_gives_no_nan(x, kind, components):
    model = HMM.fit(x, 4, kind, components=components)
    assert all(np.isfinite(array).all() for array in arrays(model))
    assert model.transitions.sum(axis=1) == pytest.approx(np.ones(4))
    assert kind == "categorical" or model.emissions.variances.min() > 0
    assert np.isfinite(model.score(x))


def test_constant_and_repeated_columns_give_no_nan():
    column = np.random.default_rng(0).normal(size=80)
    x = np.c_[column, 2 * column, np.full(80, 0.1)]
    assert np.isfinite(HMM.fit(x, 2, "full").score(x))


def test_zeros_stay_zero_and_unvisited_states_stay_as_they_were():
    transitions = [[0.8, 0.2, 0, 0], [0, 0.8, 0.2, 0], [0, 0, 1, 0], [0.25] * 4]
    model = HMM([1, 0, 0, 0], transitions, Gaussian([0, 4, 8, 99], [1, 1, 1, 3]))
    random = np.random.default_rng(0)
    takes = [np.repeat([1.0, 5, 9], 10) + random.normal(0, 0.1, 30) for _ in range(8)]
    fitted = model.refine(takes)
    assert ((fitted.transitions == 0) == (model.transitions == 0)).all()
    assert fitted.start.tolist() == [1, 0, 0, 0]
    assert fitted.emissions.means[:, 0] == pytest.approx([1, 5, 9, 99], abs=0.05)
    assert fitted.emissions.variances[3] == 3


def test_counting():
    model = HMM.count([[0, 1, 2], [1, 1]], [[0, 0, 1], [1, 1]], names="ab", smoothing=0)
    assert model.start.tolist() == [0.5, 0.5]
    assert model.transitions.tolist() == [[0.5, 0.5], [0, 1]]
    assert model.emissions.probabilities == pytest.approx(np.array([[3, 3, 0], [0, 4, 2]]) / 6)
    assert [label.tag for label in model.tag([0, 2])] == ["a", "b"]
    model = HMM.count([1, 3, 10, 14], [0, 0, 1, 1], "diagonal", smoothing=1)
    assert model.emissions.means.ravel().tolist() == [2, 12]
    assert model.emissions.variances.ravel().tolist() == [1, 4]
    assert model.transitions[1] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("learn", "complaint"),
    [
        (lambda: HMM.fit([], 2), "no observations"),
        (lambda: HMM.fit([1, np.inf], 2), r"\[1\] is inf"),
        (lambda: HMM.fit([[1, None], [2, None]], 2), "Dimension 1 .* always missing"),
        (lambda: HMM.fit([1, 2], 0), "states must be"),
        (lambda: HMM.fit([1, 2], 2, "diag"), "Did you mean 'diagonal'"),
        (lambda: HMM.fit([np.ones((3, 2)), np.ones((3, 1))], 2), "same number of dimensions"),
        (lambda: HMM.fit([0, 2_000_000_000], 2, "categorical"), "too large"),
        (lambda: HMM.count([0, 1], [0]), "one state for each"),
    ],
)
def test_bad_data_is_refused(learn, complaint):
    with pytest.raises(TagstreamError, match=complaint):
        learn()


def test_the_sensor_example_follows_its_machine(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/sensor_hmm.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("idle", "running", "straining"))
    assert printed.count("unlike anything seen") == 1
