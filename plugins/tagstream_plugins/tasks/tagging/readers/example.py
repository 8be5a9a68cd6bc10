"""Labelled text, and how tags on tokens become spans on characters."""

import re
from collections.abc import Container, Iterable, Sequence
from operator import index
from typing import Any, NamedTuple

from tagstream.errors import TagstreamError
from tagstream_plugins.tasks.tagging.readers.spacing import join_tokens, locate_tokens

Span = tuple[int, int, str]

PERSON, WORD = "PERSON", "WORD"
PREFIXED = re.compile(r"([BIESMLU]|[bi](?=-))[-_](.+)")
WORD_MARKS = frozenset("01BIMES")
_PEOPLE = {"per", "pers", "person", "per.nam", "persname", "person_name", "nr", "1"}
_OUTSIDE = {"O", "o", "0", "_", "-"}


class Example(NamedTuple):
    """Raw text with ordered (start, end, tag) spans that do not overlap. `where` is file:line.

    `by_offsets` says that the spans were given as offsets, so one that cuts a token is a slip.
    A corpus's own tokens may simply differ from ours.
    """

    text: str
    spans: list[Span]
    where: str = ""
    by_offsets: bool = False

    def only(self, tags: Container[str]) -> "Example":
        return self._replace(spans=[span for span in self.spans if span[2] in tags])


def malformed(where: str, complaint: str) -> TagstreamError:
    return TagstreamError(f"{where}: {complaint}.")


def offset(value: Any) -> int:
    """Tables that have been through pandas write 4 as 4.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else index(value)


def marks_spans(tag: str) -> bool:
    return tag in ("O", "o", "0", "1") or bool(PREFIXED.fullmatch(tag))


def from_spans(text: str, spans: Iterable[Span], task: str, where: str) -> Example:
    """Check spans that a person marked, who may have selected a space at either end."""
    checked: list[Span] = []
    for start, end, tag in sorted(set(spans)):
        marked = text[start:end]
        if not 0 <= start < end <= len(text):
            raise malformed(where, f"the span {start}-{end} is not within {len(text)} characters")
        if not marked.strip() or not tag.strip():
            raise malformed(where, f"the span {start}-{end} has no text or no tag")
        start, end = end - len(marked.lstrip()), start + len(marked.rstrip())
        if checked and start < checked[-1][1]:
            advice = "if they are in different groups, --tag-column chooses one"
            raise malformed(where, f"the span {start}-{end} overlaps the one before it; {advice}")
        checked.append((start, end, standard_tag(tag.strip(), task)))
    return Example(text, checked, where, by_offsets=True)


def from_tokens(
    words: Sequence[str], tags: Sequence[str] | None, task: str, where: str, text: str | None = None
) -> Example:
    """Place tokens in `text`, or in natural text made for them if they do not spell it."""
    if not all(word.strip() for word in words):
        raise malformed(where, "a word is empty")
    places = locate_tokens(words, text) if text else None
    if places is None or text is None:
        text, places = join_tokens(words)
    if task == "segment":
        runs = _words(tags or [WORD] * len(words))
    elif tags is None:
        raise malformed(where, f"these words have no tags, which the task {task!r} needs")
    elif task == "names":
        runs = _entities(tags)
    else:
        runs = [(at, at, tag) for at, tag in enumerate(tags)]
    spans = [(places[a][0], places[b][1], standard_tag(tag, task)) for a, b, tag in runs]
    return Example(text, spans, where)


def standard_tag(tag: str, task: str) -> str:
    if task == "segment":
        return WORD
    return PERSON if task == "names" and tag.lower() in _PEOPLE else tag


def _entities(tags: Sequence[str]) -> list[Span]:
    """(first token, last token, kind) from IOB1, IOB2, BIOES, BILOU, 0/1 or bare tags."""
    runs: list[Span] = []
    open_kind = None
    for at, tag in enumerate(tags):
        if tag in _OUTSIDE:
            open_kind = None
            continue
        if match := PREFIXED.fullmatch(tag):
            prefix, kind = match[1].upper(), match[2]
        else:
            prefix, kind = (tag, PERSON) if tag in ("B", "I", "E", "S") else ("I", tag)
        continues = kind == open_kind and prefix in "IMEL"
        runs.append((runs.pop()[0] if continues else at, at, kind))
        # Peking University's `nr` marks a surname and a given name apart: two make a person.
        open_kind = None if prefix in "ESLU" or (continues and kind == "nr") else kind
    return runs


def _words(tags: Sequence[str]) -> list[Span]:
    """Each token is a word, unless the tags are 0/1 or B/M/E/S marks on parts of words."""
    marked = WORD_MARKS.issuperset(tags)
    runs: list[Span] = []
    for at, tag in enumerate(tags):
        continues = marked and at > 0 and (tags[at - 1] == "0" or tag in "IME")
        runs.append((runs.pop()[0] if continues else at, at, WORD))
    return runs
