"""Turns text and its final labels into text with placeholders."""

from collections import deque
from collections.abc import Sequence
from string import ascii_uppercase

from tagstream.pipeline.labels import NO_LABELS, Label
from tagstream_plugins.redaction.fitting import BEHIND, TAKEN_IN, Fitter
from tagstream_plugins.redaction.json_places import JsonPlaces, escaped, quote, unescaped
from tagstream_plugins.redaction.numbering import Numbering
from tagstream_plugins.redaction.placeholders import (
    ANY_FORM,
    LONGEST,
    LOOK_BACK,
    PLACEHOLDER,
    UNFINISHED,
    name_of,
    plain_tag,
)

_UNREAD = 2048  # plain text is read for its syntax at a finding, or when this much has passed
_MAY_GO_ON = frozenset(TAKEN_IN + ascii_uppercase)  # as a number, an escape or a placeholder


class Writer:
    """One document. Its output is the same however the text and the labels arrive.

    `held` is the text not yet written, and begins at offset `base`.
    """

    def __init__(self, numbering: Numbering | None, base: int = 0) -> None:
        self.held, self.base, self._numbering = "", base, numbering
        self._fitter = Fitter(base)
        self._waiting: deque[Label] = deque()
        self._passed = ""  # written as it came, and not yet read for its syntax
        self._json = JsonPlaces()  # follows the output, as the restorer will
        self._out: list[str] = []
        self._before, self._keys = "", 0

    def write(self, chunk: str, labels: Sequence[Label], settled: int, final: bool = False) -> str:
        """Take more text and its labels. No later label may start before `settled`."""
        text, safe = self.held + chunk, settled - self.base
        if (labels is NO_LABELS or not labels) and not (self._waiting or final):
            if safe <= 0:
                self.held = text
                return ""
            out = text[:safe]
            if out[-1] not in _MAY_GO_ON and not (self._numbering and ("_" in out or "[" in out)):
                self.held, self.base = text[safe:], settled
                self._passed += out
                if len(self._passed) > _UNREAD:
                    self._catch_up()
                return out
        self._catch_up()
        self._waiting.extend(labels)
        at = self._write_all(text, safe, final)
        self._fitter.read(text, self.base, at)
        self.held, self.base = text[at:], self.base + at
        out, self._out = "".join(self._out), []
        return out

    def _catch_up(self) -> None:
        if passed := self._passed:
            self._fitter.read(passed, self.base - len(passed), len(passed))
            self._follow(passed)
            self._passed = ""

    def _follow(self, out: str) -> None:
        if self._numbering:
            self._json.read(out)
            self._before = (self._before + out[-LOOK_BACK:])[-LOOK_BACK:]

    def _emit(self, out: str) -> None:
        self._out.append(out)
        self._follow(out)

    def _write_all(self, text: str, safe: int, final: bool) -> int:
        at, waiting = 0, self._waiting
        while waiting:
            pieces = self._fitter.pieces(waiting[0], text, self.base, at, final)
            if pieces is None:
                safe = min(safe, waiting[0].start - self.base)
                break
            tag = plain_tag(waiting.popleft().tag)
            for start, end, quotes, is_key in pieces:
                self._keep(text, at, start, True)
                self._replace(text[start:end], tag, quotes, is_key)
                at = end
        if final:
            return self._keep(text, at, len(text), True)
        tail = text[max(safe - BEHIND, at) : max(safe, at)]
        return self._keep(text, at, safe - len(tail) + len(tail.rstrip(TAKEN_IN)), False)

    def _keep(self, text: str, at: int, stop: int, whole: bool) -> int:
        """Copy `text[at:stop]`, but for what restoring would take for another placeholder."""
        if stop <= at:
            return at
        kept, numbering = text[at:stop], self._numbering
        if not numbering or (whole and "_" not in kept and "[" not in kept):
            self._emit(kept)
            return stop
        done, kept = len(self._before), self._before + kept
        unfinished = None if whole else UNFINISHED.search(kept, max(done, len(kept) - LONGEST))
        cut = unfinished.start() if unfinished else len(kept)
        for form in ANY_FORM.finditer(kept, done):
            if form.start() >= cut:
                break
            cut = max(cut, form.end())
            parts = PLACEHOLDER.fullmatch(f"[{name_of(form[0])}]")
            if parts and not numbering.reserve(parts[0]):
                self._emit(kept[done : form.start()])
                self._replace(form[0], parts[1])
                done = form.end()
        self._emit(kept[done:cut])
        return stop - len(kept) + cut

    def _replace(self, spelt: str, tag: str, quotes: str = "", is_key: bool = False) -> None:
        numbering = self._numbering
        if not numbering:
            self._keys += is_key  # keys must differ
            return self._emit(f"[{tag}_{self._keys}]" if is_key else f"{quotes}[{tag}]{quotes}")
        place = self._json.place()
        if quotes and place.takes_value and quotes == quote(place.depth + 1):
            return self._emit(quotes + numbering.placeholder(spelt, tag, quotes, spelt) + quotes)
        value, marks = unescaped(spelt, place.depth), quote(place.depth)
        spelling = None if escaped(value, place.depth) == spelt else marks + spelt + marks
        self._emit(numbering.placeholder(value, tag, marks, spelling))
