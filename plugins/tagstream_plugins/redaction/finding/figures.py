"""Reads groups of digits as one step where together they look like a card or a phone number."""

from collections.abc import Sequence
from typing import Any

from tagstream.jit import inner
from tagstream_plugins.redaction.finding.forms import CARD, IN_FOURS, LIKE_CARD, LIKE_PHONE, PHONE
from tagstream_plugins.redaction.finding.tables import holds
from tagstream_plugins.redaction.finding.window import (
    ALNUM,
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
_NORTH_AMERICAN, _FOURS = 0x334, 0x4444


def plan(groups: Sequence[str]) -> int:
    """A phone number's layout as the kernel looks it up: its groups' sizes, and first digits."""
    return int("".join(f"{len(group):x}" for group in groups), 16) * 100 + int("".join(groups)[:2])


@inner(forceinline=True)
def _extension(w: Array, i: int) -> Any:
    return skip(w, i + 1, DIGIT, 6) if char(w, i) == SMALL_X and at(w, i + 1) & DIGIT else i


@inner
def figures(w: Array, p: int, plans: Array) -> tuple[int, int]:
    """The longest reading from `p`, as its end and form; a valid card beats any other."""
    unclosed = w[p] & CODE == OPEN
    i = p + unclosed
    has_plus = char(w, i) == PLUS and not w[p - 1] & ALNUM
    if has_plus:
        i += 1 + (char(w, i + 1) in (BLANK, OPEN))
    digits = groups = layout = lead = luhn = other = end = form = 0
    is_regular = is_narrow = True
    size = first_size = dots = 0
    while at(w, i) & DIGIT:
        is_regular &= groups == 0 or size >= 4 or layout == (16**groups - 1) // 15
        size = skip(w, i, DIGIT, MOST + 1) - i
        if digits + size > MOST or groups == 16:
            break
        for place in range(i, i + size):
            digit = w[place] & 15
            lead = 10 * lead + digit if digits < 2 else lead
            luhn, other = other + digit, luhn + 2 * digit - 9 * (digit > 4)
            digits += 1
        i, groups, layout = i + size, groups + 1, 16 * layout + min(size, 15)
        first_size = first_size or size
        after = skip(w, i, SIGN | SPACE, 3)
        goes_on = after > i and at(w, after) & DIGIT != 0
        if digits >= FEWEST and not unclosed:
            last = _extension(w, i)
            is_whole = not at(w, last) & ALNUM and not (goes_on and after == i + 1 and w[i] & JOINS)
            is_card = (
                digits >= 13 and is_regular and (22 <= lead < 28 or 30 <= lead < 70 or lead == 81)
            )
            if (
                is_card
                and luhn % 10 == 0
                and not has_plus
                and (is_whole or (goes_on and groups > 2))
            ):
                in_list = w[p - 2] & DIGIT and first_size < 9
                is_usual = digits < 17 or groups == 5
                end, form = i, CARD if is_narrow and is_usual and not in_list else LIKE_CARD
            elif not (is_whole and is_narrow) or form in (CARD, LIKE_CARD):
                pass
            elif has_plus:
                if digits <= 15:
                    is_sure = digits > 8 and lead > 9 and not (groups == 2 and dots)
                    end, form = last, PHONE if is_sure else LIKE_PHONE
            elif layout == _FOURS:
                end, form = i, IN_FOURS
            elif layout & 0xFFF == _NORTH_AMERICAN and layout >> 12 < 2:
                is_sure = count(w, p, i, SIGN) > 1
                end, form = last, PHONE if is_sure else LIKE_PHONE
            elif groups < 9 and holds(plans, 100 * layout + lead):
                end, form = last, LIKE_PHONE
        if not goes_on:
            break
        for place in range(i, after):
            code = w[place] & CODE
            unclosed, dots = (unclosed and code != CLOSE) or code == OPEN, dots + (code == DOT)
            is_narrow &= w[place] & IN_PHONE != 0 or (
                w[place] & BREAK != 0 and w[i] & CODE == CLOSE
            )
        if not is_narrow and first_size != 4:
            break
        i = after
    return end, form
