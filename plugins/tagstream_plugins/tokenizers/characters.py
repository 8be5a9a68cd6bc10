"""What kind each character is, and its plain form, as tables that kernels can index."""

import unicodedata
from functools import cache

import numpy as np

# Letters and digits come first. UNSPACED letters are those of scripts written without spaces.
LOWER, UPPER, DIGIT, CASELESS, UNSPACED, MARK, PUNCTUATION, SYMBOL, SPACE, LINE_BREAK = range(10)
FOLDED = 0x10000  # characters from here on are their own plain form

_BY_CATEGORY = {
    **{"Ll": LOWER, "Lu": UPPER, "Lt": UPPER, "Lo": CASELESS, "Lm": CASELESS, "Nd": DIGIT},
    **dict.fromkeys(["Mn", "Mc", "Me", "Cf"], MARK),
    **dict.fromkeys(["Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po"], PUNCTUATION),
    "Zs": SPACE,
}
# Asking about every code point would take a third of a second; the rest lie in uniform blocks.
_VARIED = [(0, 0x3400), (0xA000, 0xAC00), (0xFB00, 0x10000), (0x1D400, 0x1D800)]
_BLOCKS = [
    (0x3400, 0xA000, UNSPACED),
    (0xAC00, 0xD800, CASELESS),
    (0xF900, 0xFB00, UNSPACED),
    (0x10000, 0x1D000, CASELESS),
    (0x1E000, 0x1F000, CASELESS),
    (0x1F3FB, 0x1F400, MARK),  # skin tones
    (0x20000, 0x40000, UNSPACED),
    (0xE0000, 0xE0200, MARK),  # tags and variation selectors
]
_UNSPACED_SCRIPTS = [(0xE00, 0x10A0), (0x1780, 0x1800), (0x3000, 0x3130), (0xFF66, 0xFFA0)]


@cache
def kinds() -> np.ndarray:
    table = np.full(0x110000, SYMBOL, np.uint8)
    for first, last in _VARIED:
        categories = map(unicodedata.category, map(chr, range(first, last)))
        table[first:last] = [_BY_CATEGORY.get(category, SYMBOL) for category in categories]
    for first, last, kind in _BLOCKS:
        table[first:last] = kind
    for first, last in _UNSPACED_SCRIPTS:
        table[first:last][table[first:last] == CASELESS] = UNSPACED
    table[list(b"\t\x1c\x1d\x1e\x1f")] = SPACE
    table[[*b"\n\r\v\f\x85", 0x2028, 0x2029]] = LINE_BREAK
    return table


@cache
def plain_forms() -> np.ndarray:
    """Each character in lower case and at normal width, with straight quotes."""
    table = np.arange(FOLDED, dtype=np.uint32)
    for code in np.flatnonzero(kinds()[:FOLDED] == UPPER).tolist():
        table[code] = ord(chr(code).lower()[0])
    table[0xFF01:0xFF5F] = table[0x21:0x7F]
    for fancy, plain in zip("‘’ʼ´“”„‐‑", "''''\"\"\"--", strict=True):
        table[ord(fancy)] = ord(plain)
    return table
