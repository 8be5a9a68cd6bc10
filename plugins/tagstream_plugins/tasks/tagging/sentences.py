"""The `sentences` task: a tagger whose spans are sentences."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagstream.errors import TagstreamError
from tagstream.files import files_in, read_lines
from tagstream_plugins.tasks.tagging.tasks import Tagger

if TYPE_CHECKING:
    from tagstream_plugins.tasks.tagging.corpus import Example

SENTENCE = "SENTENCE"
_CONLLU = re.compile(r"#\s*(?:text\s*=(.*)|new(?:par|doc)\b(?!_))")


class Sentences(Tagger):
    """Learns from paragraphs: lists of sentences, CoNLL-U, or a sentence a line with a blank line
    after each paragraph."""

    name = "sentences"
    whole = True

    def read(self, data: list[Any], options: Any) -> list[Example]:
        examples = [example for item in data for example in read_paragraphs(item, options.encoding)]
        if not examples:
            raise TagstreamError("There are no sentences in the data.")
        return examples

    def adapt(self, parts: tuple[Any, ...], options: Any) -> tuple[Any, ...]:
        from tagstream_plugins.tasks.tagging.labeller import MAX_CHARACTERS, SpanLabeller

        return tuple(
            part.but(max_steps=MAX_CHARACTERS) if isinstance(part, SpanLabeller) else part
            for part in parts
        )


def read_paragraphs(item: Any, encoding: str | None = None) -> Iterator[Example]:
    from tagstream_plugins.tasks.tagging.corpus import Example

    if isinstance(item, Example):
        yield item
    elif not isinstance(item, str | os.PathLike):
        if not isinstance(item, list | tuple) or not all(isinstance(one, str) for one in item):
            raise TagstreamError(f"A paragraph is a list of sentences, not {item!r:.60}.")
        yield paragraph(item)
    else:
        for path in files_in(Path(item)):
            lines = read_lines(path, encoding)
            if any(line.count("\t") == 9 for line in lines[:200]):
                lines = [found[1] or "" for found in map(_CONLLU.match, lines) if found]
            for filled, sentences in groupby(map(str.strip, lines), bool):
                if filled:
                    yield paragraph(sentences)._replace(where=str(path))


def paragraph(sentences: Iterable[str], between: str = " ") -> Example:
    from tagstream_plugins.tasks.tagging.corpus import Example

    kept, spans, at = [one.strip() for one in sentences if one.strip()], [], 0
    for sentence in kept:
        spans.append((at, at + len(sentence), SENTENCE))
        at += len(sentence) + len(between)
    return Example(between.join(kept), spans)
