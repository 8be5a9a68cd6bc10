"""Finds listed phrases in arriving text, as whole words, whatever their case and spacing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tagstream.errors import TagstreamError
from tagstream_plugins.redaction.words import MAX_WORD, TOKEN, fold, folded

Key = tuple[str, ...]
UNDECIDED = -1
MAX_TOKENS = 64
_WORDS_ONLY = bytes(code if chr(code).isalpha() else 32 for code in range(256)).lower()
_GAP = re.compile(r"\s{0,16}")


class Phrases:
    def __init__(self) -> None:
        self.keys: set[Key] = set()
        self.firsts: Counter[str] = Counter()
        self._beginnings: Counter[Key] = Counter()
        self._all_words = True  # no phrase begins with a digit or a sign
        self.longest = 2 * MAX_WORD  # of any word; accents may double its length

    def add(self, key: Key) -> None:
        if key not in self.keys:
            self.keys.add(key)
            self.firsts[key[0]] += 1
            self._all_words &= key[0].isalpha()
            self._beginnings.update(key[:length] for length in range(1, len(key)))

    def remove(self, key: Key) -> None:
        self.keys.remove(key)
        count_down(self.firsts, key[0])
        for length in range(1, len(key)):
            count_down(self._beginnings, key[:length])

    def skip(self, text: str, at: int, stop: int) -> int:
        """A quick look: no phrase starts from `at` to before the place that this returns."""
        end = text.rfind(" ", at, stop) + 1
        plain = text[at:end]
        if not (end and self._all_words and plain.isascii()):
            return at
        words = plain.encode().translate(_WORDS_ONLY).decode().split()
        return end if self.firsts.keys().isdisjoint(words) else at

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
        while token and len(token[0]) <= self.longest:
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


def count_down(counts: Counter, key: object) -> bool:
    """True if that was the last."""
    counts[key] -= 1
    if not counts[key]:
        del counts[key]
    return key not in counts


@lru_cache(maxsize=4)
def listed(lines: Iterable[str]) -> Phrases:
    phrases = Phrases()
    for key in filter(None, map(folded, lines)):
        if len(key) > MAX_TOKENS or max(map(len, key)) > phrases.longest:
            raise TagstreamError(
                f"A listed phrase can have at most {MAX_TOKENS} words of {phrases.longest} letters."
            )
        phrases.add(key)
    return phrases
