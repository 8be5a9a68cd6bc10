"""Reads groups of digits as one step where together they look like a card or a phone number."""

from collections.abc import Sequence
from typing import Any

from tagstream.jit import inner
from tagstream_plugins.redaction.finding.forms import (
    CARD,
    FIGURES,
    IN_FOURS,
    LIKE_CARD,
    LIKE_PHONE,
    PHONE,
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

OPEN, CLOSE, PLUS, BLANK, DOT, SMALL_X = b"()+ .x"
FEWEST, MOST = 7, 19
_NORTH_AMERICAN, _CHINESE, _FOURS, _SOCIAL_SECURITY = 0x334, (0xB, 0x344), 0x4444, 0x324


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
def _phone(w: Array, p: int, end: int, layout: int, lead: int, plans: Array) -> int:
    """The form of a number without a country code, or 0. Spaced ones stray from their plans."""
    if layout in (_FOURS, _FOURS << 4 | 3):
        return IN_FOURS
    if layout & 0xFFF == _NORTH_AMERICAN and layout >> 12 < 2:
        is_round = (w[end - 1] | w[end - 2]) & 15 == 0
        is_marked = count(w, p, end, JOINS) > 1 or w[p] & CODE == OPEN
        return PHONE if is_marked or not is_round else LIKE_PHONE
    if layout in _CHINESE and 13 <= lead < 20:
        return PHONE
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
    in_fours = is_narrow = True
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
            if is_regular and _is_card(digits, lead, luhn) and (is_whole or groups > 2):
                in_list = groups > 1 and goes_on and count(w, p - BEHIND, p, DIGIT) > 1
                is_usual = (digits < 17 or groups == 5) and not in_list
                end, form = i, CARD if is_usual else LIKE_CARD
            elif not is_whole or form in (CARD, LIKE_CARD):
                pass
            elif not is_narrow:  # lists look the same, so only a whole run in a plain shape counts
                is_even = is_alone and not count(w, p, i, JOINS)
                found = _phone(w, p, i, layout, lead, plans) if is_even else 0
                end, form = (i, found) if found in (PHONE, IN_FOURS) else (end, form)
            elif not has_plus:
                found = _phone(w, p, i, layout, lead, plans)
                found = PHONE if last > i and 9 < digits < 14 else found
                end, form = (last, found) if found else (end, form)
            elif digits <= 15:
                is_sure = digits > 8 and lead > 9 and not is_decimal
                end, form = last, PHONE if is_sure else LIKE_PHONE
        if not goes_on:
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
def number(w: Array, p: int, plans: Array) -> tuple[int, int]:
    """As `figures`, but figures in front of a card or phone number must not hide its beginning."""
    end, form = figures(w, p, plans)
    for i in range(p + 1, max(end, skip(w, p, DIGIT, 4) + 1) if form < SURE else p):
        if w[i - 1] & DIGIT and at(w, i) & IN_PHONE and skip(w, i + 1, DIGIT, 3) == i + 4:
            later, found = figures(w, i + 1, plans)
            if later > end and (found == CARD or (found == PHONE and w[i] & SPACE)):
                return i, FIGURES
    return end, form
