"""Labelled text for training and evaluation, from files in any usual layout or from memory."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from operator import index
from pathlib import Path
from typing import Any

from tagstream.errors import TagstreamError, unknown
from tagstream.files import files_in, read_lines
from tagstream_plugins.tasks.tagging.readers.annotations import read_annotations
from tagstream_plugins.tasks.tagging.readers.columns import (
    read_columns,
    read_conllu,
    split_fields,
    with_tabs,
)
from tagstream_plugins.tasks.tagging.readers.example import (
    PREFIXED,
    WORD_MARKS,
    Example,
    Span,
    from_spans,
    from_tokens,
    malformed,
)
from tagstream_plugins.tasks.tagging.readers.lines import TAGGED_WORD, read_tagged, read_words

__all__ = ["LAYOUTS", "Example", "read_examples"]

LAYOUTS = {
    "conllu": read_conllu,
    "columns": read_columns,
    "tagged": read_tagged,
    "words": read_words,
    "jsonl": read_annotations,
}
_JSON = re.compile(r'\{\s*"|\[\s*(\{|\[|"[^/]|$)')


def read_examples(
    data: Sequence[Any], task: str, *, layout: str | None = None, encoding: str | None = None
) -> list[Example]:
    """The examples in `data`, with spans as `task` ("names", "pos" or "segment") wants them.

    An item is a file, a folder of files, an `Example`, a (text, spans) pair, a list of
    (word, tag) pairs or a list of words. Each file's layout is recognised unless one is given.
    """
    if layout is not None and layout not in LAYOUTS:
        raise unknown("layout", layout, LAYOUTS)
    examples: list[Example] = []
    for number, item in enumerate(data, 1):
        if not isinstance(item, str | os.PathLike):
            examples.append(_from_memory(item, task, f"example {number}"))
            continue
        for path in files_in(Path(item)):
            lines = read_lines(path, encoding)
            found = layout or _layout_of(lines, task)
            if found == "columns" or (found == "words" and not layout):
                lines = with_tabs(lines, str(path))
                found = layout or _layout_of(lines, task)
            examples += LAYOUTS[found](lines, str(path), task)
    examples = [example for example in examples if example.text.strip()]
    if not examples:
        paths = ", ".join(str(item) for item in data if isinstance(item, str | os.PathLike))
        raise TagstreamError(f"There is no labelled text in {paths or 'the data'}.")
    return examples


def _layout_of(lines: Sequence[str], task: str) -> str:
    """Go by most of the first lines, so that a malformed one is reported and not obeyed."""
    filled = (line.strip() for line in lines if line.strip())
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
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width == 10 and 2 * sum(row[0].isdigit() for row in rows) > len(rows):
        return "conllu"
    tabular = width > 1 and 2 * count > len(rows)
    if tabular and task == "segment":  # short sentences can look like a table
        tags = [row[-1] for row in rows]
        marks = sum(tag in WORD_MARKS or tag == "O" or bool(PREFIXED.match(tag)) for tag in tags)
        tabbed = all("\t" in line for line in sample) and all(map(str.isascii, tags))
        tabular = tabbed or 2 * marks > len(rows)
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
    return index(start), index(end), str(tag)
