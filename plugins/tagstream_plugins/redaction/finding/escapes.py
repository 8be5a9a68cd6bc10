"""Fills the window, undoing JSON, percent and HTML escapes, nested ones too, and colour codes."""

from html.entities import name2codepoint
from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream_plugins.redaction.finding.window import (
    ALNUM,
    BREAK,
    BY_KIND,
    CODE,
    FILLED,
    FIRST,
    PATH,
    READ,
    ROOM,
    STARVED,
    Array,
)

BACKSLASH, PERCENT, AMPERSAND, ESCAPE, QUOTE, APOSTROPHE, SLASH, HASH = b"\\%&\x1b\"'/#"
COLON, SEMICOLON, BRACKET, BLANK, LF, CR, TAB = b":;[ \n\r\t"
_N, _R, _T, _U, _X, _M, _A, _Z, _ZERO, _NINE, _DRIVE_C, _DRIVE_H = b"nrtuxmaz09CH"
DEEPEST = 4
_NAMED = sorted((int.from_bytes(k.encode()), v) for k, v in (name2codepoint | {"apos": 39}).items())
_NAMES, _NAMED_CODES = (np.array(column) for column in zip(*_NAMED, strict=True))

# Each of these reads what follows an escape's first character, from `i`. It gives the character
# meant and the escape's end, or -1 if this is no escape.


@inner(forceinline=True)
def _code(codes: Array, i: int, w: Array) -> Any:
    if i < len(codes):
        return np.int64(codes[i])
    w[STARVED] = 1
    return np.int64(0)


@inner(forceinline=True)
def _digit(code: Any) -> int:
    """Its value as a hexadecimal digit, or 99."""
    if _ZERO <= code <= _NINE:
        return code - _ZERO
    return (code | 32) - _A + 10 if _A <= code | 32 < _A + 6 else 99


@inner
def _hexadecimal(codes: Array, start: int, end: int, w: Array) -> int:
    value: Any = np.int64(0)
    for i in range(start, end):
        digit = _digit(_code(codes, i, w))
        if digit > 15:
            return -1
        value = 16 * value + digit
    return value


@inner
def _backslashed(codes: Array, i: int, w: Array) -> tuple[int, int]:
    """In a Windows path, \\n and \\t begin a name. PATH is how many backslashes part its names."""
    run = 1
    while run < 8 and _code(codes, i, w) == BACKSLASH:
        run, i = run + 1, i + 1
    code, last = _code(codes, i, w), w[FILLED] - 1
    if code in (QUOTE, APOSTROPHE, SLASH):
        return code, i + 1
    if code in (_U, _X):
        end = i + (5 if code == _U else 3)
        value = _hexadecimal(codes, i + 1, end, w)
        if value >> 10 == 0x36:  # the first of a surrogate pair
            second = _hexadecimal(codes, end + run + 1, end + run + 5, w)
            if second >> 10 == 0x37:
                return 0x10000 + ((value & 1023) << 10 | second & 1023), end + run + 5
        if value >= 0:
            return value, end
    if code in (_N, _R, _T):
        is_drive = w[last] & CODE == COLON and _DRIVE_C <= w[last - 1] & CODE <= _DRIVE_H
        in_path = w[PATH] == run or (is_drive and not w[last - 2] & ALNUM)
        if not (in_path and _A <= _code(codes, i + 1, w) <= _Z):
            return LF if code == _N else CR if code == _R else TAB, i + 1
    if _A <= code | 32 <= _Z:
        w[PATH] = run
    return BACKSLASH, i


@inner
def _percent(codes: Array, i: int, w: Array) -> tuple[int, int]:
    value, end = _hexadecimal(codes, i, i + 2, w), i + 2
    if value < 0xC2 or value > 0xF4:
        return value if BLANK <= value < 127 or value in (LF, CR, TAB) else -1, end
    more = 1 + (value >= 0xE0) + (value >= 0xF0)
    value &= 0x3F >> more
    for _ in range(more):
        if _code(codes, end, w) != PERCENT:
            return -1, end
        end += 3 if _hexadecimal(codes, end + 1, end + 3, w) == PERCENT else 1  # escaped twice
        byte, end = _hexadecimal(codes, end, end + 2, w), end + 2
        if byte >> 6 != 2:
            return -1, end
        value = value << 6 | byte & 0x3F
    return value, end


@inner
def _entity(codes: Array, i: int, w: Array) -> tuple[int, int]:
    value = radix = 0
    if _code(codes, i, w) == HASH:
        radix = 16 if _code(codes, i + 1, w) | 32 == _X else 10
        i += 1 + (radix == 16)
    for end in range(i, i + 9):
        code = _code(codes, end, w)
        if code == SEMICOLON and radix and end > i:
            return value, end + 1
        if code == SEMICOLON:
            for index in range(len(_NAMES)):
                if _NAMES[index] == value:
                    return _NAMED_CODES[index], end + 1
        if (_digit(code) >= radix) if radix else not _A <= code | 32 <= _Z:
            break
        value = value * radix + _digit(code) if radix else value << 8 | code
    return -1, i


@inner
def _colour(codes: Array, i: int, w: Array) -> tuple[int, int]:
    if _code(codes, i, w) == BRACKET:
        for end in range(i + 1, i + 24):
            code = _code(codes, end, w)
            if not _ZERO <= code <= SEMICOLON:
                return BLANK if code == _M else -1, end + 1
    return -1, i


@inner
def _unescape(codes: Array, i: int, w: Array) -> tuple[Any, int]:
    """What an escape gives may begin another, as in &amp;eacute; and %2520."""
    code, end = np.int64(codes[i]), i + 1
    for _ in range(DEEPEST):
        if code == BACKSLASH:
            meant, after = _backslashed(codes, end, w)
        elif code == PERCENT:
            meant, after = _percent(codes, end, w)
        elif code == AMPERSAND:
            meant, after = _entity(codes, end, w)
        elif code == ESCAPE:
            meant, after = _colour(codes, end, w)
        else:
            break
        if not 0 <= meant < 0x110000:
            break
        code, end, again = meant, after, not (code == meant == BACKSLASH)
        if not again:
            break
    return code, end


@inner
def fill(codes: Array, base: int, flush: bool, kinds: Array, flagged: Array, w: Array) -> bool:
    """Add what fits of `codes`, which begin at offset `base`. True if more is left for later."""
    i, filled = w[READ] - base, w[FILLED]
    while i < len(codes) and filled < FIRST + ROOM:
        code, end = np.int64(codes[i]), i + 1
        if code in (BACKSLASH, PERCENT, AMPERSAND, ESCAPE):
            path, w[FILLED], w[STARVED] = w[PATH], filled, 0
            code, end = _unescape(codes, i, w)
            if w[STARVED] and not flush:
                w[PATH] = path
                break
        value = flagged[code] if code < len(flagged) else code | BY_KIND[kinds[code]]
        if value & BREAK or code == QUOTE:
            w[PATH] = 0
        w[filled], w[filled + ROOM + 1] = value, base + i
        i, filled = end, filled + 1
    w[READ] = w[filled + ROOM + 1] = base + i
    w[FILLED] = filled
    return filled == FIRST + ROOM and i < len(codes)
