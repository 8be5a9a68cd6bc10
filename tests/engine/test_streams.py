import pickle
import random
from itertools import count, islice

import numpy as np
import pytest

import tagstream
from tagstream import Stream, TagstreamError
from tagstream.pipeline.stages import Stages

TEXT = "Ask Maria Lopez, or Bob.\n\n我爱中国人民。5G用户 It's late\nnow"
TAGGERS = ["en-names", "en-pos", "zh-words", "zh-pos", "zh-names"]


@pytest.fixture(scope="module")
def model():
    return tagstream.load("en-pos")


def test_pending_is_what_closing_would_give_and_changes_nothing(model):
    stream, found = model.stream(), []
    for at, character in enumerate(TEXT, 1):
        found += stream.feed(character)
        assert found + stream.pending() == model.tag(TEXT[:at])
    assert found + stream.close() == model.tag(TEXT)


def test_flush_ends_the_sentence_and_offsets_go_on(model):
    stream = model.stream()
    assert [label.text for label in stream.feed("Birds sing") + stream.flush()] == ["Birds", "sing"]
    assert stream.settled == 10
    assert [(label.start, label.end) for label in stream.feed("Dogs") + stream.close()] == [
        (10, 14)
    ]
    assert stream.close() == stream.pending() == []


@pytest.mark.parametrize("name", TAGGERS)
@pytest.mark.parametrize("max_lag", [0, 1, 16])
def test_joined_steps_give_what_they_give_one_at_a_time(name, max_lag):
    model = tagstream.load(name).using(max_lag=max_lag)
    text = "".join(random.Random(0).choices([TEXT[i : i + 9] for i in range(len(TEXT))], k=5000))
    stages = Stream(Stages([part.start(model.options) for part in model.pipeline]), True)
    expected = stages.feed(text) + stages.close()
    assert model.tag(text) == expected
    assert all(label.text == text[label.start : label.end] for label in expected)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("options", [{}, {"steps": True}])
def test_tag_many_equals_tag_in_order(model, jobs, options):
    chance = random.Random(0)
    texts = [TEXT[chance.randrange(20) : chance.randrange(len(TEXT))] for _ in range(2000)]
    texts[7:9] = TEXT * 1000, "ends in a return\r"
    expected = [model.tag(text, **options) for text in texts]
    assert list(model.tag_many(texts, jobs=jobs, **options)) == expected


@pytest.mark.parametrize("count", [1, 3, 9])
def test_long_inputs_that_start_out_of_turn_come_back_in_order(count):
    trend, random = tagstream.load("trend").using(warm_up=0), np.random.default_rng(count)
    series = [*(random.uniform(1, 2, random.integers(1, 99)) for _ in range(count)), 2.5]
    assert list(trend.tag_many(series, jobs=2)) == list(map(trend.tag, series))


def test_options_that_fail_to_compile_fail_every_time():
    model = tagstream.load("en-digits")
    for _ in range(2):
        with pytest.raises(TagstreamError, match="你好"):
            model.stream(phrases=["你好"])


@pytest.mark.parametrize("jobs", [1, 2])
def test_tag_many_gives_all_that_comes_before_a_bad_input(model, jobs):
    results = model.tag_many(["a", "b", 7, "c"], jobs)
    assert list(islice(results, 2)) == [model.tag("a"), model.tag("b")]
    with pytest.raises(TagstreamError, match="not int"):
        next(results)


def test_tag_many_is_lazy(model):
    results = model.tag_many(f"word {n}" for n in count())
    assert [labels[1].text for labels in islice(results, 3)] == ["0", "1", "2"]


def test_labels_read_as_objects_or_as_arrays(model):
    labels = model.tag("Birds sing.")
    assert (labels.starts.tolist(), labels.ends.tolist()) == ([0, 6, 10], [5, 10, 11])
    assert (len(labels), labels[-1].text, len(set(labels))) == (3, ".", 3)
    assert pickle.loads(pickle.dumps(labels)) == labels


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model: tagstream.load("en-name"), "Did you mean 'en-names'"),
        (lambda model: tagstream.load("missing.model"), "No such file"),
        (lambda model: model.stream(maxlag=3), "Did you mean 'max_lag'"),
        (lambda model: model.stream(max_lag=-1), "from 0 to"),
        (lambda model: model.stream(max_lag="soon"), "'max_lag' is wrong"),
        (lambda model: model.tag(b"bytes"), "reads text"),
        (lambda model: model.tag_many("one text"), "for one, use tag"),
        (lambda model: [(s := model.stream()).close(), s.feed("more")], "closed"),
    ],
)
def test_mistakes_get_one_clear_line(model, mistake, message):
    with pytest.raises(TagstreamError, match=message) as caught:
        mistake(model)
    assert "\n" not in str(caught.value)
