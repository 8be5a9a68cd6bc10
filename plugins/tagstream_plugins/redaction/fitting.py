"""Fits a label to the syntax around it, so that JSON and tables outlive its removal."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tagstream.pipeline.labels import Label
from tagstream_plugins.redaction import cells
from tagstream_plugins.redaction.json_places import (
    ESCAPE,
    IN_STRING,
    LITERALS,
    NUMBER_SIGNS,
    JsonPlaces,
    Place,
    quote,
)

BEHIND = 32  # characters of a number or an escape that a label may yet take in
AHEAD = 128  # characters after a label that tell a JSON key or number from anything else
SURE_NAME = 0.9  # the confidence at which a key of several words is data, not a field's name
#: What a label may take in before its start.
TAKEN_IN = NUMBER_SIGNS + "\\uabcdfABCDF"

_NUMBER = re.compile(
    r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?(?=[ \t]{0,8}[,\]}\r\n])"
)
_WORDS = re.compile(r"\w+(?: \w+)*")
_SIGN = re.compile(r'[ \t\r\n]+|["\[\]{},]')
_LITERAL = re.compile(rf"(?:{'|'.join(LITERALS)})\b")
_KEY_END = re.compile(r'[^"\n]*+" {0,8}:')
_SEEN_ENOUGH = re.compile(rf'[^"\n]*+(?:\n|" *+[^ ])|(?s:.){{{AHEAD}}}')
_INNER_QUOTE = re.compile(r'(?<!\\)\\*+"')


class Piece(NamedTuple):
    """Something that one placeholder replaces."""

    start: int
    end: int
    quotes: str = ""  # what the placeholder needs around it, in a number's place
    is_key: bool = False


class Fitter:
    """Reads the input once, in order."""

    def __init__(self, base: int) -> None:
        self._json, self._read = JsonPlaces(), base
        self._before, self._opening = "\n", ""

    def read(self, text: str, base: int, stop: int) -> None:
        """Go on through `text[:stop]`, where `text` begins at offset `base`."""
        if fresh := text[self._read - base : stop]:
            self._json.read(fresh)
            self._read += len(fresh)
            self._before = (self._before + fresh[-cells.CONTEXT :])[-cells.CONTEXT :]
            if len(self._opening) < cells.CONTEXT:
                self._opening += fresh[: cells.CONTEXT - len(self._opening)]

    def pieces(
        self, label: Label, text: str, base: int, at: int, final: bool
    ) -> list[Piece] | None:
        """Where in `text[at:]` to remove the label, or None if text yet to come could tell."""
        start, end = max(label.start - base, at, self._read - base), label.end - base
        if start >= end:
            return []
        self.read(text, base, start)
        place, finding = self._json.place(), text[start:end]
        if not (place.levels or place.depth) and _WORDS.fullmatch(finding):
            return [Piece(start, end)]  # as `_cut` would find, slowly: no syntax is in it
        has_escape = place.depth and (self._json.unfinished or "\\" in finding)
        looks_ahead = has_escape or place.levels > place.depth or place.is_key or '"' in finding
        if looks_ahead and not final and not _SEEN_ENOUGH.match(text, end, end + AHEAD):
            return None
        start = self._widened(text, at, start, place)
        return list(self._cut(label, text, base, start, end))

    def _widened(self, text: str, at: int, start: int, place: Place) -> int:
        """A label that starts inside a JSON number or escape takes all of it."""
        before, half = text[max(start - BEHIND, at) : start], self._json.unfinished
        if place.levels > place.depth and not half and text[start] in NUMBER_SIGNS:
            return start - len(before) + len(before.rstrip(NUMBER_SIGNS))
        if half[:1] == "\\" and before.endswith(half):
            is_escape = len(half) > 1 or text[start] in '"\\/bfnrtu'
            return start - len(half) * is_escape
        return start

    def _cut(self, label: Label, text: str, base: int, start: int, end: int) -> Iterator[Piece]:
        at, finding = start, text[start:end]
        while at < end:
            self.read(text, base, at)
            place = self._json.place()
            if place.levels > place.depth:
                if number := self._number(text, at, end, place):
                    yield Piece(at, at := number, quote(place.depth + 1))
                    continue
                if size := self._sign(text, at, end, place):
                    at += size
                    continue
            if place.depth:
                stop, resume = _string_cut(text, at, end, place)
            else:
                cut = cells.next_cut(finding, at - start, label.tag, self._before, self._opening)
                stop, resume = start + cut[0], start + cut[1]
            if core := text[at:stop].strip():
                first = text.index(core, at)
                if not (place.is_key and _KEY_END.match(text, at, end + AHEAD)):
                    yield Piece(first, first + len(core))
                elif at == start and _is_data(label):
                    yield Piece(first, first + len(core), is_key=True)
            at = resume

    def _number(self, text: str, at: int, end: int, place: Place) -> int:
        """Where the JSON number that begins here ends, or 0."""
        number = _NUMBER.match(text, at, end + AHEAD) if place.takes_value else None
        line = "\n" + self._before.rpartition("\n")[2]
        is_cell = not (place.has_strings or place.depth) and cells.in_quoted_cell(line)
        return number.end() if number and not is_cell else 0

    def _sign(self, text: str, at: int, end: int, place: Place) -> int:
        """How much that is JSON's own begins here."""
        half = self._json.unfinished
        if literal := _LITERAL.match(half + text[at : min(at + 12, end + AHEAD)]):
            return len(literal[0]) - len(half)
        sign = _SIGN.match(text, at, end)
        return len(sign[0]) if sign else int(text[at] == ":" and place.last == '"')


def _string_cut(text: str, at: int, end: int, place: Place) -> tuple[int, int]:
    """In a JSON string: where a piece ends, and where what must stay after it does."""
    stop = IN_STRING.match(text, at, end).end()  # type: ignore[union-attr]
    if stop < end and (escape := ESCAPE.match(text, stop)):
        stop = escape.end()
    if place.levels > 1 and (inner := _INNER_QUOTE.search(text[at:stop])):
        return at + inner.start(), at + inner.end()
    return stop, stop + (stop < end)


def _is_data(label: Label) -> bool:
    """Whether a JSON key is itself personal, as an e-mail address is, and names no field."""
    return label.confidence >= (SURE_NAME if " " in label.text else 1)
