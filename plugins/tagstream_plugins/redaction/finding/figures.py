"""Reads groups of digits as one step where together they look like a card or a phone number."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream_plugins.redaction.finding.forms import (
    CARD,
    FIGURES,
    IN_FOURS,
    LIKE_CARD,
    LIKE_PHONE,
    PHONE,
    PUBLIC,
    SURE,
)
from tagstream_plugins.redaction.finding.tables import first_from, holds
from tagstream_plugins.redaction.finding.window import (
    ALNUM,
    BEHIND,
    BREAK,
    CODE,
    DIGIT,
    IN_PHONE,
    JOINS,
    SIGN,
    SPACE,
    Array,
    at,
    char,
    count,
    skip,
)

OPEN, CLOSE, PLUS, BLANK, DOT, SMALL_X, SQUARE, COMMA, TAB, EQUALS = b"()+ .x[,\t="
_EURO, _POUND = map(ord, "€£")
FEWEST, MOST = 7, 19
_NORTH_AMERICAN, _CHINESE, _FOURS, _SOCIAL_SECURITY = 0x334, (0xB, 0x344), 0x4444, 0x324
_CHINESE_ABROAD, _AMEX, _LOCAL = (0xD, 0x2B, 0x2344), 0x465, 0x34
NUMERALS = np.array(list(map(ord, "一二三四五六七八九〇零幺")))
_SPELT = 0x1111111111  # ten digits, one by one


def plan(groups: Sequence[str]) -> int:
    """A phone number's layout as the kernel looks it up: its groups' sizes, and first digits."""
    return int("".join(f"{len(group):x}" for group in groups), 16) * 100 + int("".join(groups)[:2])


@inner(forceinline=True)
def _extension(w: Array, i: int) -> Any:
    return skip(w, i + 1, DIGIT, 6) if char(w, i) == SMALL_X and at(w, i + 1) & DIGIT else i


@inner(forceinline=True)
def _is_card(digits: int, lead: int, luhn: int) -> bool:
    return digits >= 13 and luhn % 10 == 0 and (22 <= lead < 28 or 30 <= lead < 70 or lead == 81)


@inner
def _series(w: Array, p: int, end: int) -> tuple[bool, bool]:
    """Whether its groups count in even steps, and whether they could be prices or sizes."""
    groups = value = last = step = rises = highest = 0
    lowest, is_even, is_round = 10**9, True, True
    for i in range(p, end):
        if w[i] & DIGIT:
            value = (10 * value + (w[i] & 15)) % 10**9
            if i + 1 == end or not w[i + 1] & DIGIT:
                is_even &= groups < 2 or value - last == step
                rises += groups > 0 and value > last
                lowest, highest = min(lowest, value), max(highest, value)
                is_round &= value % 5 == 0
                groups, step, last, value = groups + 1, value - last, value, 0
    counts = is_even and groups > 3 and 0 < abs(step) <= 100 and (abs(step) == 1 or step % 5 == 0)
    return counts, is_round or highest < 2 * lowest or rises in (0, groups - 1)


@inner(forceinline=True)
def _is_in_row(w: Array, p: int, end: int) -> bool:
    """Other figures are only a space away, as in a matrix."""
    before = w[p - 1] & SPACE and (w[p - 2] | w[p - 3]) & DIGIT and not w[p - 2] & SIGN
    after = at(w, end) & SPACE and at(w, skip(w, end, SPACE, 2)) & DIGIT
    is_near = (before and w[p - 1] & CODE != TAB) or (after and char(w, end) != TAB)
    return bool((is_near and count(w, p, end, SPACE)) or w[p - 1] & CODE == SQUARE)


@inner(forceinline=True)
def _is_cell(w: Array, p: int, end: int) -> bool:
    """It has no space within, and one on either side. A line of its own may be a table's row."""
    is_spaced = w[p - 1] & at(w, end) & SPACE and not count(w, p, end, SPACE)
    return bool(is_spaced and not (w[p - 1] | at(w, end)) & BREAK and w[p - 2] & CODE != COMMA)


@inner
def _phone(w: Array, p: int, end: int, layout: int, lead: int, plans: Array) -> int:
    """The form of a number without a country code, or 0. Spaced ones stray from their plans."""
    if layout >> 12 and not layout >> 32 and _series(w, p, end)[0]:
        return PUBLIC
    if layout in (_FOURS, _FOURS << 4 | 3):  # a mistyped card gives most of the real one away
        is_list = count(w, p, end, SPACE) and count(w, p, end, SIGN)
        return IN_FOURS if is_list or _series(w, p, end)[1] or _is_in_row(w, p, end) else CARD
    if layout in (_SPELT, _SPELT << 4 | 1):
        fits = lead > 19 if layout == _SPELT else 11 < lead < 20
        fits = (fits or 1 < lead < 10) and end - p < 22 and not _is_in_row(w, p, end)
        return PHONE if fits and not _series(w, p, end)[0] else 0
    if layout & 0xFFF == _NORTH_AMERICAN and layout >> 12 < 2:
        is_round = (w[end - 1] | w[end - 2]) & 15 == 0
        is_marked = count(w, p, end, JOINS) > 1 or w[p] & CODE == OPEN
        return PHONE if is_marked or not is_round else LIKE_PHONE
    if layout in _CHINESE and 13 <= lead < 20:
        return PHONE
    third = w[p + 2 + (not w[p + 2] & DIGIT)] & 15
    if third == 1 and lead == 86 and layout in _CHINESE_ABROAD:
        return PHONE
    if third == 1 and lead == 1 and w[p + 3] & IN_PHONE and 12 < count(w, p, end, DIGIT) < 18:
        return 0 if layout >> 28 else PHONE  # 011 leads out of North America
    if layout == _AMEX and lead // 10 == 3:
        return CARD
    if layout >> 32:
        return 0
    is_trunk = 0 < lead < 10 and layout > 15 and layout != _SOCIAL_SECURITY
    if is_trunk and count(w, p, end, DIGIT) > 8 and holds(plans, 100 * layout + lead):
        return PHONE
    if count(w, p, end, SPACE) and count(w, p, end, DIGIT) > 8:
        place = first_from(plans, 100 * layout)
        return LIKE_PHONE if place < len(plans) and plans[place] // 100 == layout else 0
    return LIKE_PHONE if holds(plans, 100 * layout + lead) else 0


@inner
def figures(w: Array, p: int, plans: Array) -> tuple[int, int]:
    """The longest reading from `p`, as its end and form; a valid card beats any other.

    `layout` has a hexadecimal digit for each group's size, and `lead` the first two digits.
    """
    unclosed = w[p] & CODE == OPEN
    i = p + unclosed
    has_plus = char(w, i) == PLUS and not w[p - 1] & ALNUM
    if has_plus:
        i += 1 + (char(w, i + 1) in (BLANK, OPEN))
    digits = groups = layout = lead = luhn = other = end = form = size = first_size = dots = 0
    in_fours, is_narrow, is_valid = True, True, False
    while at(w, i) & DIGIT and groups < 16:
        in_fours &= groups == 0 or size >= 4
        size = skip(w, i, DIGIT, MOST + 1) - i
        if digits + size > MOST:
            break
        for place in range(i, i + size):
            digit = w[place] & 15
            lead = 10 * lead + digit if digits < 2 else lead
            luhn, other, digits = other + digit, luhn + 2 * digit - 9 * (digit > 4), digits + 1
        i, groups, layout = i + size, groups + 1, 16 * layout + min(size, 15)
        first_size, after = first_size or size, skip(w, i, SIGN | SPACE, 3)
        goes_on = after > i and at(w, after) & DIGIT != 0
        if digits >= FEWEST and not unclosed:
            last, is_decimal = _extension(w, i), groups == 2 and dots > 0
            is_whole = not at(w, last) & ALNUM and not (goes_on and after == i + 1 and w[i] & JOINS)
            is_alone = not goes_on and not w[p - 2] & DIGIT and not w[p - 3] & DIGIT
            in_threes = is_alone and digits > 14 and layout & 0xFFFF == 0x3333
            is_regular = (in_fours or in_threes or groups == digits) and not (
                (has_plus and digits < 16) or is_decimal
            )
            may_grow = not is_valid or groups == digits or layout == _FOURS << 4 | 3
            if (
                is_regular
                and may_grow
                and _is_card(digits, lead, luhn)
                and (is_whole or groups > 2)
            ):
                in_list = groups > 1 and goes_on and count(w, p - BEHIND, p, DIGIT) > 1
                is_usual = (digits < 17 or groups == 5) and not in_list
                end, form, is_valid = i, CARD if is_usual else LIKE_CARD, True
            elif not is_whole or is_valid:
                pass
            elif not is_narrow:  # lists look the same, so only a whole run in a plain shape counts
                is_apart = is_alone or _is_cell(w, p, i)
                is_even = is_apart and groups < digits and not count(w, p, i, JOINS)
                found = _phone(w, p, i, layout, lead, plans) if is_even else 0
                is_firm = found in (PHONE, CARD, IN_FOURS, PUBLIC) or (
                    found > 0 and layout == _LOCAL
                )
                end, form = (i, found) if is_firm else (end, form)
            elif not has_plus:
                found = _phone(w, p, i, layout, lead, plans)
                found = PHONE if last > i and 9 < digits < 14 else found
                sign = char(w, i + (char(w, i) == BLANK))
                if found == LIKE_PHONE and sign in (_EURO, _POUND) and not goes_on:
                    found = PUBLIC
                end, form = (last, found) if found else (end, form)
            elif digits <= 15:
                is_sure = digits > 8 and lead > 9 and not is_decimal
                end, form = last, PHONE if is_sure else LIKE_PHONE
        if not goes_on or char(w, skip(w, i, SPACE, 1)) == EQUALS:
            break
        for place in range(i, after):
            code = w[place] & CODE
            unclosed, dots = (unclosed and code != CLOSE) or code == OPEN, dots + (code == DOT)
            is_wrapped = w[place] & BREAK != 0 and w[i] & CODE == CLOSE
            is_narrow &= w[place] & IN_PHONE != 0 or is_wrapped
        if not is_narrow and first_size != 4 and (groups > 5 or count(w, i, after, BREAK)):
            break
        i = after
    return end, form


@inner
def numerals(w: Array, p: int) -> int:
    """The end of a phone number in Chinese numerals, or 0. Counting from one is none."""
    end, counts = p, True
    while end < p + MOST:
        code, place = char(w, end), 0
        while place < len(NUMERALS) and NUMERALS[place] != code:
            place += 1
        if place == len(NUMERALS):
            break
        end, counts = end + 1, counts and place == end - p
    return end if end - p >= FEWEST and not counts else 0


@inner
def number(w: Array, p: int, plans: Array) -> tuple[int, int]:
    """As `figures`, but figures in front of a card or phone number must not hide its beginning."""
    end, form = figures(w, p, plans)
    for i in range(p + 1, max(end, skip(w, p, DIGIT, 4) + 1) if form < SURE else p):
        if w[i - 1] & DIGIT and at(w, i) & IN_PHONE and skip(w, i + 1, DIGIT, 3) == i + 4:
            later, found = figures(w, i + 1, plans)
            if later > end and (found == CARD or (found == PHONE and w[i] & SPACE)):
                return i, FIGURES
    return end, form
