"""One token a line: columns with a header that names them, or in CoNLL's order."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from tagstream_plugins.tasks.tagging.readers.example import (
    PREFIXED,
    WORD,
    Example,
    from_tokens,
    malformed,
    marks_spans,
)
from tagstream_plugins.tasks.tagging.readers.fields import guess_splitter
from tagstream_plugins.tasks.tagging.readers.file import File
from tagstream_plugins.tasks.tagging.readers.header import Header, find_header

_SETTING = re.compile(r"# \S.*=")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_CHARACTER_AND_PLACE = re.compile(r"(.+?)(\d+)")
_LAST_IN_SENTENCE = frozenset(".!?。！？")
_SAMPLE = 2000  # sentences that columns are judged from


class Row(NamedTuple):
    where: str
    fields: list[str]


class Sentence(NamedTuple):
    rows: list[Row]
    text: str | None


def read_columns(file: File) -> Iterator[Example]:
    header = find_header(file)
    found = _by_header(file, header) if header else _by_position(file)
    sample = list(islice(found, _SAMPLE))
    if not sample:
        return
    token, column = (0, 1) if header else _choose_columns(sample, file)
    first = [row for rows, _ in sample for row in rows]
    prefixed = file.task == "names" and any(PREFIXED.fullmatch(row.fields[column]) for row in first)
    tags = {row.fields[column] for row in first}
    if file.task == "pos" and _marks(first, column) and tags - {"0", "1"}:
        raise malformed(first[0].where, "these tags mark spans, so use the task 'names'")
    # The Weibo corpus writes each character's place in its word after it: 时0 间1.
    placed = all(_CHARACTER_AND_PLACE.fullmatch(row.fields[token]) for row in first) and any(
        not row.fields[token].isascii() for row in first
    )
    for rows, text in chain(sample, found):
        for where, fields in rows:
            if not fields[token] or not (tag := fields[column]):
                raise malformed(where, "the token or its tag is missing")
            if prefixed and not marks_spans(tag):
                raise malformed(where, f"the tag {tag!r} should be O or start with B- or I-")
        words, marks = [row.fields[token] for row in rows], [row.fields[column] for row in rows]
        if placed:
            cut = [len(word[0] + word[1:].rstrip("0123456789")) for word in words]
            if file.task == "segment":
                marks = [
                    "B" if word[n:] == "0" else "I" for word, n in zip(words, cut, strict=True)
                ]
            words = [word[:n] for word, n in zip(words, cut, strict=True)]
        yield from_tokens(words, marks, file.task, rows[0].where, text)


def sentences(
    lines: Iterable[tuple[int, str]],
    name: str,
    split: Callable[[str], list[str]],
    width: int,
    begins: Callable[[list[str], list[str]], bool] | None = None,
) -> Iterator[Sentence]:
    """The rows between blank lines, with the text that a comment gives for them."""
    rows: list[Row] = []
    text = None
    for number, line in chain(lines, [(0, "")]):
        fields = split(line)
        if not fields or fields[0] == "-DOCSTART-":
            if rows:
                yield Sentence(rows, text)
            rows, text = [], None
        elif not rows and line[0] == "#" and (len(fields) != width or _SETTING.match(line)):
            if match := _TEXT.match(line):
                text = match[1].strip()
        elif len(fields) != width:
            raise malformed(f"{name}:{number}", f"expected {width} columns, found {len(fields)}")
        else:
            if begins and rows and begins(rows[-1].fields, fields):
                yield Sentence(rows, text)
                rows, text = [], None
            rows.append(Row(f"{name}:{number}", fields))


def _by_position(file: File) -> Iterator[Sentence]:
    split = guess_splitter(file.head)
    widths = Counter(len(split(line)) for line in file.head if split(line) and line[0] != "#")
    width = max(2, max(widths, key=widths.__getitem__, default=2))
    return sentences(file.lines(), file.name, split, width)


def _by_header(file: File, header: Header) -> Iterator[Sentence]:
    """Sentences whose rows hold just a token and its tag."""
    width = len(header.names)
    used = max(header.token, header.tag or 0)

    def split(line: str) -> list[str]:
        fields = header.split(line)
        if fields == header.names or (len(fields) <= header.token and line[:1] != "#"):
            return []  # the header of a file that was joined on, or a blank row with its number
        return fields + [""] * (width - len(fields)) if len(fields) > used else fields

    body = takewhile(lambda line: header.split(line) != header.names, file.head[header.line :])
    begins = _beginnings(header, list(map(split, "\n".join(body).strip("\n").split("\n"))))
    lines: Iterable[tuple[int, str]] = islice(file.lines(), header.line, None)
    by_name = any(header.names[i].lower().startswith("sent") for i in header.sentences)
    if by_name and not any(line.startswith("# ") for line in file.head):
        lines = (pair for pair in lines if split(pair[1]))  # then a blank row ends no sentence
    for rows, text in sentences(lines, file.name, split, width, begins):
        for _, fields in rows:
            fields[:] = fields[header.token], WORD if header.tag is None else fields[header.tag]
        yield Sentence(rows, text)


def _beginnings(header: Header, head: list[list[str]]) -> Callable[[list[str], list[str]], bool]:
    """A test of whether a row begins a sentence, given the row before."""
    named: dict[int, str] = {}  # a sentence may be named on its first row only

    def numbered(before: list[str], row: list[str]) -> bool:
        named.update((i, before[i]) for i in header.sentences if before[i])
        counts = [(before[i], row[i]) for i in header.counts]
        return any(row[i] and row[i] != named.get(i) for i in header.sentences) or any(
            a.isdecimal() and b.isdecimal() and (len(b), b) < (len(a), a) for a, b in counts
        )

    rows = [row for row in head if len(row) == len(header.names)]
    if header.sentences or not all(head) or any(map(numbered, rows, rows[1:])):
        return numbered
    return lambda before, row: before[header.token] in _LAST_IN_SENTENCE


def _choose_columns(sample: list[Sentence], file: File) -> tuple[int, int]:
    """The token's and the tag's, with no header to go by.

    Names are in the last column of IOB or 0/1 tags; parts of speech in the first other one.
    """
    rows = [row for rows, _ in sample for row in rows]
    width = len(rows[0].fields)
    # UNER and others number the tokens of each sentence in a first column.
    firsts = ("".join(row.fields[0] for row in rows[:2]) for rows, _ in sample)
    token = int(width > 2 and all(first in ("0", "1", "01", "12") for first in firsts))
    if width > 2 and all(row.fields[token].isdigit() for row in rows):
        raise malformed(file.name, "expected the tokens, but their column holds only numbers")
    columns = range(token + 1, width)
    marking = [column for column in columns if _marks(rows, column)]
    if file.task == "names":
        if not marking and all(marks_spans(row.fields[token]) for row in rows):
            raise malformed(rows[0].where, "the token must come before its tag")
        return token, (marking or columns)[-1]
    others = [c for c in columns if c not in marking and rows[0].fields[c] not in ("-", "_")]
    return token, (others or columns)[0]


def _marks(rows: Sequence[Row], column: int) -> bool:
    """Whether a column marks spans, allowing for slips, which are then reported."""
    return 10 * sum(not marks_spans(row.fields[column]) for row in rows) <= len(rows)
