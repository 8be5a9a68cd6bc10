"""Puts the text back in place of numbered placeholders, in a stream."""

import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping

from tagstream.errors import TagstreamError
from tagstream_plugins.redaction.filters import Filter, checked
from tagstream_plugins.redaction.json_places import JsonPlaces, escaped, quote
from tagstream_plugins.redaction.numbering import Additions
from tagstream_plugins.redaction.placeholders import (
    ANY_FORM,
    LONGEST,
    LOOK_BACK,
    UNFINISHED,
    name_of,
)

_UNREAD = 2048  # text is read for its JSON at a placeholder, or when this much has gathered
_NUMBERS = "_0123456789"
_NO_QUOTE_YET = re.compile(r"\\{0,64}\Z")


class Restorer(Filter):
    """A placeholder that is not in `mapping` is left as it is. The map may grow meanwhile."""

    def __init__(self, mapping: Mapping[str, str]) -> None:
        if not isinstance(mapping, Mapping):
            raise TagstreamError("A map is a dictionary, from placeholders to text.")
        self.mapping, self._additions = mapping, Additions(mapping)
        self._beginnings: set[str] = set()  # of the map's tags
        self._has_numbers = False
        self._begin()

    def _begin(self) -> None:
        self._json = JsonPlaces()
        self._before = self._held = self._unread = ""

    def feed(self, chunk: str | None) -> str:
        """Take more text; return all of it that cannot be the start of a placeholder."""
        text = self._before + self._held + checked(chunk)
        return self._restore(text, self._undecided(text), False)

    def close(self) -> str:
        """End a text and return the rest of it. Another may follow."""
        return self.whole("")

    def whole(self, rest: str) -> str:
        """`feed` and `close` in one call, which reads only the entries that it needs."""
        text = self._before + self._held + rest
        out = self._restore(text, len(text), True)
        self._begin()
        return out

    def _undecided(self, text: str) -> int:
        """Where something begins that may yet be one of the map's placeholders."""
        if self._additions.seen != len(self.mapping):
            self._catch_up()
        first, cut = len(self._before), len(text)
        at = max(first, cut - LONGEST)
        while self._beginnings and (found := UNFINISHED.search(text, at)):
            if name_of(found[0]).rstrip(_NUMBERS) in self._beginnings:
                cut = found.start()
                break
            at = found.start() + 1
        # A number's quotes go with its placeholder.
        return _before_quote(text, first, cut) if self._has_numbers else cut

    def _catch_up(self) -> None:
        for key in map(str, self._additions.take()):
            if not key.startswith("["):
                self._has_numbers |= not str(self.mapping[key]).endswith('"')
            elif self.mapping[key] != key:
                name = name_of(key).rstrip(_NUMBERS)
                self._beginnings.update(name[:size] for size in range(len(name) + 1))

    def _restore(self, text: str, cut: int, final: bool) -> str:
        done = read = len(self._before)
        out: list[str] = []
        for form in ANY_FORM.finditer(text, done) if "_" in text or "]" in text else ():
            (start, end), placeholder = form.span(), f"[{name_of(form[0])}]"
            if start >= cut:
                break
            if self.mapping.get(placeholder, placeholder) != placeholder:
                if self._has_numbers and not final and _NO_QUOTE_YET.match(text, end):
                    cut = _before_quote(text, done, start)
                    if cut < start:
                        break
                self._json.read(self._unread + text[read:start])
                self._unread, read = "", start
                value, quotes = self._value(placeholder, text, done, start, end)
                out += text[done : start - quotes], value
                done = end = end + quotes
            cut = max(cut, end)
        out.append(text[done:cut])
        self._unread += text[read:cut]
        if len(self._unread) > _UNREAD and not final:
            self._json.read(self._unread)
            self._unread = ""
        self._before, self._held = text[max(cut - LOOK_BACK, 0) : cut], text[cut:]
        return "".join(out)

    def _value(self, placeholder: str, text: str, at: int, start: int, end: int) -> tuple[str, int]:
        """What to write for `text[start:end]`, and how much on each side of it goes too."""
        place, value = self._json.place(), self.mapping[placeholder]
        marks = quote(place.depth)
        spelling = self.mapping.get(marks + placeholder + marks)
        if not isinstance(value, str) or not isinstance(spelling, str | None):
            raise TagstreamError("A map goes from placeholders such as [PERSON_1] to text.")
        if spelling is None or not marks:
            return escaped(value, place.depth), 0
        if spelling.endswith('"'):
            return spelling[len(marks) : -len(marks)], 0
        opening = text[_before_quote(text, at, start) : start]
        is_alone = opening == marks == text[end : end + len(marks)]
        return spelling, len(marks) if is_alone and not place.is_key else 0


def _before_quote(text: str, least: int, at: int) -> int:
    """`at`, less the quote and the backslashes just before it."""
    tail = text[max(least, at - LONGEST) : at]
    return at - len(tail) + len(tail.removesuffix('"').rstrip("\\"))


def restore(chunks: Iterable[str | None], mapping: Mapping[str, str]) -> Iterator[str]:
    return Restorer(mapping).over(chunks)


def arestore(chunks: AsyncIterable[str | None], mapping: Mapping[str, str]) -> AsyncIterator[str]:
    return Restorer(mapping).over_async(chunks)
