"""CoNLL-U, as Universal Dependencies writes it."""

import re
from collections.abc import Iterator, Sequence

from tagstream_plugins.tasks.tagging.readers.columns import Row, sentences
from tagstream_plugins.tasks.tagging.readers.example import Example, from_tokens, malformed
from tagstream_plugins.tasks.tagging.readers.fields import split_fields
from tagstream_plugins.tasks.tagging.readers.file import File

_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_NAME_IN_MISC = re.compile(r"(?:^|\|)(?:NER?|ner|name)=([^|]+)")


def read_conllu(file: File) -> Iterator[Example]:
    task, named = file.task, file.task != "names"
    spacing_given = any("SpaceAfter=No" in line for line in file.head)
    for rows, text in sentences(file.lines(), file.name, split_fields, 10):
        named = named or any(_NAME_IN_MISC.search(row.fields[9]) for row in rows)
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
    if not named:
        raise malformed(
            file.name, "this CoNLL-U file marks no names (NER=B-PER in its last column)"
        )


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
