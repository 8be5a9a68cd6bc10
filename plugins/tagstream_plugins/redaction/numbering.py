"""Keeps a map: a placeholder for each spelling, and one number for the spellings of one thing."""

import re
import threading
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, MutableMapping
from functools import partial
from itertools import islice

from tagstream.errors import TagstreamError
from tagstream_plugins.redaction.placeholders import ANY_FORM, PLACEHOLDER

NUMBERS = frozenset(["PHONE", "CARD", "ACCOUNT", "ID"])
NO_NAMES = NUMBERS | {"ADDRESS", "EMAIL", "BIRTH_DATE", "IP", "USERNAME", "SECRET"}
NAMESAKES = 8  # the latest people of each name whom a text may bring to mind

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_is_unspaced = re.compile(f"[{_UNSPACED}]").match
_ACCENTS = re.compile("[\u0300-\u036f]")
_ESCAPED_SPACE = re.compile(r"\\[nrt]|%20")
_lock = threading.RLock()  # threads may share a map


class Additions:
    """Follows a map that others add to."""

    def __init__(self, mapping: Mapping[str, str]) -> None:
        self.mapping, self.seen = mapping, 0

    def take(self) -> list[str]:
        """The keys added since the last call, or all of them if there is no telling."""
        with _lock:
            count, self.seen = len(self.mapping) - self.seen, len(self.mapping)
            if count > 0 and isinstance(self.mapping, dict):
                return list(islice(reversed(self.mapping), count))[::-1]
            return list(self.mapping) if count else []


class Numbering:
    """Adds to `mapping`, from each placeholder to its text, and never changes an entry.

    Where JSON spelt a value in a way of its own, as a number or with escapes that it did not need,
    a second entry says how: from the placeholder in its quotes to that spelling.
    """

    def __init__(self, mapping: MutableMapping[str, str]) -> None:
        if not isinstance(mapping, MutableMapping):
            raise TagstreamError("A map is a dictionary, from placeholders to text.")
        self.mapping, self._additions = mapping, Additions(mapping)
        self._latest: tuple[str, str] | None = None
        self._last: Counter[str] = Counter()  # for a tag such as PERSON, or a stem, PERSON_1
        self._placeholders: dict[str, list[str]] = {}  # by text
        self._tags: dict[str, str] = {}  # by text
        self._stems: dict[tuple[str, ...], str] = {}  # by what its spellings have in common
        self._bearers: dict[tuple[str, str], set[str]] = defaultdict(set)  # stems, by part of name
        self._by_rarest_word: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, deque[str]] = defaultdict(partial(deque, maxlen=NAMESAKES))
        self._catch_up()

    def follows(self, mapping: MutableMapping[str, str]) -> bool:
        """Whether this is its map, and has only grown."""
        if mapping is not self.mapping or len(mapping) < self._additions.seen:
            return False
        return self._latest is None or mapping.get(self._latest[0]) == self._latest[1]

    def placeholder(self, text: str, tag: str, quote: str = "", spelling: str | None = None) -> str:
        """`quote` is that of the JSON string in which it will stand."""
        mapping = self.mapping
        with _lock:
            self._catch_up()
            for found in self._placeholders.get(text, ()):
                if mapping.get(found) == text and (
                    not quote or mapping.get(quote + found + quote) == spelling
                ):
                    return found
            stem = self._stem(text, tag) or tag
            while True:
                self._last[stem] += 1
                if (found := f"[{stem}_{self._last[stem]}]") not in mapping and found != text:
                    break
            if spelling is not None:
                mapping[quote + found + quote] = spelling
            mapping[found] = text
            self._additions.seen = len(mapping)
            self._note(found, text)
            return found

    def reserve(self, placeholder: str) -> bool:
        """The input held this. If its number is free, nothing will get it: it stands for itself."""
        with _lock:
            return self.mapping.setdefault(placeholder, placeholder) == placeholder

    def known(self, text: str | None = None) -> dict[str, str]:
        """What the map holds, with its tags: all of it, or what `text` may mention."""
        with _lock:
            self._catch_up()
            if text is None or not self._tags:
                return dict(self._tags)
            words = set(_words(text))
            if _ESCAPED_SPACE.search(text):
                words.update(_words(_ESCAPED_SPACE.sub(" ", text)))
            return {
                value: self._tags[value]
                for index in (self._by_rarest_word, self._by_name)
                for word in sorted(filter(index.__contains__, words))
                for value in index[word]
            }

    def _catch_up(self) -> None:
        for key in self._additions.take():
            text = self.mapping[key]
            bare = key.strip('\\"') if isinstance(key, str) else ""
            if not PLACEHOLDER.fullmatch(bare) or not isinstance(text, str):
                raise TagstreamError("A map goes from placeholders such as [PERSON_1] to text.")
            if bare == key != text:
                self._note(key, text)

    def _note(self, placeholder: str, text: str) -> None:
        tag, number, spelling = PLACEHOLDER.fullmatch(placeholder).groups()  # type: ignore[union-attr]
        stem, last = f"{tag}_{number}", self._last
        last[tag] = max(last[tag], int(number))
        last[stem] = max(last[stem], int(spelling or 1))
        self._latest = placeholder, text
        self._placeholders.setdefault(text, []).append(placeholder)
        if text in self._tags or ANY_FORM.fullmatch(text) or not (words := _words(text)):
            return
        self._stems.setdefault(_identity(words, tag), stem)
        if tag not in NO_NAMES:
            for word in words:
                self._by_name[word].append(text)
            for part in _parts(words):
                self._bearers[tag, part].add(stem)
        elif len(text) < 4:  # a house number, say, which gives nobody away
            return
        self._tags[text] = tag
        rarest = self._by_rarest_word
        rarest[min(words, key=lambda word: (len(rarest.get(word, ())), -len(word)))].append(text)

    def _stem(self, text: str, tag: str) -> str | None:
        """That of the same thing spelt otherwise, or of the one person whose name holds this."""
        if ANY_FORM.fullmatch(text) or not (words := _words(text)):
            return None
        if (stem := self._stems.get(_identity(words, tag))) or tag in NO_NAMES:
            return stem
        bearers = sorted((self._bearers.get((tag, part), set()) for part in _parts(words)), key=len)
        fuller = bearers[0].intersection(*bearers[1:])
        return fuller.pop() if len(fuller) == 1 else None


def _words(text: str) -> list[str]:
    """Without case, accents or full width."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(text.casefold())


def _identity(words: list[str], tag: str) -> tuple[str, ...]:
    return (tag, "".join(words)) if tag in NUMBERS else (tag, *words)


def _parts(words: list[str]) -> list[str]:
    """Of a name. A Chinese one has the whole, and the given name."""
    return ["".join(words), "".join(words[-2:])] if _is_unspaced(words[0]) else words
