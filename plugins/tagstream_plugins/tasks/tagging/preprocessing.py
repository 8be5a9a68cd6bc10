"""From examples to arrays: the model's own tokenizer and features run over the raw text, and gold
spans are lined up with the steps by offset."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.compiled import fresh
from tagstream.pipeline.part import Part, Steps, Text
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.scheme import Scheme, roles
from tagstream_plugins.tokenizers.characters import SPACE, UNSPACED, kinds
from tagstream_plugins.tokenizers.text import CharacterTokenizer, WordTokenizer

AFFIXES = ("prefix1", "prefix3", "suffix1", "suffix2", "suffix3", "suffix4")
WORD_TEMPLATES = ("word", "gram1", *AFFIXES, "shape", "gap")
CHARACTER_TEMPLATES = ("gram1", "gram2", "gram3", "shape", "gap")
LETTER_TEMPLATES = tuple(f"letter{n}" for n in range(1, 17))


def with_spans(example: Example, text: str, spans: list[tuple[int, int, str]]) -> Example:
    return example._replace(text=text, spans=spans)


def steps_of(tokenizer: Part, text: str) -> Steps:
    return fresh(tokenizer).push(Text.of(text), True)


def sample_of(examples: Sequence[Example]) -> Sequence[Example]:
    return examples[:: len(examples) // 1000 + 1]


def is_unspaced(text: str) -> bool:
    """Whether much of it is in a script written without spaces."""
    found = kinds()[Text.of(text).codes]
    return bool((found == UNSPACED).sum() > 0.3 * (found < SPACE).sum())


def words_are_unspaced(examples: Iterable[Example]) -> bool:
    """False for a language, such as Vietnamese, whose words often hold spaces."""
    spaced = Counter(" " in e.text[start:end] for e in examples for start, end, _ in e.spans)
    return spaced[True] < 0.002 * spaced.total()


def has_long_words(examples: Sequence[Example]) -> bool:
    """Whether it is spelt in letters with no spaces, as Thai is. That takes more context."""
    sample = sample_of(examples)
    lengths = [end - start for example in sample for start, end, _ in example.spans]
    text = "".join(example.text for example in sample)
    return sum(lengths) > max(3 * len(lengths), len(text) / 2) and is_unspaced(text)


def usual_front(examples: Sequence[Example], unit: str, options: Any) -> tuple[Part, Part]:
    templates: tuple[str, ...]
    sample = sample_of(examples)
    if unit == "word" or (unit == "auto" and not is_unspaced("".join(e.text for e in sample))):
        tokenizer, templates = WordTokenizer.suiting(e.text for e in sample), WORD_TEMPLATES
    else:
        tokenizer, templates = CharacterTokenizer({"runs": True}), CHARACTER_TEMPLATES
        if has_long_words(sample):
            templates = (*templates[:3], "gram4", "gram5", *templates[3:])
        # The words here may be cut inside Latin runs.
        if not lines_up(tokenizer, examples):
            tokenizer = CharacterTokenizer()
    chosen = {"all": templates, "word": ("word",), "letters": LETTER_TEMPLATES}
    return tokenizer, OneHot.of(chosen[options.features])


def lines_up(tokenizer: Part, examples: Sequence[Example]) -> bool:
    """Whether this tokenizer's steps can make up nearly all the spans."""
    sample = sample_of(examples)
    found = [r for e in sample for r in roles(steps_of(tokenizer, e.text).spans, e.spans, False)]
    return found.count(None) <= 0.02 * len(found) and not any(cut_spans(tokenizer, examples))


def cut_spans(tokenizer: Part, examples: Iterable[Example]) -> Iterator[str]:
    """A complaint for each span that was given by offsets and begins or ends inside a token."""
    for example in examples:
        if example.by_offsets and example.spans:
            steps = steps_of(tokenizer, example.text).spans.tolist()
            inside = {at: (a, b) for a, b in steps for at in range(a + 1, b)}
            for start, end, _ in example.spans:
                if cut := inside.get(start) or inside.get(end):
                    token = example.text[cut[0] : cut[1]]
                    yield f"{example.where}: the span {start}-{end} cuts the token {token!r}"


def running_text(examples: Iterable[Example], seed: int) -> Iterator[Example]:
    """The examples joined a few at a time: a stream does not start afresh at each full stop."""
    chance, rest = random.Random(seed), iter(examples)
    while group := list(islice(rest, chance.choice((1, 1, 1, 2, 3, 5)))):
        text, spans = "", []
        for example in group:
            if text:
                usual = "" if is_unspaced(text[-20:]) and not text[-1].isalpha() else " "
                text += "\n" if text[-1].isalnum() or chance.random() < 0.2 else usual
            spans += [
                (start + len(text), end + len(text), tag) for start, end, tag in example.spans
            ]
            text += example.text
        yield with_spans(group[0], text, spans)


def learn(tokenizer: Part, features: Any, examples: Iterable[Example], **limits: int) -> Part:
    if not hasattr(features, "learn"):
        return features
    return features.learn((steps_of(tokenizer, e.text) for e in examples), **limits)


def find_scheme(tokenizer: Part, examples: Iterable[Example], whole: bool) -> Scheme:
    seen: Counter[Any] = Counter()
    for example in examples:
        seen.update(roles(steps_of(tokenizer, example.text).spans, example.spans, whole))
    tags = {role.tag for role in seen if role and role.tag is not None}
    if not tags:
        raise TagstreamError("No labelled span lines up with the tokens. Try --unit character.")
    # A word's tag that almost never covers two steps is not worth three more states.
    least = seen.total() / 20_000
    joined = {r.tag for r, count in seen.items() if r and not r.ends and count > least}
    return Scheme.of(tags, whole, joined if whole else tags)


def encode(
    tokenizer: Part, features: Part, scheme: Scheme, examples: Iterable[Example]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The feature rows and gold states of each sentence."""
    pairs = []
    for example in examples:
        steps = steps_of(tokenizer, example.text)
        rows = fresh(features).push(steps, steps)
        states = scheme.encode(roles(steps.spans, example.spans, scheme.whole))
        cuts = [0, *steps.ends.tolist(), len(rows)]
        pairs += [(rows[a:b], states[a:b]) for a, b in pairwise(cuts) if a < b]
    return pairs
