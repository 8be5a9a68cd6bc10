"""The tokenizer's view of the text: characters with their escapes undone, each with its flags.

A stream's whole state is one int64 array, `w`: counters, a table's header, the window of
characters, and `ROOM` further on, each character's offset in the text. Reading past the last
character sets STARVED, and what was concluded is then dropped and tried again with more text.
That is why chunking cannot matter to any rule.
"""

import string
import unicodedata
from functools import cache
from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream_plugins.tokenizers import characters

Array = np.ndarray

CURSOR, FILLED, READ, STARVED, PATH, STEPS, ENDED, SPACES, BREAKS, LAST_FORM = range(10)
CLUSTER, CLUSTER_END, ARMOUR, GOES_ON, COLUMN, CELL, QUOTED, PLAIN_ROW, COLUMNS = range(10, 19)
MAX_COLUMNS = 32
HEADER, ROW = 19, 19 + 2 * MAX_COLUMNS
BEHIND = 4  # characters kept before the cursor
FIRST = ROW + 2 * MAX_COLUMNS + BEHIND
ROOM = 1024  # over twice what any rule reads
SIZE = FIRST + 2 * ROOM + 2

CODE = (1 << 21) - 1
# As NumPy numbers, or Numba would compile a helper again for each that it is called with.
_BITS: Any = 1 << np.arange(63)
LOWER, UPPER, CASELESS, MARK, DIGIT, HAN, SPACE, BREAK, SIGN = _BITS[21:30]
LETTER = LOWER | UPPER | CASELESS | MARK
ALNUM = LETTER | DIGIT
_ALNUM = string.ascii_letters + string.digits
_SETS = (
    string.hexdigits,
    _ALNUM + "+/",
    _ALNUM + "_-",
    "-._+%'",
    "-./:_",
    " -./()_",
    "-=*#_.~",
    "\"'`,=<>:|;[]{}",
)
HEX, BASE64, KEY, IN_MAILBOX, JOINS, IN_PHONE, REPEATS, SEPARATES = _BITS[32:40]
#: By `characters.kinds()`.
BY_KIND = np.array([LOWER, UPPER, DIGIT, CASELESS, HAN, MARK, SIGN, SIGN, SPACE, SPACE | BREAK])


@cache
def flagged() -> Array:
    """What the window holds for each of the first 65,536 characters: flags and a usual form."""
    kinds = characters.kinds()[: characters.FOLDED]
    usual = np.arange(len(kinds))
    usual[0xFF01:0xFF5F] = usual[0x21:0x7F]
    for code in np.flatnonzero(kinds == characters.DIGIT).tolist():
        usual[code] = ord("0") + unicodedata.digit(chr(code))
    alike = {"'": "‘’ʼ´", '"': "“”„", "-": "‐‑‒–−\u00ad\u200b\u2060", " ": "\ufeff", "\ufffd": "\0"}
    for plain, others in alike.items():
        usual[list(map(ord, others))] = ord(plain)
    usual[kinds == characters.SPACE] = ord(" ")
    usual[ord("\t")] = ord("\t")
    table = np.arange(len(kinds)) | BY_KIND[kinds]
    for bit, members in enumerate(_SETS, 32):
        table[list(members.encode())] |= 1 << bit
    return table[usual]


@inner(forceinline=True)
def at(w: Array, i: int) -> Any:
    if i < w[FILLED]:
        return w[i]
    w[STARVED] = 1
    return np.int64(SPACE | BREAK)


@inner(forceinline=True)
def char(w: Array, i: int) -> Any:
    return at(w, i) & CODE


@inner(forceinline=True)
def skip(w: Array, i: int, flags: int, most: int) -> Any:
    """The end of the run, at most so long, of characters that have any of these flags."""
    end = np.int64(i)
    while end < i + most and at(w, end) & flags:
        end += 1
    return end


@inner(forceinline=True)
def count(w: Array, start: int, end: int, flags: int) -> Any:
    found = np.int64(0)
    for i in range(start, end):
        found += w[i] & flags != 0
    return found


@inner
def spells(w: Array, i: int, word: Array) -> bool:
    """`word` is a row of `spellings`."""
    for place in range(len(word)):
        if word[place] == 0:
            break
        if char(w, i + place) != word[place]:
            return False
    return True


def spellings(*words: str) -> Array:
    """A row of codes for each word, padded with zeros."""
    return np.array(words).view(np.uint32).reshape(len(words), -1)
