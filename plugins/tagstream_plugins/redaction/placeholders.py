"""Numbered placeholders: one number for each person, address or phone, and none used twice."""

import re
from collections import Counter, defaultdict
from collections.abc import MutableMapping
from functools import lru_cache

from tagstream.errors import TagstreamError
from tagstream_plugins.redaction.words import folded, is_unspaced

PLACEHOLDER = re.compile(r"\[([A-Z][A-Z0-9_]{0,39})_([0-9]{1,9})\]")
#: What could still become one, at the end of the text.
UNFINISHED = re.compile(r"\[(?:[A-Z][A-Z0-9_]{0,49})?\Z")
LONGEST = 52
PATTERN_TAGS = ("PHONE", "CARD", "EMAIL")


@lru_cache(maxsize=256)
def plain_tag(tag: str) -> str:
    """A model's tag as a placeholder can hold it."""
    return re.sub(r"^[^A-Z]+", "", re.sub(r"[^A-Z0-9]", "_", tag.upper()))[:40] or "NAME"


class Numbering:
    """Writes `mapping`, from each placeholder to its text, and goes on from what it holds."""

    def __init__(self, mapping: MutableMapping[str, str]) -> None:
        self.mapping = mapping
        self.names: list[tuple[str, str]] = []  # those that the map came with, and their tags
        self._last: Counter[str] = Counter()
        self._known: dict[tuple[str, ...], str] = {}
        self._bearers: dict[tuple[str, str], set[str]] = defaultdict(set)
        for placeholder, text in mapping.items():
            parts = PLACEHOLDER.fullmatch(placeholder) if isinstance(placeholder, str) else None
            if not parts or not isinstance(text, str):
                raise TagstreamError("A map goes from placeholders such as [PERSON_1] to text.")
            if text != placeholder:
                tag = parts[1]
                self._last[tag] = max(self._last[tag], int(parts[2]))
                self._note(placeholder, text, tag)
                if _is_name(text, tag):
                    self.names.append((text, tag))

    def placeholder(self, text: str, tag: str) -> str:
        found = self._known.get(_identity(text, tag)) or self._namesake(text, tag) or self._new(tag)
        if found not in self.mapping or _parts(text) > _parts(self.mapping[found]):
            self.mapping[found] = text
            self._note(found, text, tag)
        return found

    def lookalike(self, text: str) -> str:
        """The input held a placeholder. It stays if its number is free, and takes that number."""
        if self.mapping.setdefault(text, text) == text:
            return text
        return self.placeholder(text, text[1:].rpartition("_")[0])

    def _new(self, tag: str) -> str:
        while True:
            self._last[tag] += 1
            if (placeholder := f"[{tag}_{self._last[tag]}]") not in self.mapping:
                return placeholder

    def _note(self, placeholder: str, text: str, tag: str) -> None:
        self._known[_identity(text, tag)] = placeholder
        for part in _parts(text) if _is_name(text, tag) else ():
            self._bearers[tag, part].add(placeholder)

    def _namesake(self, text: str, tag: str) -> str | None:
        """The one person whose name holds this one, or is held in it."""
        if not _is_name(text, tag):
            return None
        parts = _parts(text)
        bearers = sorted((self._bearers.get((tag, part), set()) for part in parts), key=len)
        fuller = bearers[0].intersection(*bearers[1:]) if bearers else set()
        shorter = {self._known.get((tag, part), "") for part in parts}
        found = fuller or {one for one in shorter if _parts(self.mapping.get(one, text)) < parts}
        return next(iter(found)) if len(found) == 1 else None


def _is_name(text: str, tag: str) -> bool:
    return tag not in PATTERN_TAGS and not PLACEHOLDER.fullmatch(text)


def _parts(name: str) -> set[str]:
    if is_unspaced(name):  # the whole, and the given name
        return {name, name[-2:]}
    return {word for word in folded(name) if word.isalnum()}


def _identity(text: str, tag: str) -> tuple[str, ...]:
    if PLACEHOLDER.fullmatch(text):
        return "", text
    words = folded(text)
    if tag in ("PHONE", "CARD"):
        return tag, "".join(filter(str.isalnum, words))
    return tag, *words
