"""Labelled text for training and evaluation, from files in any usual layout or from memory."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from tagstream.errors import TagstreamError, unknown
from tagstream.files import files_in
from tagstream_plugins.tasks.tagging.readers.annotations import read_annotations
from tagstream_plugins.tasks.tagging.readers.columns import read_columns
from tagstream_plugins.tasks.tagging.readers.conllu import read_conllu
from tagstream_plugins.tasks.tagging.readers.example import (
    PREFIXED,
    WORD_MARKS,
    Example,
    Span,
    from_spans,
    from_tokens,
    malformed,
    offset,
)
from tagstream_plugins.tasks.tagging.readers.fields import guess_splitter, split_fields
from tagstream_plugins.tasks.tagging.readers.file import File
from tagstream_plugins.tasks.tagging.readers.header import find_header
from tagstream_plugins.tasks.tagging.readers.lines import TAGGED_WORD, read_tagged, read_words

__all__ = ["LAYOUTS", "Example", "read_examples", "stream_examples"]

LAYOUTS = {
    "conllu": read_conllu,
    "columns": read_columns,
    "tagged": read_tagged,
    "words": read_words,
    "jsonl": read_annotations,
}
_JSON = re.compile(r'\{\s*("|$)|\[\s*(\{|\[|"[^/]|$)')


def read_examples(data: Sequence[Any], task: str, **reading: Any) -> list[Example]:
    """`stream_examples`, as a list."""
    return list(stream_examples(data, task, **reading))


def stream_examples(
    data: Sequence[Any], task: str, *, layout: str | None = None, **choices: Any
) -> Iterator[Example]:
    """The examples in `data`, with spans as `task` ("names", "pos" or "segment") wants them.

    An item is a file, a folder of files, an `Example`, a (text, spans) pair, a list of
    (word, tag) pairs or a list of words. Each file's layout is recognised unless one is given.
    `choices` are the fields of `File`.
    """
    if layout is not None and layout not in LAYOUTS:
        raise unknown("layout", layout, LAYOUTS)

    def read(number: int, item: Any) -> Iterator[Example]:
        if not isinstance(item, str | os.PathLike):
            yield _from_memory(item, task, f"example {number}")
            return
        for path in files_in(Path(item)):
            file = File(path, task, **choices)
            yield from LAYOUTS[layout or _layout_of(file)](file)

    found = False
    for number, item in enumerate(data, 1):
        for example in read(number, item):
            if example.text.strip():
                found = True
                yield example
    if not found:
        paths = ", ".join(str(item) for item in data if isinstance(item, str | os.PathLike))
        raise TagstreamError(f"There is no labelled text in {paths or 'the data'}.")


def _layout_of(file: File) -> str:
    """Go by most of the first lines, so that a malformed one is reported and not obeyed."""
    task, filled = file.task, (line.strip() for line in file.head if line.strip())
    sample = list(islice((line for line in filled if not line.startswith("#")), 200))
    if not sample:
        return "words" if task == "segment" else "columns"
    rows = [split_fields(line) for line in sample]
    items = [item for row in rows for item in row]
    if 2 * sum(bool(TAGGED_WORD.fullmatch(item)) for item in items) > len(items) and not (
        sample[0].startswith(('{"', "[{", '["'))
    ):
        return "tagged"
    if _JSON.match(sample[0]):
        return "jsonl"
    if find_header(file):
        return "columns"
    if (split := guess_splitter(file.head)) is not split_fields:
        rows = [row for row in map(split, sample) if row]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width == 10 and 2 * sum(row[0].isdigit() for row in rows) > len(rows):
        return "conllu"
    tabular = width > 1 and 2 * count > len(rows)
    if tabular and task == "segment":  # short sentences can look like a table
        tags = [row[-1] for row in rows]
        marks = sum(tag in WORD_MARKS or tag == "O" or bool(PREFIXED.match(tag)) for tag in tags)
        tabbed = split is not split_fields or all("\t" in line for line in sample)
        tabular = (tabbed and all(map(str.isascii, tags))) or 2 * marks > len(rows)
    return "columns" if tabular or (task != "segment" and width <= 2) else "words"


def _from_memory(item: Any, task: str, where: str) -> Example:
    try:
        if isinstance(item, Example):
            checked = from_spans(item.text, map(_span, item.spans), task, item.where or where)
            return checked._replace(by_offsets=item.by_offsets)
        if all(isinstance(word, str) for word in item):
            return from_tokens(item, None, task, where)
        if isinstance(item[0], str):
            text, marks = item
            marks = marks["entities"] if isinstance(marks, dict) else marks
            return from_spans(text, map(_span, marks), task, where)
        return from_tokens([word for word, _ in item], [str(tag) for _, tag in item], task, where)
    except TagstreamError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        shapes = "(text, [(start, end, tag), ...]), a list of (word, tag) or a list of words"
        raise malformed(where, f"expected {shapes}") from error


def _span(mark: Any) -> Span:
    start, end, tag = mark
    return offset(start), offset(end), str(tag)
