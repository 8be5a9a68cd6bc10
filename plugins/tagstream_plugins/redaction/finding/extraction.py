"""The kernel that turns each step's notes into the ids of its features."""

from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream_plugins.redaction.finding import forms
from tagstream_plugins.redaction.finding.scanner import (
    CLUSTER_SHAPE,
    FORM,
    GAP,
    GLUED,
    HASH,
    HEADING,
    LENGTH,
    SPELLING,
)
from tagstream_plugins.redaction.finding.tables import SEED, look_up, mix, short, spell
from tagstream_plugins.redaction.finding.window import (
    ALNUM,
    CODE,
    DIGIT,
    HAN,
    LETTER,
    UPPER,
    Array,
)

# What each column holds for a word. Figures and Chinese characters use them in their own ways.
WORD, WRITTEN, PREFIX, SUFFIX, ENDING, SHAPE, CLASS, LANGUAGE, HEAD, TAIL = range(10)
BEFORE, AROUND, FIRST_HEADING, LAST_HEADING, WIDTH = range(10, 15)
GRAMS = 4  # a stream's memory: the hashes of its last 0 to 3 Chinese characters


@inner(forceinline=True)
def _put(keys: Array, column: int, value: Any) -> None:
    keys[column] = short(mix(mix(np.int64(SEED), value), column))


@inner(forceinline=True)
def _put_classes(keys: Array, classes: Any, form: int) -> None:
    _put(keys, CLASS, mix(classes & 255 if classes >= 0 else -1, form))
    _put(keys, LANGUAGE, classes >> 8)


@inner(forceinline=True)
def _shape(letters: Array, longest_run: int) -> Any:
    hashed, last, run = np.int64(SEED), np.int64(0), 0
    for value in letters:
        kind = value & (ALNUM | HAN) or value & CODE
        run, last = run + 1 if kind == last else 1, kind
        if run <= longest_run:
            hashed = mix(hashed, kind)
    return hashed


@inner
def _parts(letters: Array, fold: Array, lexicon: Array, keys: Array) -> None:
    """The classes of the longest listed words that it begins and ends with, as in johnsmith."""
    for column in (HEAD, TAIL):
        for size in range(min(len(letters) - 1, 9), 3, -1):
            part = letters[:size] if column == HEAD else letters[len(letters) - size :]
            found = look_up(lexicon, short(spell(np.int64(SEED), part, fold)))
            if found >= 0:
                _put(keys, column, 2 * (found & 255) + (size > 4))
                break


@inner
def _figures(letters: Array, keys: Array) -> None:
    """How many digits, which years are among them, and whether its groups are round or rise."""
    digits = group = size = before = year = 0
    is_round = rises = True
    for i in range(len(letters) + 1):
        if i < len(letters) and letters[i] & DIGIT:
            group, size, digits = (10 * group + (letters[i] & 15)) % 10**15, size + 1, digits + 1
            if size == 4 and 1900 <= group < 2100 and not year:
                year = group // 5
        elif size:
            is_round, rises = is_round and group % 10 == 0, rises and group > before
            before, group, size = group, 0, 0
    _put(keys, SUFFIX, 4 * digits + 2 * is_round + rises)
    _put(keys, ENDING, 2 * year + (digits == 4))


@inner(forceinline=True)
def _describe(note: Array, fold: Array, lexicon: Array, grams: Array, keys: Array) -> None:
    form, seed = note[FORM], np.int64(SEED)
    letters = note[SPELLING : SPELLING + note[LENGTH]]
    keys[:] = -1
    _put(keys, BEFORE, mix(note[GAP], letters[0] & (ALNUM | HAN)))
    if note[CLUSTER_SHAPE]:
        _put(keys, AROUND, note[CLUSTER_SHAPE])
    for i in range(2):
        if note[HEADING + i]:
            _put(keys, FIRST_HEADING + i, note[HEADING + i])
    if form != forms.CHARACTER or note[GAP] != GLUED:
        grams[1:] = 0
    if form == forms.CHARACTER:
        _put(keys, WORD, note[HASH])
        grams[0] = seed
        for n in range(GRAMS - 1, -1, -1):
            hashed = spell(grams[n], letters, fold) if grams[n] else 0
            if hashed:
                _put(keys, CLASS + n, look_up(lexicon, short(hashed)) - 2)
            if n + 1 < GRAMS:
                grams[n + 1] = hashed
        _put(keys, WRITTEN, grams[2])
    elif form == forms.PUNCTUATION:
        _put(keys, WORD, mix(letters[0] & CODE, min(len(letters), 4)))
    elif form == forms.WORD:
        size = len(letters)
        _put(keys, WORD, note[HASH])
        if letters[0] & UPPER:
            _put(keys, WRITTEN, mix(note[HASH], letters[size - 1] & UPPER))
        _put(keys, PREFIX, spell(seed, letters[:3], fold))
        _put(keys, SUFFIX, spell(seed, letters[max(size - 4, 0) :], fold))
        _put(keys, ENDING, spell(seed, letters[max(size - 2, 0) :], fold))
        _put(keys, SHAPE, mix(_shape(letters[:8], 2), min(size, 5 + size // 4)))
        classes = look_up(lexicon, short(note[HASH]))
        _put_classes(keys, classes, form)
        if classes < 0:
            _parts(letters, fold, lexicon, keys)
    else:
        _put(keys, WORD, _shape(letters, 24))
        _put(keys, SHAPE, _shape(letters[:12], 1))
        _put(keys, TAIL, -1 - form - 64 * min(note[LENGTH], 20 + note[LENGTH] // 4, 40))
        _put(keys, HEAD, -1 - form)
        _put(keys, PREFIX, mix(spell(seed, letters[:2], fold), min(len(letters) // 3, 6)))
        _figures(letters, keys)
        size = 0
        while size < len(letters) and letters[size] & LETTER:
            size += 1
        if size and form == forms.MIXED:
            hashed = spell(seed, letters[:size], fold)
            _put(keys, WRITTEN, hashed)
            _put_classes(keys, look_up(lexicon, short(hashed)) if size > 2 else -1, form)
        elif len(letters) < 5:
            _put(keys, WRITTEN, note[HASH])


@inner
def extract(
    block: Any, notes: Array, ids: Array, fold: Array, lexicon: Array, rows: Array, grams: Array
) -> int:
    """Fill `ids` with each step's rows, or with its keys if `rows` is empty."""
    for step in range(len(notes)):
        _describe(notes[step], fold, lexicon, grams, ids[step])
    for step in range(len(notes) if len(rows) else 0):
        for column in range(WIDTH):
            if ids[step, column] >= 0:
                ids[step, column] = look_up(rows, np.int64(ids[step, column]))
    return len(notes)
