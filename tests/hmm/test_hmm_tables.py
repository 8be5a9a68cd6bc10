import json
import pickle
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy.stats import norm

import tagstream
from tagstream import TagstreamError
from tagstream.hmm import HMM, Categorical, Gaussian
from tagstream_plugins.sources.readings import ReadingSource

STICKY = 0.85 * np.eye(3) + 0.05
PUMP = HMM([1, 0, 0], STICKY, Gaussian([[0, -3], [4, 0], [8, 5]], np.ones((3, 2))))


def frame(seed, steps=600):
    x = PUMP.sample(steps, seed)[0].round(3)
    x[7::31, 0] = x[11::43, 1] = np.nan
    times = [(datetime(2024, 1, 1, 1) + timedelta(seconds=n)).isoformat() for n in range(steps)]
    return pd.DataFrame({"time": times, "current": x[:, 0], "response time": x[:, 1], "unit": "A"})


def numbers(table):
    return table[["current", "response time"]].to_numpy()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "january.csv"
    frame(0).to_csv(path)
    tagstream.train("hmm", path).save(path.with_suffix(".model"))
    return tagstream.load(path.with_suffix(".model"))


def tagged(model, path, **options):
    opened, stream = (
        ReadingSource(model).open(path, ReadingSource.Options(**options)),
        model.stream(),
    )
    return [label for chunk in opened.chunks for label in stream.feed(chunk)] + stream.close()


def test_a_table_teaches_its_states_and_columns(model):
    assert model.columns == ["current", "response time"]
    assert model.emissions.means == pytest.approx(PUMP.emissions.means, abs=0.25)
    table = frame(0)
    for data, options in [(numbers(table), {}), (table, {"columns": "current,response time"})]:
        again = tagstream.train("hmm", data, states=3, **options)
        assert again.emissions.means == pytest.approx(model.emissions.means)


def test_columns_are_found_by_name_however_the_table_is_saved(model, tmp_path):
    table = frame(1, 100).assign(extra=1.5).iloc[:, ::-1]
    table[::-1].to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False)
    labels, expected = tagged(model, tmp_path / "a.csv"), model.tag(numbers(table))
    assert [label.extra.pop("time") for label in labels] == list(table["time"])
    assert labels == expected == model.tag(table)
    table.drop(columns="current").to_csv(tmp_path / "a.csv")
    with pytest.raises(TagstreamError, match="no column 'current'"):
        tagged(model, tmp_path / "a.csv")


def test_a_model_without_names_takes_the_close_or_all_columns(tmp_path):
    (tmp_path / "a.csv").write_text("Date,Open,Close\n2024-01-12,1,-2.5\n2024-01-15,1,0\n")
    one = HMM([1], [[1]], Gaussian([0], [1]))
    assert [label.text for label in tagged(one, tmp_path / "a.csv")] == ["-2.5", "0.0"]
    assert [label.text for label in tagged(PUMP, tmp_path / "a.csv")] == ["1.0 -2.5", "1.0 0.0"]
    (tmp_path / "a.csv").write_text("1 2 3\n4 5 6.5\n")
    with pytest.raises(TagstreamError, match=r"takes 2 numbers a row.*--columns"):
        tagged(PUMP, tmp_path / "a.csv")


def test_a_pipe_is_labelled_row_by_row(model, tmp_path):
    model.save(tmp_path / "model")
    table = frame(1, 12)[7:]  # it opens with a gap
    header, *rows = table.to_csv(index=False).splitlines()
    command = [sys.executable, "-m", "tagstream", "tag", tmp_path / "model", "--causal"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        print(header, file=run.stdin)
        for row, state in zip(rows, model.filter(table).argmax(axis=1), strict=True):
            print(row, file=run.stdin, flush=True)
            assert json.loads(run.stdout.readline())["tag"] == str(state)
    assert run.returncode == 0


def test_evaluation_walks_forward_beside_one_state(model, tmp_path):
    frame(1).to_csv(tmp_path / "a.csv")
    report, x = tagstream.evaluate(model, tmp_path / "a.csv"), numbers(frame(1))
    stream, forecasts = model.stream(), []
    for row in x:
        forecasts.append(stream.predict())
        stream.feed(row)
    errors = np.sqrt(np.nanmean((np.array(forecasts) - x) ** 2, axis=0))
    assert list(report["error"].values()) == pytest.approx(errors)
    assert report["log_likelihood"] == pytest.approx(stream.log_likelihood / len(x))
    past = numbers(frame(0))
    plain = np.nansum(norm.logpdf(x, np.nanmean(past, axis=0), np.nanstd(past, axis=0)))
    assert report["baseline"]["log_likelihood"] == pytest.approx(plain / len(x))
    assert report["gain"] > 1
    assert "forecasts better than one state" in str(report)
    with pytest.warns(UserWarning, match="trained on"):
        tagstream.evaluate(model, frame(0))


def test_symbols_can_be_evaluated():
    model = HMM([1, 0], [[0, 1], [1, 0]], Categorical(np.eye(2)))
    report = tagstream.evaluate(model, [0, 1, None, 1, 0, 1, 0])
    assert (report["accuracy"], report["baseline"]["accuracy"]) == (1, 0.5)


@pytest.mark.parametrize("kind", ["diag", "full"])
def test_the_information_criteria_are_hmmlearns(kind):
    x = PUMP.sample(200, 0)[0]
    twin = GaussianHMM(3, kind, n_iter=2, random_state=0).fit(x)
    model = HMM(twin.startprob_, twin.transmat_, Gaussian(twin.means_, twin._covars_))
    assert (model.aic(x), model.bic(x)) == pytest.approx((twin.aic(x), twin.bic(x)))


@pytest.mark.parametrize("options", [{}, {"max_lag": 1}, {"causal": True}])
def test_a_label_names_the_step_that_released_it(options):
    model = HMM([1, 0, 0], STICKY, Gaussian([0, 1, 2], [1, 1, 1]))
    x = model.sample(200, 0)[0]
    stream, labels = model.stream(**options), []
    for step, reading in enumerate(x):
        if step == 100:
            stream = pickle.loads(pickle.dumps(stream))
        given = stream.feed(reading)
        assert [label.extra["released"] for label in given] == [step] * len(given)
        labels += given
    assert stream.probabilities == pytest.approx(model.filter(x)[-1])
    assert labels + stream.close() == model.tag(x, **options)
    delays = [label.extra["released"] - label.start for label in labels]
    if options.get("causal"):
        assert [label.confidence for label in labels] == pytest.approx(model.filter(x).max(axis=1))
        assert delays == [0] * 200
    else:
        assert 0 < max(delays) <= options.get("max_lag", 16)


def test_causal_labels_keep_the_promises_of_every_model():
    model = HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], Gaussian([95, 105], [50, 50]))
    tagstream.conformance.check(model, causal=True)
