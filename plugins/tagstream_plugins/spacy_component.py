"""The spaCy component "tagstream". spaCy finds it by an entry point, at every start."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import Any

from spacy.language import Language
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

import tagstream
from tagstream.errors import TagstreamError, unknown

_USUALLY_SETS = {"pos": "tags", "sentences": "sentences", "segment": "words"}


def set_entities(doc: Doc, spans: list[Span]) -> None:
    """Entities that were there stay, unless one of ours overlaps them."""
    ours = filter_spans(spans)
    taken = {token.i for span in ours for token in span}
    doc.ents = [*ours, *(old for old in doc.ents if not any(token.i in taken for token in old))]


def set_tags(doc: Doc, spans: list[Span]) -> None:
    for span in reversed(spans):  # a token that holds two of our words takes the first one's tag
        for token in span:
            token.tag = span.label
            token.pos = IDS.get(span.label_, token.pos)
    for token in doc:
        if token.is_space:
            token.tag_, token.pos_ = "_SP", "SPACE"


def set_sentences(doc: Doc, spans: list[Span]) -> None:
    starts = {0, *(span.start for span in spans[1:])}
    for token in doc:
        token.is_sent_start = token.i in starts


def set_words(doc: Doc, spans: list[Span]) -> None:
    with doc.retokenize() as tokens:
        for span in filter_spans(span for span in spans if len(span) > 1):
            tokens.merge(span)


_SETTERS = {
    "entities": set_entities,
    "tags": set_tags,
    "sentences": set_sentences,
    "words": set_words,
}


class Component:
    def __init__(self, model: str, options: dict[str, Any], sets: str | None) -> None:
        self.model = tagstream.load(model).using(**options)
        if self.model.medium != "text":
            raise TagstreamError(
                f"spaCy needs a text model, and {model} reads {self.model.medium}."
            )
        self.sets = sets or _USUALLY_SETS.get(self.model.task.name, "entities")
        if self.sets not in _SETTERS:
            raise unknown("annotation", self.sets, _SETTERS)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.model.tag(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        docs, ahead = tee(docs)
        return map(self._annotate, docs, self.model.tag_many((doc.text for doc in ahead), jobs=1))

    def _annotate(self, doc: Doc, labels: Sequence[Any]) -> Doc:
        """A label that cuts one of spaCy's tokens grows to hold it."""
        spans = (doc.char_span(x.start, x.end, x.tag, alignment_mode="expand") for x in labels)
        _SETTERS[self.sets](doc, [span for span in spans if span])
        return doc


@Language.factory("tagstream", default_config={"model": "en-entities", "options": {}, "sets": None})
def make_component(
    nlp: Language, name: str, model: str, options: dict[str, Any], sets: str | None
) -> Component:
    return Component(model, options, sets)
