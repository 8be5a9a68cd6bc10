import itertools
import random
from collections import Counter

import numpy as np
import pytest
from nltk import lm
from nltk.util import everygrams

from tagstream import TagstreamError
from tagstream.ngram import Counts, NGram

CHINESE = ["我 爱 祖国", "我 爱 人民", "我 喜欢 机器 学习", "我 愿意 学习"]


def text(sentences, words, seed=0):
    rng = random.Random(seed)
    names, weights = [f"w{n}" for n in range(words)], [1 / (n + 1) for n in range(words)]
    return [rng.choices(names, weights, k=rng.randint(1, 8)) for _ in range(sentences)]


def marked_ngrams(sentences, order):
    return [list(everygrams(["<s>", *words, "</s>"], max_len=order)) for words in sentences]


def test_unsmoothed_probabilities_are_relative_frequencies():
    model = NGram.count(CHINESE, 2, smoothing=False)
    assert model.likeliest("我") == pytest.approx({"爱": 2 / 4, "喜欢": 1 / 4, "愿意": 1 / 4})
    assert model.likeliest("爱") == pytest.approx({"祖国": 1 / 2, "人民": 1 / 2})
    assert model.probability("我", "<s>") == model.probability("</s>", "学习") == 1
    assert model.probability("学习", "我") == 0


def test_counts_and_relative_frequencies_match_nltk():
    sentences = text(200, 12)
    peer = lm.MLE(3)
    peer.fit(marked_ngrams(sentences, 3), [*itertools.chain(*sentences), "<s>", "</s>"])
    counts, model = Counts(sentences, 3), NGram.count(sentences, 3, smoothing=False)
    for length in range(3):
        for *context, word in itertools.product(model.words[1:], repeat=length + 1):
            seen = peer.counts[context] if context else peer.counts.unigrams
            assert counts[[*context, word]] == seen[word]
            if context and seen.N():
                assert model.probability(word, context) == pytest.approx(peer.score(word, context))


def slow_kneser_ney(sentences, order):
    """Chen and Goodman's formulas, with dictionaries."""
    raw = Counter(itertools.chain(*marked_ngrams(sentences, order)))
    del raw[("<s>",)]
    before = Counter(gram[1:] for gram in raw)
    counts = {g: n if len(g) == order or g[0] == "<s>" else before[g] for g, n in raw.items()}
    size = sum(len(gram) == 1 for gram in counts) + 1

    def chance(word, context):
        lower = chance(word, context[1:]) if context else 1 / size
        row = {gram[-1]: n for gram, n in counts.items() if gram[:-1] == context}
        n = Counter(n for gram, n in counts.items() if len(gram) == len(context) + 1)
        cut = [0] + [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
        if not row:
            return lower
        own, spared = row.get(word, 0), sum(cut[min(times, 3)] for times in row.values())
        return (own - cut[min(own, 3)] + spared * lower) / sum(row.values())

    return chance


@pytest.mark.parametrize("order", [1, 2, 3])
def test_smoothing_is_modified_kneser_ney(order):
    sentences = text(600, 600)
    model, chance = NGram.count(sentences, order), slow_kneser_ney(sentences, order)
    for words in sentences[:5] + text(5, 700, seed=1):
        marked = ["<s>", *words, "</s>"]
        for at in range(1, len(marked)):
            context = tuple(marked[max(at - order + 1, 0) : at])
            expected = chance(marked[at], context)
            assert model.probability(marked[at], marked[:at]) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("smoothing", [True, False])
@pytest.mark.parametrize(("vocabulary", "limit"), [(None, None), (6, None), (None, 60), (6, 0)])
def test_every_distribution_sums_to_one(order, smoothing, vocabulary, limit):
    model = NGram.count(
        text(150, 14), order, smoothing=smoothing, vocabulary=vocabulary, limit=limit
    )
    assert len(model.words) == (vocabulary or 14) + 3
    if limit is not None and order > 1:
        assert sum(len(level.scores) for level in model.levels) == limit
    for context in itertools.product(model.words, repeat=2):
        assert model.distribution(context).sum() == pytest.approx(1, abs=1e-5)


def test_pruning_keeps_what_predicts():
    sentences = text(300, 30) + [["Hong", "Kong"]] * 20
    model = NGram.count(sentences, 3, limit=10)
    assert model.probability("Kong", "<s> Hong") > 0.8


def test_blank_sentences_and_written_markers_are_not_counted():
    counts = Counts(["", "<s> a b </s>", [], "<unk> a"], 2, vocabulary=["a"])
    assert [counts["<s>"], counts["</s>"], counts["<unk>"], counts["a <unk>"]] == [2, 2, 2, 1]
    with pytest.raises(TagstreamError, match="no words"):
        Counts([""], 2)


@pytest.mark.parametrize("name", list(NGram.count(CHINESE).arrays))
@pytest.mark.parametrize("harm", ["drop", "cut", "spoil"])
def test_damaged_arrays_are_refused(name, harm):
    arrays = dict(NGram.count(CHINESE).arrays)
    array = arrays.pop(name).copy()
    array[1] = np.nan if array.dtype == np.float32 else 200
    arrays |= {"drop": {}, "cut": {name: array[2:]}, "spoil": {name: array}}[harm]
    with pytest.raises(TagstreamError):
        NGram(None, arrays)
