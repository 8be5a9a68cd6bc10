"""Redacts text as it arrives.

A model, the patterns and the user's lists each mark characters of the `Draft`, and each says how
far its marks are settled. The draft writes out what all have settled, adding remembered names.
"""

import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, MutableMapping
from functools import lru_cache
from typing import Any

from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.labels import NO_LABELS, Labels
from tagstream.model import Model, load
from tagstream.options import build_options
from tagstream.registry import registry
from tagstream_plugins.redaction.draft import ALWAYS, LOOKALIKE, MARKS, NEVER, Draft
from tagstream_plugins.redaction.filters import Filter, checked
from tagstream_plugins.redaction.options import DEFAULT_MODEL, RedactionOptions
from tagstream_plugins.redaction.patterns import Patterns
from tagstream_plugins.redaction.phrases import UNDECIDED, listed
from tagstream_plugins.redaction.placeholders import PLACEHOLDER, UNFINISHED, Numbering
from tagstream_plugins.redaction.remembered import Remembered
from tagstream_plugins.redaction.suspects import suspects
from tagstream_plugins.redaction.words import folded

BLOCK = 1 << 12  # characters worked on at a time
# A model may run on into the punctuation or possessive beside a name.
_gives_nothing_away = re.compile(r"""['’][sS]|[][(){}<>'’"“”`*_,.;:!?，。：]+""").fullmatch
_load_registered = lru_cache(maxsize=4)(load)


class Redactor(Filter):
    """One conversation or document. Use each from one thread at a time.

    `mapping` turns numbering on and is filled with each placeholder's text. Give the same one
    to a later `Redactor` and people keep their numbers. The other options are in `Options`.
    """

    Options = RedactionOptions

    def __init__(
        self,
        model: PathLike | Model = DEFAULT_MODEL,
        *,
        mapping: MutableMapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        self.options = chosen = build_options(RedactionOptions, options)
        if isinstance(model, str) and model in registry().entries["models"]:
            model = _load_registered(model)
        self._suspects = suspects(load(model), chosen.threshold)
        self.mapping = {} if mapping is None else mapping
        numbered = chosen.numbered or mapping is not None
        self._numbering = Numbering(self.mapping) if numbered else None
        self._remembered = Remembered()
        for name, tag in self._numbering.names if self._numbering else ():
            self._remembered.learn(name, tag)
        lists = {ALWAYS: chosen.always, NEVER: chosen.never}
        self._lists = {mark: listed(lines) for mark, lines in lists.items() if lines}
        self.closed, self._unread = False, ""
        self._begin()

    @property
    def held(self) -> int:
        """How many characters have been fed but not yet released."""
        return len(self._draft.original) - self._draft.at + len(self._unread)

    def feed(self, chunk: str | None) -> str:
        """Take more text; return what has become safe to show, which may be nothing."""
        if self.closed:
            raise TagstreamError("This redactor is closed; start another.")
        chunk = self._unread + (chunk if type(chunk) is str else checked(chunk))
        if " " not in chunk and len(chunk) < 16 and chunk.isascii() and chunk.isprintable():
            self._unread = chunk  # more of the same word settles nothing
            return ""
        self._unread = ""
        if not self.options.lines:
            return self._advance(chunk, False) if len(chunk) <= BLOCK else self._in_blocks(chunk)
        *lines, rest = re.split("(?<=\n)", chunk)
        return "".join(self._in_blocks(line) + self.flush() for line in lines) + self._in_blocks(
            rest
        )

    def flush(self) -> str:
        """End a message and return the rest of it. Names and numbers carry over to the next."""
        if self.closed:
            return ""
        rest, self._unread = self._advance(self._unread, True), ""
        self._begin()
        return rest

    def close(self) -> str:
        """End the input and return the rest. Do not call it on input that was cut short."""
        rest = self.flush()
        self.closed = True
        return rest

    def _begin(self) -> None:
        self._stream, self._patterns = self._suspects.stream(), Patterns()
        self._draft = Draft(self._suspects.tag, self._remembered, self._numbering)
        self._cursors = dict.fromkeys((*self._lists, LOOKALIKE), 0)

    def _in_blocks(self, text: str) -> str:
        starts = range(0, len(text), BLOCK)
        return "".join([self._advance(text[at : at + BLOCK], False) for at in starts])

    def _advance(self, chunk: str, final: bool) -> str:
        self.closed = True  # and it stays so if anything below fails, as marks may be missing
        draft, stream = self._draft, self._stream
        chunk = draft.add(chunk, final)
        base = draft.base
        if (labels := stream.feed(chunk)) is not NO_LABELS:
            self._mark_labels(labels)
        if final:
            self._mark_labels(stream.close())
        for start, end, tag in self._patterns.feed(chunk, final):
            self._mark_pattern(start - base, end - base, tag)
        safe = min(stream.settled, self._patterns.settled) - base
        for mark in self._lists:
            safe = min(safe, self._mark_listed(mark, final))
        if self._numbering:
            safe = min(safe, self._mark_lookalikes())
        out = draft.release(len(draft.text) if final else safe, final)
        self.closed = False
        return out

    def _mark_labels(self, labels: Labels) -> None:
        draft, base = self._draft, self._draft.base
        for label in labels:
            likely = label.forced or label.confidence >= self._suspects.least
            if likely and not _gives_nothing_away(label.text):
                draft.mark(label.start - base, label.end - base, draft.code(label.tag))

    def _mark_pattern(self, start: int, end: int, tag: str) -> None:
        """Keeping "Morgan" must not open a hole in morgan@example.com: only a whole one is kept."""
        never, draft = self._lists.get(NEVER), self._draft
        if not never or folded(draft.text[start:end]) not in never.keys:
            draft.mark(start, end, MARKS[tag])

    def _mark_listed(self, mark: int, final: bool) -> int:
        draft = self._draft
        at, settled = self._cursors[mark] - draft.base, len(draft.text)
        for start, end, _ in self._lists[mark].find(draft.text, at, settled, final):
            if end == UNDECIDED:
                settled = start
                break
            draft.mark(start, end, mark)
        self._cursors[mark] = draft.base + settled
        return settled

    def _mark_lookalikes(self) -> int:
        draft = self._draft
        at = self._cursors[LOOKALIKE] - draft.base
        for found in PLACEHOLDER.finditer(draft.text, at):
            draft.mark(*found.span(), LOOKALIKE)
        unfinished = UNFINISHED.search(draft.text, at)
        settled = unfinished.start() if unfinished else len(draft.text)
        self._cursors[LOOKALIKE] = draft.base + settled
        return settled


def redact(
    chunks: Iterable[str | None], model: PathLike | Model = DEFAULT_MODEL, **options: Any
) -> Iterator[str]:
    """The redacted text, in pieces, each as soon as it is certain. Options are `Redactor`'s."""
    return Redactor(model, **options).over(chunks)


def aredact(
    chunks: AsyncIterable[str | None], model: PathLike | Model = DEFAULT_MODEL, **options: Any
) -> AsyncIterator[str]:
    """`redact` for an asynchronous stream."""
    return Redactor(model, **options).over_async(chunks)
