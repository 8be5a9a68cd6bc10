"""What a text model's recipe states, and the edits that multiply its examples."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tagstream.pipeline.part import Part
from tagstream.rnn import Layer
from tagstream.training.loop import Schedule
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.preprocessing import with_spans
from tagstream_plugins.tasks.tagging.tasks import Tagger

USUAL = Schedule(batch=16384, rate=6e-3, decay=0.05)


@dataclass
class Recipe:
    task: Tagger
    tokenizer: Part
    #: (gold and model-labelled examples) -> features with no dictionary yet.
    features: Callable[[list[Example]], Part]
    rows: int  # of the look-up table, which is most of the file
    layers: list[Layer]
    teacher: str
    #: The teacher learns these in turn, each (examples, epochs), then labels `raw`.
    courses: list[tuple[list[Example], int]]
    raw: list[str]
    gold: list[Example]
    dev: list[Example]
    #: (gold and model-labelled examples, chance) -> one varied copy for the student.
    vary: Callable[[list[Example], random.Random], Iterable[Example]]
    credits: list[str]
    schedule: Schedule
    #: (model-labelled examples, chance) -> a short last course, learnt slowly.
    finish: Callable[[list[Example], random.Random], Iterable[Example]] | None = None
    copies: int = 4
    #: The share of uncommon words whose own rows are hidden, so that they pass for new words.
    strangers: float = 0.0


def people_only(examples: Iterable[Example], tags: Iterable[str] = ()) -> list[Example]:
    wanted = {"PERSON", *tags}
    return [
        with_spans(e, e.text, [(a, b, "PERSON") for a, b, tag in e.spans if tag in wanted])
        for e in examples
    ]


def joined(tagged: list[tuple[str, str]], between: str) -> Example:
    spans, at = [], 0
    for word, tag in tagged:
        spans.append((at, at + len(word), tag))
        at += len(word) + len(between)
    return Example(between.join(word for word, _ in tagged), spans)


def swap(example: Example, replace: Callable[[str, str], str]) -> Example:
    """Replace each span's text with `replace(text, tag)`."""
    text, spans, at = "", [], 0
    for start, end, tag in example.spans:
        text += example.text[at:start]
        new = replace(example.text[start:end], tag)
        spans.append((len(text), len(text) + len(new), tag))
        text, at = text + new, end
    return with_spans(example, text + example.text[at:], spans)


def replace_at(
    example: Example,
    start: int,
    end: int,
    new: str,
    tag: str = "",
    before: str = "",
    after: str = "",
) -> Example:
    """Replace some text that is in no span. With a `tag`, `new` becomes one."""
    text, at = example.text[:start] + before + new + after + example.text[end:], start + len(before)
    shift = len(text) - len(example.text)
    spans = [(a + shift, b + shift, t) if a >= end else (a, b, t) for a, b, t in example.spans]
    return with_spans(example, text, sorted(spans + [(at, at + len(new), tag)] * bool(tag)))


def recase(example: Example, change: Callable[[str], str]) -> Example:
    text = change(example.text)
    return with_spans(example, text, example.spans) if len(text) == len(example.text) else example


def crop(example: Example, chance: random.Random) -> Example:
    """A few of its words: people type fragments too."""
    first = chance.randrange(len(example.spans))
    spans = example.spans[first : first + chance.randint(2, 12)]
    start, end = spans[0][0], spans[-1][1]
    shifted = [(a - start, b - start, tag) for a, b, tag in spans]
    return with_spans(example, example.text[start:end], shifted)


def wrap(example: Example, chance: random.Random) -> Example:
    """Hard-wrapped: some spaces become line breaks."""
    text = "".join("\n" if c == " " and chance.random() < 0.1 else c for c in example.text)
    return with_spans(example, text, example.spans)
