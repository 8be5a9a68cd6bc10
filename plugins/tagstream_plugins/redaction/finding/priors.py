"""What the network's odds for a step are multiplied by, given how the step is written."""

from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream_plugins.redaction.finding import forms
from tagstream_plugins.redaction.finding.figures import NUMERALS
from tagstream_plugins.redaction.finding.options import KINDS
from tagstream_plugins.redaction.finding.scanner import (
    CLUSTER_SHAPE,
    FORM,
    HASH,
    LENGTH,
    PATH_BITS,
    PLAIN_PATH,
    SIGN_BITS,
    SPELLING,
)
from tagstream_plugins.redaction.finding.tables import SEED, mix
from tagstream_plugins.redaction.finding.window import CODE, DIGIT, Array, count

# Places in the settings, after the threshold. The priors were chosen on the dev splits.
PLANNED, DIALABLE = 1, 2  # figures laid out as a phone plan has them, and in the commonest layouts
CHINESE, NAMED, PLACED = 3, 4, 5  # a character; a word, in no identifier, of a name or an address
DOUBTFUL = 6  # a birth date, bare figures as an ID, a reserved IP address, a word in a number
ONWARD = 7  # a step that goes on from an address, since half of one is still a leak
PRIORS = (10.0, 300.0, 1.8, 5.0, 3.0, 0.5, 20.0)
UNLIKELY = 0.01
PERSON, ADDRESS, EMAIL, PHONE, CARD, ID, BIRTH_DATE, SECRET = map(
    KINDS.index, ("PERSON", "ADDRESS", "EMAIL", "PHONE", "CARD", "ID", "BIRTH_DATE", "SECRET")
)
DOT, HYPHEN, UNDERSCORE, BLANK, COMMA, ONE = b".-_ ,1"


@inner(forceinline=True)
def _is_numeral(hashed: Any) -> bool:
    found = False
    for code in NUMERALS:
        found |= mix(np.int64(SEED), code) == hashed
    return found


@inner
def _of_figures(note: Array, kind: int, settings: Array) -> float:
    letters, size = note[SPELLING : SPELLING + min(note[LENGTH], 18)], note[LENGTH]
    digits, value = count(letters, 0, len(letters), DIGIT), 0
    for letter in letters:
        value = 10 * value + (letter & 15) if letter & DIGIT else value
    if digits == size:
        if size == 14 and 1990 <= value // 10**10 < 2100 and 0 < value // 10**8 % 100 < 13:
            return UNLIKELY  # a date and time
        if size == 13 and 15 <= value // 10**11 < 20 and kind == PHONE:
            return UNLIKELY  # a Unix time in milliseconds
        if size == 10 or value // 10**10 == 1:
            if value % 10_000 == 0 or (value + 1) % 2**16 < 2:  # round, in tens or twos
                return 1.0
            is_dialable = value // 10**9 % 10 > 1 and value // 10**6 % 10 > 1
            if is_dialable and not note[CLUSTER_SHAPE] & SIGN_BITS:
                return float(settings[DIALABLE])
    elif size > 6:
        fourth = letters[3] & CODE
        if fourth in (HYPHEN, COMMA) and size == 8 and value % 100 == value // 10_000 % 100 == 0:
            return 10 * UNLIKELY  # a range, or two round numbers
        if fourth == UNDERSCORE and size == 11 and letters[7] & CODE == UNDERSCORE:
            return 10 * UNLIKELY  # thousands, as code has them
        if digits + 1 == size == 11 and letters[5] & CODE == BLANK and value > 6 * 10**9:
            return float(settings[DIALABLE if value % 10 else PLANNED])  # an Indian mobile
        if digits + 1 == size == 8 and fourth in (HYPHEN, COMMA) and value % 10:
            return float(settings[PLANNED]) if value > 2 * 10**6 else 1.0  # 555-0123
        if digits + 1 == size == 9 or digits + 2 == size == 12:  # 9123 4567, 55-1234-5678
            in_fours = count(letters, size - 9, size, DIGIT) == 8
            in_fours &= letters[size - 5] & CODE in (HYPHEN, BLANK)
            is_year = value // 10 ** (digits - 2) <= 20
            if in_fours and value % 10 and not is_year:
                return float(settings[DIALABLE])
    if note[FORM] == forms.LIKE_PHONE:  # but a bare Unix time or count is no likelier for its plan
        is_grouped = not letters[0] & letters[2] & letters[3] & DIGIT
        is_long = size > 9 and letters[0] & CODE != ONE
        return float(settings[PLANNED]) if (is_grouped and size > 8) or is_long else 1.0
    if size > 3 and letters[1] & CODE == DOT:
        return UNLIKELY if letters[3] & DIGIT and kind in (PHONE, CARD) else 1.0
    return float(settings[DOUBTFUL]) if kind in (BIRTH_DATE, ID) else 1.0


@inner(forceinline=True)
def prior(note: Array, behind: int, ahead: int, kind: int, is_plain: bool, settings: Array) -> Any:
    """`behind` and `ahead` are the hashes of the steps on either side. `is_plain` is for an
    everyday word without a capital."""
    if note[FORM] == forms.CHARACTER:
        is_number = _is_numeral(note[HASH]) and (_is_numeral(behind) or _is_numeral(ahead))
        is_odd = kind == EMAIL or kind == (PERSON if is_number else PHONE)
        return UNLIKELY**2 if is_odd else settings[CHINESE]
    if kind == SECRET and note[LENGTH] < 12 and note[CLUSTER_SHAPE] & PATH_BITS == PLAIN_PATH:
        return UNLIKELY  # as in /usr/share/man1
    if note[FORM] in (forms.FIGURES, forms.LIKE_PHONE):
        return _of_figures(note, kind, settings)
    if kind == PERSON and note[LENGTH] > 1 and not note[CLUSTER_SHAPE]:
        return 1.0 if is_plain else settings[NAMED]
    if kind in (PHONE, CARD) and is_plain:
        return settings[DOUBTFUL]
    if kind == ADDRESS and not note[CLUSTER_SHAPE]:
        return settings[PLACED]
    return settings[DOUBTFUL] if kind == BIRTH_DATE or note[FORM] == forms.LIKE_IP else 1.0
