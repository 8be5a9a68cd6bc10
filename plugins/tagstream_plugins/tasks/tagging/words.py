"""The `words` method: words are the states, A is a word bigram, and B is P(tag | word)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tagstream.decode import WordGraph
from tagstream.ngram import MARKERS, UNKNOWN, NGram, Vocabulary
from tagstream.pipeline.compiled import fresh
from tagstream.pipeline.part import Part
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging import preprocessing
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.labeller import MAX_SPAN, SpanLabeller
from tagstream_plugins.tasks.tagging.scheme import Scheme, roles
from tagstream_plugins.tasks.tagging.word_states import WordStates, units_of

#: A word as it was seen: its text, its tag (None outside every span), and its units.
Sighting = tuple[str, str | None, tuple[int, ...]]
MOST_TOKENS = 50_000  # different tokens or characters; rarer ones are unknown
EXTRA_SIGHTINGS = 0.5
# Reading a step as "<unk>" costs 4 nats more, so that it does not beat a word seen once.
SEARCH = {"topology": "exact", "unknown": -4.0, "beam": 16.0, "max_active": 64}


def fit(
    task: Any, train: Sequence[Example], dev: list[Example], options: Any, start: None
) -> list[Part]:
    tokenizer, _ = task.front(train, options)
    if options.smoothing:
        train = list(preprocessing.running_text(train, options.seed))
    features = preprocessing.learn(tokenizer, OneHot.of(["word"]), train, limit=MOST_TOKENS)
    tags = preprocessing.find_scheme(tokenizer, train, task.whole).tags
    scheme = Scheme.of(tags, task.whole, tags)
    sentences = [list(_words(tokenizer, features, example, task.whole)) for example in train]
    texts = [[text for text, _, _ in words] for words in sentences]
    bigram = NGram.count(texts, 2, smoothing=options.smoothing)

    seen = Counter(sighting for words in sentences for sighting in words)
    spellings: dict[str, set[tuple[int, ...]]] = {}
    for text, _, units in seen:
        if min(units) >= 0 and len(units) <= MAX_SPAN:  # any word may come after a space, or not
            first, *rest = units
            spellings.setdefault(text, set()).update([(first & ~1, *rest), (first | 1, *rest)])
    assert features.gives
    spelt = {
        text: sorted(spellings[text]) for text in bigram.words[len(MARKERS) :] if text in spellings
    }
    graph = WordGraph.of(spelt, bigram, units=2 * features.gives, **SEARCH)
    config = WordStates.Config(graph.config, scheme, EXTRA_SIGHTINGS * options.smoothing)
    tagged = _count_tags(seen, bigram.words, scheme.tags)
    decoder = WordStates(config, graph.arrays | {"tagged": tagged})
    return [tokenizer, features, decoder, SpanLabeller.of(scheme, task.name == "segment")]


def _words(tokenizer: Part, features: Part, example: Example, whole: bool) -> Iterator[Sighting]:
    """Each span is a word, and so is each step outside them."""
    steps = preprocessing.steps_of(tokenizer, example.text)
    units = units_of(fresh(features).push(steps, steps), steps.spans).tolist()
    spans, first = steps.spans.tolist(), 0
    for last, role in enumerate(roles(steps.spans, example.spans, whole)):
        first = last if role and role.begins else first
        if role and role.ends:
            text = example.text[spans[first][0] : spans[last][1]]
            yield text, role.tag, tuple(units[first : last + 1])


def _count_tags(seen: Counter[Sighting], words: Vocabulary, tags: list[str]) -> np.ndarray:
    columns = {tag: column for column, tag in enumerate([*tags, None])}
    counts = np.zeros((len(words), len(columns)), np.int32)
    for (text, tag, _), times in seen.items():
        counts[words.ids[text], columns[tag]] += times
    # An unknown word is one step long, so only rare words of one step are a guide to its tag.
    totals = counts.sum(axis=1)
    short = np.unique([words.ids[text] for text, _, units in seen if len(units) == 1]).astype(int)
    short = short if len(short) else np.flatnonzero(totals)
    counts[UNKNOWN] = counts[short[totals[short] == totals[short].min()]].sum(axis=0)
    return counts
