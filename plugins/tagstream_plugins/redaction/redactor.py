"""Redacts text as it arrives.

A model, the patterns and the user's lists each mark characters of the `Draft`, and each says how
far its marks are settled. The draft writes out what all have settled, adding remembered names.
Most text needs only the model: the `Gate` says when.
"""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, MutableMapping
from functools import lru_cache
from typing import Any

from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.pipeline.model import Model, load
from tagstream.plugins.options import build_options
from tagstream.plugins.registry import registry
from tagstream_plugins.redaction.draft import ALWAYS, LOOKALIKE, MARKS, NEVER, Draft
from tagstream_plugins.redaction.filters import Filter, checked
from tagstream_plugins.redaction.gate import DOUBTFUL, PLAIN, Gate
from tagstream_plugins.redaction.options import DEFAULT_MODEL, RedactionOptions
from tagstream_plugins.redaction.patterns import find_patterns
from tagstream_plugins.redaction.phrases import UNDECIDED, listed
from tagstream_plugins.redaction.placeholders import PLACEHOLDER, UNFINISHED, Numbering
from tagstream_plugins.redaction.remembered import Remembered
from tagstream_plugins.redaction.suspects import suspects
from tagstream_plugins.redaction.words import folded

BLOCK = 1 << 13  # characters; a longer chunk is fed in pieces
_NEXT_ANCHOR, _PATTERNS_SETTLED = range(2)  # cursors; the other rules go by their marks
_load_registered = lru_cache(maxsize=4)(load)


class Redactor(Filter):
    """One conversation or document. Use each from one thread at a time.

    `mapping` turns numbering on and is filled with each placeholder's text. Give the same one
    to a later `Redactor` and people keep their numbers. The other options are in `Options`.
    """

    Options = RedactionOptions
    closed: bool
    _unread: str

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
        lists = {ALWAYS: chosen.always, NEVER: chosen.never}
        self._lists = {mark: listed(lines) for mark, lines in lists.items() if lines}
        self._gate = Gate(self._lists.values(), numbered)
        self._remembered = Remembered(self._gate)
        for name, tag in self._numbering.names if self._numbering else ():
            self._remembered.learn(name, tag)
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
        if len(chunk) > BLOCK or (self.options.lines and "\n" in chunk):
            return "".join(self._in_pieces(chunk))

        self.closed = True  # and it stays so if anything below fails, as marks may be missing
        draft = self._draft
        text, at = draft.add(chunk, False), draft.at
        verdict, safe, found = self._read(text, draft.base, at, False)
        if verdict == PLAIN and draft.marked <= at:
            out, draft.at = draft.original[at:safe], safe
        else:
            out = self._apply_rules(verdict, safe, found, False)
        self.closed = False
        return out

    def flush(self) -> str:
        """End a message and return the rest of it. Names and numbers carry over to the next."""
        if self.closed:
            return ""
        rest = self.close()
        self._begin()
        return rest

    def close(self) -> str:
        """End the input and return the rest. Do not call it on input that was cut short."""
        if self.closed:
            return ""
        self.closed, draft = True, self._draft
        text, self._unread = draft.add(self._unread, True), ""
        verdict, safe, found = self._read(text, draft.base, draft.at, True)
        return self._apply_rules(verdict, safe, found, True)

    def _begin(self) -> None:
        self._read, self._kept_for_read = self._gate.reader(self._suspects.start())
        self._draft = Draft(self._suspects.tags[0], self._remembered, self._numbering)
        self.closed, self._unread = False, ""

    def _in_pieces(self, text: str) -> Iterator[str]:
        for number, line in enumerate(text.split("\n") if self.options.lines else [text]):
            if number:
                self._unread += "\n"
                yield self.flush()
            for at in range(0, len(line), BLOCK // 2):
                yield self.feed(line[at : at + BLOCK // 2])

    def _apply_rules(self, verdict: int, safe: int, found: Any, final: bool) -> str:
        draft = self._draft
        if found is not None:
            for start, end, tag in self._suspects.among(found, draft.text, draft.base):
                draft.mark(start, end, draft.code(tag))
        if verdict == DOUBTFUL and (final or safe > draft.cursor(_PATTERNS_SETTLED)):
            safe = min(safe, self._mark_patterns(final))
        for mark in self._lists:
            safe = min(safe, self._mark_listed(mark, final))
        if self._numbering:
            safe = min(safe, self._mark_lookalikes())
        return draft.release(len(draft.text) if final else safe, final)

    def _mark_patterns(self, final: bool) -> int:
        """Keeping "Morgan" must not open a hole in morgan@example.com: only a whole one is kept."""
        never, draft = self._lists.get(NEVER), self._draft
        found, anchor, settled = find_patterns(draft.text, draft.cursor(_NEXT_ANCHOR), final)
        for start, end, tag in found:
            if not never or folded(draft.text[start:end]) not in never.keys:
                draft.mark(start, end, MARKS[tag])
        draft.cursors[_NEXT_ANCHOR], draft.cursors[_PATTERNS_SETTLED] = anchor, settled
        return settled

    def _mark_listed(self, mark: int, final: bool) -> int:
        draft = self._draft
        at, settled = draft.cursor(mark), len(draft.text)
        for start, end, _ in self._lists[mark].find(draft.text, at, settled, final):
            if end == UNDECIDED:
                settled = start
                break
            draft.mark(start, end, mark)
        draft.cursors[mark] = settled
        return settled

    def _mark_lookalikes(self) -> int:
        draft = self._draft
        at = draft.cursor(LOOKALIKE)
        for found in PLACEHOLDER.finditer(draft.text, at):
            draft.mark(*found.span(), LOOKALIKE)
        unfinished = UNFINISHED.search(draft.text, at)
        settled = unfinished.start() if unfinished else len(draft.text)
        draft.cursors[LOOKALIKE] = settled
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
