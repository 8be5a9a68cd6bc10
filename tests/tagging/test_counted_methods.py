import itertools
import math
import random
import subprocess
import sys
from typing import ClassVar

import numpy as np
import pytest
from nltk.tag.hmm import HiddenMarkovModelTrainer

import tagstream
from tagstream import TagstreamError, conformance
from tagstream_plugins.tasks.tagging.tables import HmmTables, WordTables
from tagstream_plugins.tasks.tagging.tasks import PartsOfSpeech
from tagstream_plugins.tokenizers.text import WordTokenizer


def tagged(*lines):
    return [[tuple(item.split("/")) for item in line.split()] for line in lines]


CHINESE = tagged(
    "我/N 爱/V 祖国/N", "我/N 爱/V 人民/N", "母亲/N 爱/V 和平/N", "爱/N 是/V 伟大的/Adj"
)
ENGLISH = tagged(
    "the/D can/N rusted/V",
    "we/P can/M walk/V",
    "the/D walk/N ended/V",
    "we/P saw/V Oslo/X",
    "we/P like/V Lima/X",
    "we/P like/V dogs/N",
    "we/P saw/V cats/N",
    "the/D dog/N barked/V",
)
NAMES = tagged(
    "I/O met/O Ada/B-PER Byron/I-PER today/O",
    "Ada/B-PER Byron/I-PER left/O",
    "I/O saw/O Tom/B-PER yesterday/O",
    "we/O left/O early/O",
)


def pairs(model, text, **options):
    return [(label.text, label.tag) for label in model.tag(text, **options)]


def test_unsmoothed_word_tables_are_relative_frequencies():
    tables = WordTables(tagstream.train("pos", CHINESE, method="words", smoothing=False))
    assert tables.tags("爱") == pytest.approx({"V": 3 / 4, "N": 1 / 4})
    assert tables.tags("我") == {"N": 1}
    assert tables.bigram.likeliest("<s>") == pytest.approx({"我": 0.5, "母亲": 0.25, "爱": 0.25})


@pytest.mark.parametrize("smoothing", [True, False])
@pytest.mark.parametrize("method", ["hmm", "words"])
def test_words_are_found_and_tagged_with_or_without_spaces(method, smoothing):
    model = tagstream.train("pos", CHINESE, method=method, smoothing=smoothing)
    expected = [("母亲", "N"), ("爱", "V"), ("人民", "N")]
    assert pairs(model, "母亲爱人民") == pairs(model, "母亲 爱 人民") == expected
    for strange in ["人民爱猫和我", "祖", "猫"]:  # no path has any probability, unless smoothed
        assert "".join(text for text, _ in pairs(model, strange)) == strange


def test_given_words_get_their_commonest_tag_but_the_hmm_reads_context():
    data = [*ENGLISH, ENGLISH[1]]
    words, hmm = (tagstream.train("pos", data, method=method) for method in ("words", "hmm"))
    assert pairs(words, "the can rusted")[1] == pairs(words, "we can walk")[1] == ("can", "M")
    assert pairs(hmm, "the can rusted") == ENGLISH[0]
    assert pairs(hmm, "we can walk") == ENGLISH[1]


def test_segmentation_is_the_likeliest_word_sequence():
    rng = random.Random(0)
    lexicon = [*"甲乙丙丁", "甲乙", "乙丙", "丙丁", "丁甲", "甲乙丙", "丙丁甲"]
    data = [rng.choices(lexicon, k=rng.randint(1, 6)) for _ in range(100)]
    model = tagstream.train("segment", data, method="words")
    bigram = WordTables(model).bigram

    def chance(words):
        marked = itertools.pairwise(["<s>", *words, "</s>"])
        return math.prod(bigram.probability(word, [before]) for before, word in marked)

    def cuts(text):
        rests = ((word, text[len(word) :]) for word in lexicon if text.startswith(word))
        return [[word, *more] for word, rest in rests for more in cuts(rest)] if text else [[]]

    for _ in range(40):
        text = "".join(rng.choices(lexicon, k=4))
        found = [label.text for label in model.tag(text)]
        assert chance(found) == pytest.approx(max(map(chance, cuts(text))), rel=1e-4, abs=0)


@pytest.mark.filterwarnings("ignore:overflow")  # in NLTK's logarithm of 0
def test_an_unsmoothed_hmm_is_nltks():
    rng = random.Random(0)
    words = {"A": "ab ac ad", "B": "ab ae af", "C": "ac af ag ah"}
    data = [
        [(rng.choice(words[tag].split()), tag) for tag in rng.choices("AABC", k=rng.randint(1, 9))]
        for _ in range(150)
    ]
    model = tagstream.train("pos", data, method="hmm", smoothing=False)
    tables, peer = HmmTables(model), HiddenMarkovModelTrainer().train_supervised(data)
    for tag in words:
        assert tables.start[tag] == pytest.approx(peer._priors.prob(tag))
        assert tables.transitions[tag] == pytest.approx(
            {after: peer._transitions[tag].prob(after) for after in words}
        )
        assert tables.emissions("af").get(tag, 0) == pytest.approx(peer._outputs[tag].prob("af"))
    for sentence in data[:30]:
        given = [word for word, _ in sentence]
        assert pairs(model, " ".join(given)) == peer.tag(given)


def test_smoothed_hmm_tables_sum_to_one():
    tables = HmmTables(tagstream.train("pos", ENGLISH, method="hmm"))
    words = {word for sentence in ENGLISH for word, _ in sentence} | {"unseen"}
    assert sum(tables.start.values()) == pytest.approx(1)
    for state in tables.states:
        assert sum(tables.transitions[state].values()) == pytest.approx(1)
        assert sum(tables.emissions(word)[state] for word in words) == pytest.approx(1)


def test_unseen_words_are_tagged_by_their_suffix_and_shape():
    rng = random.Random(0)
    forms = {"V": "{}ing".format, "R": "{}ly".format, "X": str.title}
    data = [
        [
            (forms[tag]("".join(rng.choices("bcdfmoau", k=5))), tag)
            for tag in rng.choices("VRX", k=5)
        ]
        for _ in range(60)
    ]
    model = tagstream.train("pos", data, method="hmm")
    assert [tag for _, tag in pairs(model, "zorping Zorp zorply")] == ["V", "X", "R"]


@pytest.mark.parametrize("method", ["hmm", "words"])
def test_names_and_their_marks(method):
    model = tagstream.train("names", NAMES, method=method)
    assert pairs(model, "we met Ada Byron early") == [("Ada Byron", "PERSON")]
    assert [tag for _, tag in pairs(model, "we met Ada Byron early", steps=True)] == list("00110")


@pytest.mark.parametrize("method", ["hmm", "words"])
def test_marks_and_a_dictionary(method):
    model = tagstream.train("segment", [["我", "爱", "中国", "人民"]] * 3, method=method)
    for dictionary, marks in [(None, "110101"), (["中国人民"], "110001"), (["爱中"], "101101")]:
        found = pairs(model, "我爱中国人民", steps=True, dictionary=dictionary)
        assert "".join(mark for _, mark in found) == marks
    assert [text for text, _ in pairs(model, "中 国人民")] == ["中", "国", "人民"]
    conformance.check(model, ["我爱中国人民。我爱中国"], dictionary=["中国人民"])


@pytest.mark.parametrize("method", ["hmm", "words"])
@pytest.mark.parametrize(("task", "data"), [("pos", CHINESE), ("names", NAMES)])
def test_saved_models_keep_the_promises(task, data, method, tmp_path):
    model = tagstream.train(task, data, method=method)
    model.save(tmp_path / "model")
    text = "我爱祖国，母亲爱和平。I met Ada Byron"
    assert tagstream.load(tmp_path / "model").tag(text) == model.tag(text)
    conformance.check(tmp_path / "model", [text])


class Lengths(tagstream.Part):
    """Another party's features: the same ids in both columns, and no dictionary to learn."""

    name: ClassVar[str] = "lengths"
    gives = 8

    def start(self, options):
        return self

    def push(self, _, steps):
        lengths = np.diff(steps.spans).clip(max=7).astype(np.int32)
        return np.hstack([lengths % 2, lengths])


def test_the_hmm_takes_any_features_that_give_ids():
    class ByLength(PartsOfSpeech):
        def front(self, examples, options):
            return WordTokenizer(), Lengths()

    rng = random.Random(0)
    data = [[("x" * n, f"L{n // 3}") for n in rng.choices(range(1, 7), k=6)] for _ in range(50)]
    model = tagstream.train(ByLength(), data, method="hmm")
    assert [tag for _, tag in pairs(model, "abcdef ab abcd")] == ["L2", "L0", "L1"]


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        ("hmm", "counts", 10**6),
        ("hmm", "counts", -1),
        ("hmm", "extra", np.nan),
        ("hmm", "weights", np.inf),
        ("words", "tagged", -1),
        ("words", "units", 10**6),
    ],
)
def test_damaged_arrays_are_refused(method, name, value):
    part = tagstream.train("pos", ENGLISH, method=method).parts[2]
    spoilt = part.arrays[name].copy()
    spoilt[0] = value
    with pytest.raises(TagstreamError, match="not valid"):
        type(part)(part.config, part.arrays | {name: spoilt})


def test_tables_name_the_method_they_need():
    with pytest.raises(TagstreamError, match="hmm method"):
        HmmTables(tagstream.train("pos", ENGLISH, method="words"))
    with pytest.raises(TagstreamError, match="words method"):
        WordTables(tagstream.train("pos", ENGLISH, method="hmm"))


def test_counting_needs_no_pytorch():
    program = f"""
import sys, tagstream
for method in ("hmm", "words"):
    assert tagstream.train("pos", {ENGLISH!r}, method=method).tag("we")[0].tag == "P"
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
