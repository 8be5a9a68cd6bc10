import json
import math
import random

import numpy as np
import pytest

import tagstream
from tagstream import TagstreamError, conformance

CHINESE = "我 爱 祖国\n我 爱 人民\n我 喜欢 机器 学习\n我 愿意 学习\n"
SENTENCES = [line.split() for line in CHINESE.splitlines()]


def text(sentences, seed=0):
    rng = random.Random(seed)
    words = [a + b for a in "bcdfgh" for b in "aeiou"]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [rng.choices(words, weights, k=rng.randint(1, 9)) for _ in range(sentences)]


@pytest.fixture(scope="module")
def rnn():
    """Only a model that remembers the first word can tell the last."""
    data = [["cats", "do", "not", "bark"], ["dogs", "do", "not", "purr"]] * 20
    return tagstream.train("next-word", data, method="rnn", size=64)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n")]
)
def test_each_word_is_labelled_at_once(tmp_path, encoding, newline):
    (tmp_path / "text").write_text(CHINESE * 3, encoding, newline=newline)
    stream = tagstream.train("next-word", tmp_path, order=2, smoothing=False).stream()
    [first], [second] = stream.feed("我 "), stream.feed("爱 ")
    assert (first.text, first.tag, first.confidence) == ("我", "爱", pytest.approx(2 / 4))
    assert first.extra["next"] == pytest.approx({"爱": 2 / 4, "喜欢": 1 / 4, "愿意": 1 / 4})
    assert second.extra["next"] == pytest.approx({"祖国": 1 / 2, "人民": 1 / 2})
    assert [first.extra["probability"], second.extra["probability"]] == pytest.approx([1, 2 / 4])


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("options", [{}, {"smoothing": False}, {"vocabulary": 9, "limit": 80}])
def test_streams_agree_with_the_whole_distribution(order, options):
    model = tagstream.train("next-word", text(300), order=order, **options)
    ngram, sentences = model.parts[-1].ngram, [*text(20, seed=1), ["ba", "new", "be"]]
    labels = iter(model.tag("\n\n".join(map(" ".join, sentences)), top=7))
    for words in sentences:
        for at, word in enumerate(words):
            extra, before = next(labels).extra, ["<s>", *words[:at]]
            assert extra["probability"] == pytest.approx(ngram.probability(word, before), 1e-5)
            assert extra["known"] == (word in ngram.words)
            chances = ngram.distribution([*before, word])
            best = sorted(chances[2:][chances[2:] > 0], reverse=True)[:7]
            assert list(extra["next"].values()) == pytest.approx(best, 1e-5)
            assert [chances[ngram.words.index(w)] for w in extra["next"]] == pytest.approx(best)


def test_perplexity_counts_words_and_sentence_ends():
    model = tagstream.train("next-word", SENTENCES, order=2, smoothing=False)
    report = tagstream.evaluate(model, SENTENCES)
    assert report["perplexity"] == pytest.approx(4 ** (4 / 17))  # each sentence has a chance of 1/4
    assert (report["words"], report["accuracy_in_top"]) == (13, 1)
    assert report["accuracy"] == pytest.approx(14 / 17)
    report = tagstream.evaluate(model, [["我", "爱", "猫"]])
    assert (report["perplexity"], report["impossible"], report["unknown_words"]) == (None, 1, 1)
    json.dumps(report, allow_nan=False)


def test_unspaced_text_is_read_by_character():
    model = tagstream.train("next-word", [["我爱我的祖国和人民"], ["他爱他的祖国和家人"]])
    assert [(label.text, label.tag) for label in model.tag("祖国")] == [("祖", "国"), ("国", "和")]


def test_the_rnn_remembers_more_than_a_trigram(rnn):
    assert rnn.tag("cats do not")[-1].tag == "bark"
    assert rnn.tag("cats do\n\ndogs do not")[-1].tag == "purr"
    report = tagstream.evaluate(rnn, [["dogs", "do", "not", "purr"]])
    assert report["perplexity"] == pytest.approx(2 ** (1 / 5), abs=0.08)


def test_the_rnns_stream_agrees_with_its_network(rnn):
    predictor, words = rnn.parts[-1], ["dogs", "do", "yawn", "not"] * 20
    ids = predictor.words.encode(["<s>", *words])
    chances = np.exp(predictor.network.run(ids[:, None]))
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-4)
    for at, label in enumerate(rnn.tag(" ".join(words))):
        assert math.isclose(label.extra["probability"], chances[at, ids[at + 1]], rel_tol=1e-5)
        assert label.tag == predictor.words[2 + chances[at + 1, 2:].argmax()]


def test_saved_models_keep_the_promises(rnn, tmp_path):
    for model in (tagstream.train("next-word", SENTENCES), rnn):
        model.save(tmp_path / "model")
        assert tagstream.load(tmp_path / "model").tag(CHINESE) == model.tag(CHINESE)
        conformance.check(tmp_path / "model", [CHINESE + "\ncats do not"], top=2)


def test_a_network_must_fit_its_vocabulary(rnn):
    predictor, other = rnn.parts[-1], tagstream.train("next-word", text(9)).parts[-1]
    with pytest.raises(TagstreamError, match="vocabulary"):
        type(predictor)(predictor.config, predictor.arrays | {"words": other.arrays["words"]})


@pytest.mark.parametrize(
    ("data", "options", "complaint"),
    [
        ([[" "]], {}, "no text"),
        (["我 爱 祖国"], {}, "list of words"),
        ([7], {}, "neither a file"),
        (SENTENCES, {"order": 4}, "from 1 to 3"),
    ],
)
def test_bad_input_is_named(data, options, complaint):
    with pytest.raises(TagstreamError, match=complaint):
        tagstream.train("next-word", data, **options)
