"""Spares the rules the text that they could not touch, which is most of it.

It knows only which ASCII tokens might wake a rule. In any doubt it says so, and the rules decide.
It runs in the same compiled call as the model, since a call costs more than its work.
"""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import accumulate, chain
from types import MethodType
from typing import Any

import numba
import numpy as np

from tagstream.jit import inner, kernel
from tagstream.native.linking import Pinned, address_of, call, code_point, entry, unpin
from tagstream_plugins.redaction.numbers import FEWEST_DIGITS
from tagstream_plugins.redaction.patterns import ADDRESS_SIGNS, DIGIT_NAMES
from tagstream_plugins.redaction.phrases import Phrases
from tagstream_plugins.redaction.words import MAX_WORD
from tagstream_plugins.tasks.tagging.shortcut import ADVANCE_GIVES, ADVANCE_TAKES, Hurrying, advance

Array = np.ndarray
#: Takes a text, its offset, how much of it is written, and whether it ends there. Gives a verdict,
#: the place in the text that it holds up to, and what the model has found, if anything.
Reader = Callable[[str, int, int, bool], tuple[int, int, Any]]

# The verdicts: no rule applies; no pattern does; any may.
PLAIN, NO_PATTERN, DOUBTFUL = range(3)
# What a token may be: the first of a phrase, a sign of an address, a digit's name, or the beginning
# of one of the last two.
_PHRASE, _ADDRESS, _SPOKEN, _BEGINNING = 1, 2, 4, 8
_ANYTHING = _PHRASE | _ADDRESS
_SLOTS = 65_521  # a prime. Tokens that share a slot only cost time, so none is ever removed.
_SIGN, _DIGIT, _LETTER, _UNKNOWN = range(4)
_KINDS = np.array([chr(code).isdigit() + 2 * chr(code).isalpha() for code in range(128)], np.uint8)
_SMALL = np.frombuffer(bytes(range(128)).lower(), np.uint8)
_SPACE = ord(" ")
_PINNED = numba.typeof((np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.uint8)))


class Gate:
    def __init__(self, lists: Iterable[Phrases], numbered: bool) -> None:
        self._alarms = _first_alarms(numbered, *lists).copy()
        self._slots = self._alarms.data
        #: No phrase starts from `at` to before `next_phrase(text, at, stop)`.
        self.next_phrase = MethodType(_compiled_next_phrase(), self._alarms)  # a quicker `partial`

    def watch_for(self, first: str) -> None:
        """Stop at this token from now on, since a phrase begins with it."""
        _flag(self._slots, first, _PHRASE)

    def reader(self, model: Any) -> tuple[Reader, object]:
        """For a model's `Stages`: a reader, and what must be kept for as long as it is used."""
        if not isinstance(model, Hurrying):  # too slow for the gate to matter
            return MethodType(_read_slowly, model), None
        address, compiled = _compiled_read()
        addresses = np.array([address, model.shortcut.tables.address])
        pinned = Pinned(addresses, model.memory, self._alarms)
        return MethodType(compiled, pinned.address), (pinned, model)


def _read_slowly(model: Any, text: str, base: int, at: int, final: bool) -> tuple[int, int, Any]:
    labels = model.read(text, base, final)
    return DOUBTFUL, model.settled - base, labels


@cache
def _compiled_next_phrase() -> Any:
    return entry(_next_phrase, np.empty(0, np.uint8), "", 0, 0)


@cache
def _compiled_read() -> tuple[int, Any]:
    return address_of(advance, *ADVANCE_TAKES), entry(_read, 0, "", 0, 0, True)


def _flag(slots: memoryview, token: str, flag: int) -> None:
    if token.isascii():  # the gate stops at any other
        slots[int.from_bytes(token.encode()) % _SLOTS] |= flag


@lru_cache(maxsize=4)
def _first_alarms(numbered: bool, *lists: Phrases) -> Array:
    alarms = np.zeros(_SLOTS, np.uint8)
    for token in chain("[" if numbered else "", *(phrases.firsts for phrases in lists)):
        _flag(alarms.data, token, _PHRASE)  # "[" may begin a placeholder in the input
    for word in (*ADDRESS_SIGNS, *DIGIT_NAMES):
        _flag(alarms.data, word, _ADDRESS if word in ADDRESS_SIGNS else _SPOKEN)
        for beginning in accumulate(word):
            _flag(alarms.data, beginning, _BEGINNING)
    return alarms


@inner
def _token(alarms: Array, text: str, at: int) -> tuple[int, int, int]:
    """The end, kind and flags of the letters, the digits or the one sign at `at`."""
    kind, slot = _UNKNOWN, 0
    for end in range(at, len(text)):
        code = code_point(text, end)
        if code >= len(_KINDS):
            return at, _UNKNOWN, _ANYTHING
        if end > at and _KINDS[code] != kind:
            return end, kind, alarms[slot]
        kind, slot = _KINDS[code], (slot * 256 + _SMALL[code]) % _SLOTS
        if kind == _SIGN:
            return end + 1, kind, alarms[slot] if code != _SPACE else 0
    is_ordinary = kind == _LETTER and not alarms[slot] & _BEGINNING  # though unfinished
    return len(text), kind, _PHRASE if is_ordinary else _ANYTHING


@kernel
def _next_phrase(alarms: Array, text: str, at: int, stop: int) -> int:
    while at < stop:
        end, _, flags = _token(alarms, text, at)
        if flags & _PHRASE:
            return at
        at = end
    return stop


@inner
def _has_no_pattern(alarms: Array, text: str, at: int, stop: int) -> bool:
    """True if no address or number can touch `text[at:stop]`, which ends in white space.

    By the end of the next ordinary word, an address has shown a sign and a number its digits.
    """
    digits = 0
    while True:
        end, kind, flags = _token(alarms, text, at)
        digits += end - at if kind == _DIGIT else 1 if flags & _SPOKEN else 0
        if flags & _ADDRESS or digits >= FEWEST_DIGITS:
            return False
        if kind == _LETTER and not flags & _SPOKEN:
            if at >= stop:
                return True
            digits = 0
        at = end


@kernel
def _read(address: int, text: str, base: int, at: int, final: bool) -> tuple[int, int, Any]:
    addresses, memory, alarms = unpin(address, _PINNED)
    arguments = text, base, final, False, memory, addresses[1]
    settled, found = call(addresses[0], ADVANCE_GIVES, arguments)
    safe = stop = settled - base
    while stop > at and code_point(text, stop - 1) > _SPACE:  # the rest may yet join something
        stop -= 1
    if final or safe - stop > MAX_WORD or not _has_no_pattern(alarms, text, at, stop):
        return DOUBTFUL, safe, found
    is_plain = found is None and _next_phrase(alarms, text, at, stop) == stop
    return PLAIN if is_plain else NO_PATTERN, stop, found
