import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tagstream.hmm import HMM, Categorical, Gaussian, GaussianMixture

STICKY = [[0.95, 0.05], [0.1, 0.9]]
MEANS = np.array([[0.0, 1, -1], [3, -2, 0]])
COVARIANCES = np.array([0.2 * np.eye(3) + 0.8, 1.4 * np.eye(3) - 0.4])
VARIANCES = np.array([[1, 0.5, 2], [0.7, 1, 1]])


def with_gaps(x, share=0.3):
    return np.where(np.random.default_rng(0).random(x.shape) < share, np.nan, x)


@pytest.mark.parametrize("variances", [VARIANCES, COVARIANCES])
def test_a_reading_is_scored_by_the_features_that_it_has(variances):
    x = with_gaps(np.random.default_rng(1).normal(size=(40, 3)), 0.5)
    expected = np.zeros((40, 2))
    for t, state in np.ndindex(expected.shape):
        if (seen := ~np.isnan(x[t])).any():
            whole = np.diag(variances[state]) if variances.ndim == 2 else variances[state]
            rest = multivariate_normal(MEANS[state, seen], whole[seen][:, seen])
            expected[t, state] = rest.logpdf(x[t, seen])
    assert Gaussian(MEANS, variances).scores(x) == pytest.approx(expected)
    mixture = GaussianMixture([[0.25, 0.75]], [MEANS], [variances])
    assert mixture.scores(x)[:, 0] == pytest.approx(np.log(np.exp(expected) @ [0.25, 0.75]))


@pytest.mark.parametrize(("kind", "variances"), [("diagonal", VARIANCES), ("full", COVARIANCES)])
def test_a_model_is_recovered_through_gaps(kind, variances):
    x, path = HMM([0.5, 0.5], STICKY, Gaussian(MEANS, variances)).sample(8000, 0)
    x = with_gaps(x)
    fitted = HMM.fit(x, 2, kind, restarts=1)
    assert np.diff(fitted.history).min() > -1e-6
    for model in (fitted, HMM.count(x, path, kind)):
        assert model.emissions.means == pytest.approx(MEANS, abs=0.08)
        assert model.emissions.variances == pytest.approx(variances, abs=0.12)
    stream = fitted.stream()
    assert [a for row in x[:50] for a in stream.feed(row)] + stream.close() == fitted.tag(x[:50])


@pytest.mark.parametrize("emissions", [Gaussian([0, 1], [1, 1]), Categorical(STICKY)])
def test_a_missing_reading_only_lets_time_pass(emissions):
    model = HMM([0.5, 0.5], STICKY, emissions)
    stream = model.stream()
    stream.feed(1)
    expected, likelihood = stream.next_probabilities, stream.log_likelihood
    stream.feed(np.nan)
    assert stream.probabilities == pytest.approx(expected)
    assert stream.log_likelihood == pytest.approx(likelihood)
    assert model.score([1, None]) == pytest.approx(likelihood)


def test_missing_symbols_are_not_counted():
    model = HMM.count([0, None, 1, 1], [0, 0, 0, 0], smoothing=0)
    assert model.emissions.probabilities[0] == pytest.approx([1 / 3, 2 / 3])
    fitted = HMM.fit([0, None, 1, 1], 1, "categorical")
    assert fitted.emissions.probabilities[0] == pytest.approx([1 / 3, 2 / 3])
