"""A table's header, which says where its tokens, tags and sentence numbers are."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from tagstream_plugins.tasks.tagging.readers.example import malformed, marks_spans
from tagstream_plugins.tasks.tagging.readers.fields import SEPARATORS, splitter
from tagstream_plugins.tasks.tagging.readers.file import File

# Names in lower case, without punctuation. Of several patterns, the first that a column has wins.
_TOKENS = ("(word|token|form|wordform|char|character)s?(text)?|[词詞][语語]?|字", "text|orth|term")
_POS = "[ux]?pos(tag)?s?|partofspeech|[词詞]性"
_NAMES = "(ner?|i?ob2?|bio(es)?|ent|entity)(tag|label|type)?s?"
_ANY_TAG = "(gold)?(tag|label|class|category|target)s?|[标標][签籤]"
_SENTENCE = "(sent|sentence|doc|document|utterance|line)s?(id|idx|index|no|num|number)?|句子?"
_COUNT = "(word|token)?(id|idx|index|no|num|number)|unnamed\\d*|"
_TAGS = f"{_POS}|{_NAMES}|{_ANY_TAG}"
_KNOWN = "|".join((*_TOKENS, _TAGS, _SENTENCE, _COUNT, "chunks?|lemmas?"))
_TITLES = 10  # lines that may stand above a header


class Header(NamedTuple):
    line: int
    split: Callable[[str], list[str]]
    names: list[str]
    token: int
    tag: int | None
    #: A new value in one of these begins a sentence, and so does a lower one in one of `counts`.
    sentences: list[int]
    counts: list[int]


def find_header(file: File) -> Header | None:
    """The first row that names its columns, if only titles and comments are above it."""
    filled = ((n, line) for n, line in enumerate(file.head, 1) if line.strip(" \t,;"))
    above: list[str] = []
    for number, line in islice(filled, _TITLES):
        for split in map(splitter, () if line.startswith("# ") else SEPARATORS):
            names = split(line)
            named = _tokens(names, file) or _like(names, [_TAGS])
            titles = all(t[0] == "#" or sum(map(bool, split(t))) < len(names) for t in above)
            prose = split is str.split and len(_like(names, [_KNOWN])) < len(names)
            if named and titles and len(names) > 1 and not prose:
                below = (line for line in file.head[number : number + 5000] if line[:2] != "# ")
                rows = [
                    row + [""] * len(names) for row in map(split, below) if row and row != names
                ]
                if _is_header(names, rows, file, bool(above)):
                    return _read(number, split, names, rows, file)
        above.append(line)
    if wanted := file.text_column or file.tag_column:
        raise malformed(file.name, f"found no header that names the tokens and {wanted!r}")
    return None


def _tokens(names: list[str], file: File) -> list[int]:
    return _chosen(names, file.text_column) if file.text_column else _like(names, _TOKENS)


def _is_header(names: list[str], rows: list[list[str]], file: File, titled: bool) -> bool:
    """A first token may be "word" or "Tag" too, so the cell after it must not be like a tag."""
    if not titled and len(_like(names, [_KNOWN])) == len(names) and sum(map(bool, names)) > 1:
        return True
    filled = [sum(map(bool, row)) for row in rows]
    if 2 * sum(2 <= n <= len(names) for n in filled) <= len(rows):
        return False
    recurs = any(row[len(names) - 1] == names[-1] for row in rows)
    said = _like(names, [_TAGS, _SENTENCE]) or file.text_column or file.tag_column
    if said and _tokens(names, file):
        return not (titled and recurs)
    return not (titled or recurs) and filled.count(len(names)) >= max(20, 0.9 * len(rows))


def _read(
    line: int,
    split: Callable[[str], list[str]],
    names: list[str],
    rows: list[list[str]],
    file: File,
) -> Header:
    where, known = f"{file.name}:{line}", _like(names, [_KNOWN])
    unknown = [] if file.text_column else [i for i in range(len(names)) if i not in known]
    token = _one(_tokens(names, file) or unknown, names, "tokens", "--text-column", where)
    if 2 * sum(row[token].count(" ") > 1 for row in rows) > len(rows):
        raise malformed(where, f"expected a token a row, but {names[token]!r} holds whole texts")
    sentences, counts = _like(names, [_SENTENCE]), list[int]()
    for column in _like(names, [_COUNT]):
        steps = [a[column] == b[column] for a, b in pairwise(rows)]
        (sentences if 2 * sum(steps) > len(steps) else counts).append(column)
    others = [i for i in range(len(names)) if i not in (token, *sentences, *counts)]
    if file.tag_column:
        tags = _chosen(names, file.tag_column)
    elif not (tags := _tag_columns(names, rows, others, file.task)) and file.task == "segment":
        return Header(line, split, names, token, None, sentences, counts)
    tag = _one(tags, names, f"tags for the task {file.task!r}", "--tag-column", where)
    return Header(line, split, names, token, tag, sentences, counts)


def _tag_columns(names: list[str], rows: list[list[str]], free: list[int], task: str) -> list[int]:
    """Those whose names say that they hold tags, if their values suit the task."""
    values = {i: [row[i] for row in rows if row[i] not in ("", "_", "-")] for i in free}
    marks = [i for i in free if values[i] and _share(values[i], marks_spans) >= 0.9]
    if task == "segment":  # where any other tags are, each token is a word
        return [i for i in free if values[i] and set(values[i]) <= set("01BIMES")]
    if task == "names":
        bare = [i for i in free if "O" in values[i]]
        suited, patterns = marks or bare or _like(names, [_NAMES, _ANY_TAG]), [_NAMES, _ANY_TAG]
    else:
        suited = [i for i in free if values[i] and i not in marks] or marks
        patterns = [f"{_POS}|{_ANY_TAG}"]
    return _like([name if i in suited else "" for i, name in enumerate(names)], patterns) or suited


def _share(values: list[str], test: Callable[[str], bool]) -> float:
    return sum(map(test, values)) / len(values)


def _like(names: Sequence[str], patterns: Iterable[str]) -> list[int]:
    plain = [re.sub(r"[\W_]", "", name.casefold()) for name in names]
    found = ([i for i, name in enumerate(plain) if re.fullmatch(p, name)] for p in patterns)
    return next(filter(None, found), [])


def _chosen(names: Sequence[str], wanted: str) -> list[int]:
    return [i for i, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]


def _one(found: list[int], names: list[str], what: str, flag: str, where: str) -> int:
    if len(found) != 1:
        listed = ", ".join(repr(names[i]) for i in found or range(len(names)) if names[i])
        problem = "more than one column may hold" if found else "no column seems to hold"
        raise malformed(where, f"{problem} the {what}. Give {flag} with one of: {listed}")
    return found[0]
