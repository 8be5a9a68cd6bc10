import json
import random

import numpy as np
import pytest

import tagstream
from tagstream import Label, TagstreamError
from tagstream.pipeline.part import Part, State
from tagstream.reports.calibration import calibration_error
from tagstream_plugins.tokenizers.text import WordTokenizer


class Capitals(Part):
    """Tags capitalised words PERSON and numbers NUMBER, two steps late."""

    name = "capitals"
    tags = ("PERSON", "NUMBER")

    def start(self, options):
        return Waiting()


class Waiting(State):
    def __init__(self):
        self.held = []

    def push(self, _, steps):
        self.held += [(steps.data.between(a, b), a, b) for a, b in steps.spans.tolist()]
        ready = len(self.held) if len(steps.ends) else max(len(self.held) - 2, 0)
        words, self.held = self.held[:ready], self.held[ready:]
        return [
            Label(word, "NUMBER" if word.isdigit() else "PERSON", a, b, 0.9, word.isdigit())
            for word, a, b in words
            if not word.islower()
        ]


MODEL = tagstream.Model("names", [WordTokenizer(), Capitals()])
DATA = [
    "Ann/B-PER met/O Bob/B-PER Ray/I-PER in/O Rome/B-LOC",
    "Agent/O 99/B-PER saw/O cy/B-PER and/O 3/B-NUMBER cats/O go/O",
]
EXAMPLES = [[tuple(item.split("/")) for item in line.split()] for line in DATA]


def test_figures_worked_out_by_hand():
    report = tagstream.evaluate(MODEL, EXAMPLES)
    person, number = report["tags"]["PERSON"], report["tags"]["NUMBER"]
    assert (person["right"], person["spurious"], person["missed"]) == (1, 4, 3)
    assert (number["precision"], number["recall"]) == (1 / 2, 1)
    assert (report["precision"], report["recall"], report["f1"]) == (2 / 7, 2 / 5, 1 / 3)
    assert report["delay"] == 2
    assert report["forced"] == 2 / 7
    assert report["calibration_error"] == pytest.approx(0.9 - 2 / 7)
    assert json.loads(json.dumps(report))["left_out"] == ["LOC"]
    assert "no such tags: LOC" in str(report)


def test_nothing_to_find_and_nothing_found(tmp_path):
    report = tagstream.evaluate(MODEL, [("all quiet", [])])
    assert (report["spurious"], report["missed"], report["delay"]) == (0, 0, 0)
    report.plot(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_unknown_parts_of_speech_count_as_missed():
    model = tagstream.train("pos", [[("dogs", "N"), ("bark", "V")]], method="hmm")
    report = tagstream.evaluate(model, [[("dogs", "N"), ("bark", "NEW")]], steps=True)
    assert (report["f1"], report["tags"]["NEW"]["missed"], report["left_out"]) == (0.5, 1, [])


def test_waiting_longer_is_more_accurate():
    """The first word's tag is told only by the second."""
    data = random.Random(0).choices([[("x", "A"), ("a", "C")], [("x", "B"), ("b", "D")]], k=40)
    report = tagstream.evaluate(tagstream.train("pos", data, method="hmm"), data)
    [(_, at_once, hasty), (_, later, patient)] = report.against_delay([0, 4])
    assert at_once < later
    assert hasty < patient == 1


def test_the_plot_keeps_tags_as_text(tmp_path):
    data = [[("a", r"$\no$"), ("b", "PRP$")]]
    report = tagstream.evaluate(tagstream.train("pos", data, method="hmm"), data)
    report.plot(tmp_path / "plot.svg")
    assert r"$\no$" in (tmp_path / "plot.svg").read_text()
    with pytest.raises(TagstreamError, match="picture format"):
        report.plot(tmp_path / "plot.doc")


def test_calibration_error():
    assert calibration_error([], []) == 0
    assert calibration_error([1.0, 1.0, 0.25, 0.25], [1, 0, 1, 0]) == pytest.approx(0.375)
    chance = np.random.default_rng(0)
    stated = chance.random(50_000)
    assert calibration_error(stated, chance.random(50_000) < stated) < 0.01
