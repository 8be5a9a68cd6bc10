"""The kernel that cuts the window into steps, and notes what later stages need of each."""

from typing import Any

import numpy as np

from tagstream.jit import end_sentence, inner
from tagstream_plugins.redaction.finding import forms
from tagstream_plugins.redaction.finding.columns import end_cell, end_row, see_sign, see_word
from tagstream_plugins.redaction.finding.escapes import CR, LF, TAB, fill
from tagstream_plugins.redaction.finding.figures import OPEN, PLUS, number, numerals
from tagstream_plugins.redaction.finding.forms import (
    HYPHEN,
    LONGEST,
    armour,
    credentials,
    fixed_form,
    key_end,
    placeholder,
    public_host,
)
from tagstream_plugins.redaction.finding.tables import SEED, short, spell
from tagstream_plugins.redaction.finding.window import (
    ALNUM,
    ARMOUR,
    BEHIND,
    BREAK,
    BREAKS,
    CLUSTER,
    CLUSTER_END,
    CODE,
    COLUMN,
    COLUMNS,
    CURSOR,
    DIGIT,
    ENDED,
    FILLED,
    FIRST,
    GOES_ON,
    HAN,
    HEADER,
    JOINS,
    KEY,
    LAST_FORM,
    LETTER,
    LOWER,
    MARK,
    PATH,
    REPEATS,
    ROOM,
    SEPARATES,
    SIGN,
    SPACE,
    SPACES,
    STARVED,
    STEPS,
    UPPER,
    Array,
    at,
    char,
    count,
    skip,
)

# A step's notes. WHOLE is its HASH, but where a word was cut at its capitals, the first piece has
# the word's and the others 0. CLUSTER_SHAPE tells of the run of letters and signs that it is part
# of, HEADING is two keys, and SPELLING holds its first characters from the window.
START, END, FORM, GAP, LENGTH, HASH, WHOLE, CLUSTER_SHAPE, HEADING = range(9)
SPELLING, NOTES = 10, 34
GLUED, ONE_SPACE, SPACED, NEW_LINE, BLANK_LINE, BEGINNING = range(6)
MAX_GAP = 256  # so much white space ends a sentence
MAX_WORD = 64
_SIGN_BITS = np.zeros(128, np.int64)
for _bit, _signs in enumerate((b"!#$%^&*+?~", b"@", b".", b"_", b"-", b"/\\", b"()"), 3):
    _SIGN_BITS[list(_signs)] = 1 << _bit
#: The signs that make a step a piece of something else: all but brackets.
SIGN_BITS = np.bitwise_or.reduce(_SIGN_BITS) - _SIGN_BITS[OPEN]
#: A cluster is a plain path if, of the bits that tell, it has only the slash's.
PATH_BITS, PLAIN_PATH = 2 | _SIGN_BITS[ord("!")] | _SIGN_BITS[ord("/")], _SIGN_BITS[ord("/")]


@inner
def _word(w: Array, p: int) -> tuple[int, int]:
    """Letters, cut at a change to capitals; or letters and digits, with signs between digits."""
    end = skip(w, p, ALNUM, MAX_WORD)
    if not count(w, p, end, DIGIT):
        for i in range(p + 2, end - 1):
            if w[i] & UPPER and w[i - 1] & LOWER and w[i + 1] & LOWER:
                return i, forms.WORD
        return end, forms.WORD
    while (
        end < p + MAX_WORD and w[end - 1] & DIGIT and at(w, end) & JOINS and at(w, end + 1) & DIGIT
    ):
        end = skip(w, end + 1, ALNUM, MAX_WORD)
    return end, forms.MIXED if count(w, p, end, LETTER) else forms.FIGURES


@inner
def _token(w: Array, p: int, plans: Array) -> tuple[int, int, int, int]:
    """Its end and form, and the next ARMOUR and GOES_ON.

    GOES_ON is -1 if a key was cut short, or the length of a password that follows a colon.
    """
    code, end, form = w[p] & CODE, 0, 0
    if w[GOES_ON] > 0:
        if code == forms.COLON and w[p - 1] & CODE != forms.COLON:
            return p + 1, forms.PUNCTUATION, 0, w[GOES_ON]
        return p + w[GOES_ON], forms.SECRET, 0, 0
    if w[GOES_ON] < 0 and not w[SPACES] and w[p] & KEY:
        end = key_end(w, p)
        return end, forms.SECRET, 0, -(end - p >= LONGEST)
    if w[ARMOUR] or code == HYPHEN:
        end, inside = armour(w, p)
        if end:
            return min(end, w[FILLED]), forms.SECRET, inside, 0
    end = skip(w, p, LETTER, 20)
    if p < end < p + 20 and at(w, end) & SPACE:  # most of prose
        end, form = _word(w, p)
        return end, form, 0, 0
    end = placeholder(w, p) or public_host(w, p, w[LAST_FORM] == forms.SECRET)
    if end:
        return end, forms.PUBLIC, 0, 0
    user, password = credentials(w, p)
    if password and user > p:
        return user, forms.USERNAME, 0, password - user - 1
    if password:
        return p + 1, forms.PUNCTUATION, 0, password - user - 1
    end = 0
    if w[p] & (ALNUM | HAN) and not w[p] & MARK:
        end, form = fixed_form(w, p)
    if not end and (w[p] & DIGIT or code in (OPEN, PLUS)):
        end, form = number(w, p, plans)
    if not end and code > 0x3000:
        end, form = numerals(w, p), forms.PHONE
    if end:
        return end, form, 0, -(form == forms.SECRET and end - p >= LONGEST)
    if w[p] & HAN:
        return p + 1, forms.CHARACTER, 0, 0
    if w[p] & (SIGN | MARK):
        end = p + 1
        while w[p] & REPEATS and end < p + MAX_WORD and char(w, end) == code:
            end += 1
        return end, forms.PUNCTUATION, 0, 0
    end, form = _word(w, p)
    return end, form, 0, 0


@inner
def _cluster(w: Array, p: int) -> tuple[int, int]:
    """The end and shape of the run from `p`, which tells a password's piece from a word."""
    end, shape, signs = p, 0, 0
    while end < p + 48 and not at(w, end) & (SPACE | SEPARATES | HAN):
        if w[end] & SIGN:
            signs |= _SIGN_BITS[min(w[end] & CODE, 127)]
        else:  # so signs at the end do not count
            shape |= signs | (w[end] & LOWER != 0) | 2 * (w[end] & UPPER != 0)
            shape |= 4 * (w[end] & DIGIT != 0)
        end += 1
    size = (end - p > 7) + (end - p > 13) + (end - p > 23)
    return end, shape | size << 10 if shape > 3 else 0


@inner
def _note(w: Array, p: int, end: int, form: int, fold: Array, notes: Array) -> None:
    gap = min(w[SPACES], SPACED) if not w[BREAKS] else NEW_LINE if w[BREAKS] == 1 else BLANK_LINE
    notes[START], notes[END] = w[p + ROOM + 1], w[end + ROOM + 1]
    notes[FORM], notes[GAP] = form, gap if w[STEPS] > w[ENDED] else BEGINNING
    notes[LENGTH], notes[CLUSTER_SHAPE] = end - p, w[CLUSTER]
    notes[HASH] = notes[WHOLE] = hashed = spell(np.int64(SEED), w[p:end], fold)
    if form == forms.WORD and w[p] & UPPER and w[p - 1] & LOWER:
        notes[WHOLE] = 0
    elif form == forms.WORD and at(w, end) & UPPER:
        notes[WHOLE] = spell(hashed, w[end : skip(w, p, LETTER, MAX_WORD)], fold)
    for i in range(min(end - p, NOTES - SPELLING)):
        notes[SPELLING + i] = w[p + i]
    is_headed = w[COLUMN] < w[COLUMNS] and form != forms.PUNCTUATION
    for i in range(2):
        notes[HEADING + i] = w[HEADER + 2 * w[COLUMN] + i] if is_headed else 0
    if form == forms.PUNCTUATION:
        see_sign(w, w[p] & CODE)
    else:
        see_word(w, short(hashed) if form <= forms.CHARACTER else 0)


@inner(forceinline=True)
def _pass_space(w: Array, p: int) -> None:
    w[SPACES] += 1
    if w[p] & BREAK and not (w[p] & CODE == LF and w[p - 1] & CODE == CR):
        w[BREAKS] += 1
        end_row(w)
        if w[BREAKS] > 1:
            w[COLUMNS] = 0
    elif w[p] & CODE == TAB:
        w[SPACES] += 1
        end_cell(w)


@inner(forceinline=True)
def _end_sentence(block: Any, w: Array) -> None:
    if w[ENDED] < w[STEPS]:
        end_sentence(block, w[STEPS])
        end_row(w)
        w[ENDED], w[COLUMNS], w[ARMOUR], w[GOES_ON] = w[STEPS], 0, 0, 0


@inner
def _slide(w: Array) -> None:
    shift = w[CURSOR] - FIRST
    for i in range(FIRST - BEHIND, w[FILLED] - shift):
        w[i] = w[i + shift]
    for i in range(FIRST + ROOM + 1, w[FILLED] + ROOM + 2 - shift):
        w[i] = w[i + shift]
    w[CURSOR], w[FILLED], w[CLUSTER_END] = FIRST, w[FILLED] - shift, w[CLUSTER_END] - shift


@inner
def scan(
    block: Any, codes: Array, notes: Array, kinds: Array, flagged: Array, fold: Array, plans: Array,
    w: Array,
) -> int:  # fmt: skip
    if not w[CURSOR]:
        w[CURSOR] = w[FILLED] = FIRST
    made, is_more, flush = 0, True, block.flush != 0
    while is_more:
        is_more = fill(codes, block.base, flush, kinds, flagged, w)
        p = w[CURSOR]
        while p < w[FILLED]:
            if w[p] & SPACE:
                _pass_space(w, p)
                if w[SPACES] >= MAX_GAP:
                    _end_sentence(block, w)
                p += 1
                continue
            w[STARVED] = 0
            end, form, inside, goes_on = _token(w, p, plans)
            reach, shape = _cluster(w, p) if p >= w[CLUSTER_END] else (w[CLUSTER_END], w[CLUSTER])
            if w[STARVED] and (is_more or not flush):
                break
            w[CLUSTER_END], w[CLUSTER], w[ARMOUR], w[GOES_ON] = reach, shape, inside, goes_on
            _note(w, p, end, form, fold, notes[made])
            w[STEPS], w[LAST_FORM] = w[STEPS] + 1, form
            p, made, w[SPACES], w[BREAKS] = end, made + 1, 0, 0
        w[CURSOR] = p
        if is_more or p > FIRST + ROOM // 8:
            _slide(w)
    if flush:
        _end_sentence(block, w)
        w[PATH] = 0
        for i in range(w[CURSOR] - BEHIND, w[CURSOR]):
            w[i] = SPACE
    block.settled = w[w[CURSOR] + ROOM + 1]
    return made
