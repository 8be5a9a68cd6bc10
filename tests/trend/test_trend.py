import json
import math
import pickle
import runpy
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import tagstream
from benchmarks.trend import simulate
from tagstream import TagstreamError
from tagstream.hmm import HMM, Gaussian
from tagstream_plugins.tasks.trend import refitting, regimes
from tagstream_plugins.tokenizers.prices import Ticks

COMMAND = [sys.executable, "-c", "import sys, tagstream.cli; sys.exit(tagstream.cli.main())"]


def walk(seed, ticks):
    return 100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, ticks).cumsum())


@pytest.fixture(scope="module")
def trend():
    return tagstream.load("trend")


@pytest.fixture(scope="module", params=["online", "hmm", "rnn"])
def model(request, trend):
    if request.param == "online":
        return trend
    options = {"predict_size": True, "epochs": 8} if request.param == "rnn" else {}
    return tagstream.train("trend", simulate("two regimes", 99)[0], method=request.param, **options)


def test_each_call_comes_from_its_own_tick_however_the_input_is_cut(model):
    prices = simulate("two regimes", 0, 700)[0].round(1)
    stream, singly = model.stream(), []
    for tick, price in enumerate(prices):
        labels = stream.feed(price)
        assert [(label.start, label.end) for label in labels] == [(tick, tick + 1)] or tick < 100
        assert stream.pending() == []
        singly += labels
    assert stream.close() == []
    assert singly == model.tag(prices)
    stream = model.stream()
    assert singly == [x for piece in np.array_split(prices, 17) for x in stream.feed(piece)]
    assert all(float(label.text) == prices[label.start] for label in singly)
    assert all(0.5 <= label.confidence <= 1 for label in singly)


@pytest.mark.filterwarnings("ignore:No calls yet")
def test_keeps_the_promises_of_every_model(model):
    tagstream.conformance.check(model)


def test_changing_the_future_changes_no_call(model):
    one = walk(0, 600)
    other = np.r_[one[:201], 50 * walk(1, 399)]
    calls, others = ([x for x in model.tag(prices) if x.start <= 200] for prices in (one, other))
    assert calls == others
    assert calls[-1].start == 200


def test_nears_the_true_filter_and_survives_saving(model, tmp_path):
    prices, chances = simulate("two regimes", 1)
    model.save(tmp_path / "trend.model")
    report = tagstream.evaluate(tmp_path / "trend.model", prices)
    assert report == tagstream.evaluate(model, prices)
    assert report["accuracy"] > ((chances[:-1] >= 0.5) == (np.diff(prices) > 0)).mean() - 0.02
    assert report["edge"]
    assert report["calibration_error"] < 0.05
    assert "An edge" in str(report)
    assert report.get("size_error", 0) < 0.95 * report.get("no_change_size_error", 1)
    assert ("size_error" in report) == (model.parts[2].name == "rnn")


@pytest.mark.parametrize("states", [2, 3, 4])
def test_the_compiled_refit_is_the_librarys_em(states):
    rows = 100 * np.diff(np.log(simulate("three regimes", 0, 600)[0]))[:, None]
    table = refitting.guess(states)
    emissions = Gaussian(table[regimes.MEAN], table[regimes.VARIANCE])
    expected = HMM(np.full(states, 1 / states), table[regimes.TRANSITIONS :], emissions).refine(
        rows, refitting.ITERATIONS, tolerance=refitting.TOLERANCE, variance_floor=0.3
    )
    likelihood, steps = refitting.fit(table, rows, 0.3 * rows.var())
    assert (likelihood, steps) == (pytest.approx(expected.history[-1]), len(expected.history))
    np.testing.assert_allclose(table[regimes.TRANSITIONS :], expected.transitions, atol=1e-9)
    np.testing.assert_allclose(table[regimes.MEAN], expected.emissions.means[:, 0])
    np.testing.assert_allclose(table[regimes.VARIANCE], expected.emissions.variances[:, 0])


def test_finds_edges_where_they_are_and_not_in_random_walks(trend):
    def edges(market):
        series = [simulate(market, seed, 2500)[0] for seed in range(100, 120)]
        return sum(each["edge"] for each in tagstream.evaluate(trend, series)["series"])

    assert edges("two regimes") >= 18
    assert edges("random walk") <= 2


def test_a_random_walk_is_called_no_better_than_a_coin(trend):
    report = tagstream.evaluate(trend, walk(0, 5000))
    assert report["accuracy"] == pytest.approx(0.5, abs=0.02)
    assert all(words in str(report) for words in ("always up", "repeat last move", "No edge"))


def test_the_report_matches_a_plain_count(trend):
    prices = simulate("two regimes", 2, 600)[0].round()
    calls = {label.start: label for label in trend.tag(prices)}
    rows, ups, moves, last = [], 0, 0, True
    for tick in np.flatnonzero(np.diff(prices)):
        rose = prices[tick + 1] > prices[tick]
        if call := calls.get(tick):
            right = (call.tag == "up") == rose
            loss = -math.log(call.confidence if right else 1 - call.confidence)
            rows.append((right, loss, rose, last == rose, (2 * ups >= moves) == rose))
        ups, moves, last = ups + rose, moves + 1, rose
    right, loss, *rivals = np.array(rows).T
    report = tagstream.evaluate(trend, prices)
    assert (report["calls"], report["unchanged"]) == (len(rows), 499 - len(rows))
    assert (report["accuracy"], report["log_loss"]) == pytest.approx((right.mean(), loss.mean()))
    assert [row["accuracy"] for row in report["baselines"].values()] == [r.mean() for r in rivals]
    wilson = binomtest(int(right.sum()), len(rows)).proportion_ci(method="wilson")
    assert report["interval"] == pytest.approx(list(wilson), abs=1e-4)
    tests = [binomtest((right > r).sum(), (right != r).sum(), 0.5, "greater") for r in rivals]
    assert report["p_value"] == pytest.approx(max(test.pvalue for test in tests))


@pytest.mark.parametrize("seed", range(3))
def test_up_names_the_rising_regime(trend, seed):
    moves = np.repeat([0.01, -0.01], 200) + np.random.default_rng(0).normal(0, 0.003, 400)
    prices = 50 * np.exp(moves.cumsum())
    fitted, again = (tagstream.train("trend", prices, seed=seed) for _ in range(2))
    assert fitted.tag(prices) == again.tag(prices)
    calls = {label.start: (label.tag, label.extra["regime"]) for label in fitted.tag(prices)}
    assert (calls[150], calls[350]) == (("up", "up"), ("down", "down"))
    calls = {label.start: (label.tag, label.extra["regime"]) for label in trend.tag(prices)}
    assert (calls[150], calls[350]) == (("up", "up"), ("down", "down"))
    with pytest.warns(UserWarning, match="trained on"):
        tagstream.evaluate(fitted, prices)


def test_bad_ticks_are_skipped_and_not_counted(trend):
    ticks = Ticks([50.1, None, 0, np.nan, -1, np.inf, 50.4], list("abcdefg"))
    labels = trend.tag(ticks, warm_up=0)
    assert [(x.text, x.start, x.extra["time"]) for x in labels] == [
        ("50.1", 0, "a"),
        ("50.4", 1, "g"),
    ]


@pytest.mark.parametrize(
    "prices",
    [
        np.full(400, 7.0),
        1.01 ** np.arange(400),
        np.tile([1.0, 2.0], 200),
        np.tile([1e-300, 1e300, 5], 150),
        np.r_[walk(0, 200), 1e9, walk(1, 200)],
    ],
)
def test_odd_series_give_no_nan(model, prices):
    labels = model.tag(prices)
    assert len(labels) >= len(prices) - 100
    assert all(0.5 <= label.confidence <= 1 for label in labels)


def test_memory_is_flat(trend):
    stream, sizes = trend.stream(window=200, refit_every=1000), []
    stream.feed(walk(0, 8000))
    tracemalloc.start()
    for seed in range(5):
        stream.feed(walk(seed, 4000))
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[1] < 20_000


def test_too_short_a_series_is_explained(trend):
    with pytest.warns(UserWarning, match="43 ticks do not complete the warm-up of 100"):
        assert trend.tag(walk(0, 43)) == []
    with pytest.raises(TagstreamError, match="shorter --warm-up"):
        tagstream.evaluate(trend, walk(0, 43))
    with pytest.raises(TagstreamError, match="needs 40 changes"):
        tagstream.train("trend", [5.0] * 100)


def test_standard_input_is_answered_line_by_line_after_a_silent_history(trend, tmp_path):
    prices = walk(0, 153).tolist()
    (tmp_path / "past.csv").write_text("\n".join(map(str, prices[:150])))
    command = [*COMMAND, "tag", "trend", "--history", tmp_path / "past.csv"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        for expected in trend.tag(prices)[-3:]:
            print("null", prices[expected.start], sep="\n", file=process.stdin, flush=True)
            call = json.loads(process.stdout.readline())
            assert (call["start"], call["tag"]) == (expected.start, expected.tag)
            assert call["confidence"] == pytest.approx(expected.confidence, abs=1e-4)
        rest, notes = process.communicate()
    assert (rest, process.returncode) == ("", 0)
    assert "line 3 skipped" in notes


def test_plot(trend, tmp_path):
    report = tagstream.evaluate(trend, [simulate("two regimes", 0, 400)[0]])
    report.plot(tmp_path / "walk.svg")
    drawn = (tmp_path / "walk.svg").read_text()
    assert all(words in drawn for words in ("up regime", "down regime", "price", "P(up)"))
    with pytest.raises(TagstreamError, match="Unknown picture format 'doc'"):
        report.plot(tmp_path / "walk.doc")


def test_the_live_feed_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/live_prices.py"))["main"](0)
    right, scored = capsys.readouterr().out.split()[-1].split("/")
    assert int(right) > 0.55 * int(scored)


def test_a_pickled_stream_goes_on_where_it_was(model):
    prices, stream = walk(0, 600), model.stream(window=100)
    first = stream.feed(prices[:300])
    assert first + pickle.loads(pickle.dumps(stream)).feed(prices[300:]) == model.tag(
        prices, window=100
    )
