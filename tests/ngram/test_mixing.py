import itertools

import numpy as np
import pytest

from tagstream.ngram import NGram, mix


def random_model(rng, letters, order):
    text = [rng.choice(list(letters), rng.integers(1, 6)).tolist() for _ in range(8)]
    return NGram.count(text, order), [["<s>", *words, "</s>"] for words in text]


@pytest.mark.parametrize("orders", [(2, 2), (3, 3), (3, 2), (1, 3)])
def test_a_mixture_is_the_weighted_mean_wherever_a_model_lists_the_words(orders):
    rng = np.random.default_rng(orders)
    (one, text), (two, more) = (
        random_model(rng, "abcd", orders[0]),
        random_model(rng, "cde", orders[1]),
    )
    mixed, n = mix([one, two], [0.25, 0.75]), max(orders)

    def chance(model, word, context):
        while any(before not in model.words for before in context):
            context = context[1:]
        return model.probability(word, context) if word in model.words else 0

    for words in text if orders[0] == n else more:
        for at in range(1, len(words)):
            word, context = words[at], words[:at][1 - n :]
            expected = 0.25 * chance(one, word, context) + 0.75 * chance(two, word, context)
            assert mixed.probability(word, context) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("limits", [(), (9, 4), (0, 0)])
def test_a_mixture_sums_to_one_however_it_is_pruned(limits):
    rng = np.random.default_rng(0)
    mixed = mix([random_model(rng, x, 3)[0] for x in ("abcd", "cde")], [0.4, 0.6], limits)
    if limits:
        assert tuple(len(level.scores) for level in mixed.levels) == limits
    for context in itertools.product(["<s>", *"abcde"], repeat=2):
        assert mixed.distribution(context).sum() == pytest.approx(1, abs=1e-4)
