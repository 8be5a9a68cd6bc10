"""Finds listed phrases in arriving text, as whole words, whatever their case and spacing."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from tagstream.errors import TagstreamError
from tagstream_plugins.redaction.words import MAX_WORD, TOKEN, fold, folded

Key = tuple[str, ...]
UNDECIDED = -1
MAX_TOKENS = 64
MAX_LETTERS = 2 * MAX_WORD  # accents may double a word's length
_GAP = re.compile(r"\s{0,16}")


class Phrases:
    """Each dictionary counts how many times the phrases that were added need its key."""

    def __init__(self) -> None:
        self.keys: dict[Key, int] = {}
        self.firsts: dict[str, int] = {}
        self._beginnings: dict[Key, int] = {}

    def add(self, key: Key, times: int = 1) -> None:
        _count(self.keys, key, times)
        _count(self.firsts, key[0], times)
        for length in range(1, len(key)):
            _count(self._beginnings, key[:length], times)

    def remove(self, key: Key) -> bool:
        """Undo one `add`. True if that was the last."""
        self.add(key, -1)
        return key not in self.keys

    def find(self, text: str, at: int, stop: int, final: bool) -> Iterator[tuple[int, int, Key]]:
        """The longest phrase at each word that starts from `at` to before `stop`.

        Its end is UNDECIDED if text that is yet to come could change it.
        """
        firsts, size = self.firsts, len(text)
        for token in TOKEN.finditer(text, at):
            start, end = token.span()
            if start >= stop:
                return
            if fold(token[0]) in firsts or end == size:
                end, key = self._longest(text, token, final)
                if end:
                    yield start, end, key

    def _longest(self, text: str, token: re.Match[str] | None, final: bool) -> tuple[int, Key]:
        key: Key = ()
        best = 0, key
        while token and len(token[0]) <= MAX_LETTERS:
            if token.end() == len(text) and not final:
                return UNDECIDED, key
            key += (fold(token[0]),)
            if key in self.keys:
                best = token.end(), key
            if key not in self._beginnings:
                break
            after = _GAP.match(text, token.end()).end()  # type: ignore[union-attr]
            if after == len(text) and not final:
                return UNDECIDED, key
            token = TOKEN.match(text, after)
        return best


def _count(counts: dict[Any, int], key: Any, times: int) -> None:
    if count := counts.pop(key, 0) + times:
        counts[key] = count


@lru_cache(maxsize=4)
def listed(lines: Iterable[str]) -> Phrases:
    phrases = Phrases()
    for key in filter(None, map(folded, lines)):
        if len(key) > MAX_TOKENS or max(map(len, key)) > MAX_LETTERS:
            raise TagstreamError(
                f"A listed phrase can have at most {MAX_TOKENS} words of {MAX_LETTERS} letters."
            )
        phrases.add(key)
    return phrases
