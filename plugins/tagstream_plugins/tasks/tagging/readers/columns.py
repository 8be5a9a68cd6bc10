"""One token a line, and a blank line after each sentence: CoNLL-U and CoNLL columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tagstream_plugins.tasks.tagging.readers.example import (
    PREFIXED,
    Example,
    from_tokens,
    malformed,
)

_SETTING = re.compile(r"# \S.*=")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_NAME_IN_MISC = re.compile(r"(?:^|\|)(?:NER?|ner|name)=([^|]+)")
_HEADER = re.compile(r"(id\s+)?(word|token|form)s?(\s+(tag|label|u?pos|chunk|ner)s?)+\s*", re.I)
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')  # as a spreadsheet saves a cell
_CHARACTER_AND_PLACE = re.compile(r"(.+?)(\d+)")


class Row(NamedTuple):
    where: str
    fields: list[str]


class Sentence(NamedTuple):
    rows: list[Row]
    text: str | None


def split_fields(line: str) -> list[str]:
    if "\t" in line.strip():
        return [_unquoted(field.strip()) for field in line.rstrip().split("\t")]
    return line.split()


def with_tabs(lines: list[str], name: str) -> list[str]:
    """Columns that were saved as CSV get tabs between them; other lines stay as they are."""
    sample = [line.strip() for line in lines[:400] if line.strip(" ,;")]
    for sign in ",;":
        # A token, then tags in ASCII, of which the last is no number but 0 or 1.
        row = re.compile(rf'("[^\t]*"|[^\s"{sign}]+){sign}[!-~]{{0,80}}(?:\D|(?<={sign})[01])')
        if 2 * sum(bool(row.fullmatch(line)) for line in sample) > len(sample):
            try:  # a line at a time, so that a stray quote cannot swallow the rows after it
                return ["\t".join(next(csv.reader([line], delimiter=sign), [])) for line in lines]
            except csv.Error as error:
                raise malformed(name, f"this is not CSV ({error})") from error
    return lines


def _unquoted(field: str) -> str:
    match = field.startswith('"') and _QUOTED.fullmatch(field)
    return match[1].replace('""', '"') if match else field


def read_conllu(lines: Sequence[str], name: str, task: str) -> Iterator[Example]:
    sentences = list(_sentences(lines, name, 10))
    spacing_given = any("SpaceAfter=No" in line for line in lines)
    if task == "names" and not any(
        _NAME_IN_MISC.search(row.fields[9]) for rows, _ in sentences for row in rows
    ):
        raise malformed(name, "this CoNLL-U file marks no names (NER=B-PER in its last column)")
    for rows, text in sentences:
        words, tags, pieces = [], [], []
        for token, parts in _surface_tokens(rows):
            form, misc = token.fields[1], token.fields[9]
            spelt = "".join(part.fields[1] for part in parts) == form
            words += [part.fields[1] for part in parts] if spelt else [form]
            tags += [_conllu_tag(part, task) for part in (parts if spelt else parts[:1])]
            pieces.append(form if "SpaceAfter=No" in misc else form + " ")
        rebuilt = "".join(pieces).rstrip()
        if text is None or "".join(text.split()) != "".join(rebuilt.split()):
            text = rebuilt if spacing_given else None
        yield from_tokens(words, tags, task, rows[0].where, text)


def read_columns(lines: Sequence[str], name: str, task: str) -> Iterator[Example]:
    widths = Counter(len(split_fields(line)) for line in lines if line.strip() and line[0] != "#")
    width = max(2, max(widths, key=widths.__getitem__, default=2))
    sentences = list(_sentences(lines, name, width))
    if not sentences:
        return
    # UNER and others number the tokens of each sentence in a first column.
    firsts = ("".join(row.fields[0] for row in rows[:2]) for rows, _ in sentences)
    token = int(width > 2 and all(first in ("0", "1", "01", "12") for first in firsts))
    everything = [row for rows, _ in sentences for row in rows]
    if width > 2 and all(row.fields[token].isdigit() for row in everything):
        raise malformed(name, "expected the tokens, but their column holds only numbers")
    column = _tag_column(everything, token, task)
    # The Weibo corpus writes each character's place in its word after it: 时0 间1.
    placed = all(_CHARACTER_AND_PLACE.fullmatch(row.fields[token]) for row in everything) and any(
        not row.fields[token].isascii() for row in everything
    )
    for rows, text in sentences:
        words = [row.fields[token] for row in rows]
        tags = [row.fields[column] for row in rows]
        if placed:
            cut = [len(word[0] + word[1:].rstrip("0123456789")) for word in words]
            if task == "segment":
                tags = ["B" if word[n:] == "0" else "I" for word, n in zip(words, cut, strict=True)]
            words = [word[:n] for word, n in zip(words, cut, strict=True)]
        yield from_tokens(words, tags, task, rows[0].where, text)


def _sentences(lines: Sequence[str], name: str, width: int) -> Iterator[Sentence]:
    rows: list[Row] = []
    text = None
    for number, line in enumerate([*lines, ""], 1):
        fields = split_fields(line)
        if not fields or fields[0] == "-DOCSTART-" or (number == 1 and _HEADER.fullmatch(line)):
            if rows:
                yield Sentence(rows, text)
            rows, text = [], None
        elif not rows and line[0] == "#" and (len(fields) != width or _SETTING.match(line)):
            if match := _TEXT.match(line):
                text = match[1].strip()
        elif len(fields) != width:
            raise malformed(f"{name}:{number}", f"expected {width} columns, found {len(fields)}")
        else:
            rows.append(Row(f"{name}:{number}", fields))


def _tag_column(rows: Sequence[Row], token: int, task: str) -> int:
    """Names are in the last column of IOB or 0/1 tags; parts of speech in the first other one."""
    columns = range(token + 1, len(rows[0].fields))
    odd = {c: [row for row in rows if not _marks_spans(row.fields[c])] for c in columns}
    marking = [c for c in columns if 10 * len(odd[c]) <= len(rows)]
    if not marking and all(_marks_spans(row.fields[token]) for row in rows) and task == "names":
        raise malformed(rows[0].where, "the token must come before its tag")
    if task == "names":
        column = (marking or columns)[-1]
        if odd[column] and any(PREFIXED.fullmatch(row.fields[column]) for row in rows):
            where, fields = odd[column][0]
            raise malformed(where, f"the tag {fields[column]!r} should be O or start with B- or I-")
    else:
        others = [c for c in columns if c not in marking and rows[0].fields[c] not in ("-", "_")]
        column = (others or columns)[0]
        tags = {row.fields[column] for row in rows}
        if task == "pos" and marking and column in marking and tags - {"0", "1"}:
            raise malformed(rows[0].where, "these tags mark spans, so use the task 'names'")
    for where, fields in rows:
        if not fields[token] or not fields[column]:
            raise malformed(where, "the token or its tag is missing")
    return column


def _marks_spans(tag: str) -> bool:
    return tag in ("O", "o", "0", "1") or bool(PREFIXED.fullmatch(tag))


def _surface_tokens(rows: Sequence[Row]) -> list[tuple[Row, list[Row]]]:
    """Each token as written, with the words that it stands for: don't is do and n't."""
    tokens: list[tuple[Row, list[Row]]] = []
    words = covered = 0
    for row in rows:
        match = _ID.fullmatch(row.fields[0])
        if match and match[2] == ".":  # an empty node is not in the text
            continue
        if not match or int(match[1]) != words + 1:
            raise malformed(
                row.where, f"expected word number {words + 1}, not {row.fields[0][:40]!r}"
            )
        if match[2]:
            covered = int(match[3])
            tokens.append((row, []))
            continue
        words += 1
        if words > covered:
            tokens.append((row, []))
        tokens[-1][1].append(row)
    if covered > words or (tokens and not tokens[-1][1]):
        raise malformed(tokens[-1][0].where, "this multiword token lacks some of its words")
    return tokens


def _conllu_tag(row: Row, task: str) -> str:
    if task == "names":
        match = _NAME_IN_MISC.search(row.fields[9])
        return match[1] if match else "O"
    if task == "pos" and row.fields[3] in ("_", ""):
        raise malformed(row.where, "this word has no UPOS tag in column 4")
    return row.fields[3] if task == "pos" else "WORD"
