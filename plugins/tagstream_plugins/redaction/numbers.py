"""Tells phone and card numbers from dates, prices and other figures. Text here is plain ASCII
wherever it can be, and in lower case."""

import re

Number = tuple[int, str]  # its length and its tag
_NONE = 0, ""

_GROUP, _BETWEEN_GROUPS = re.compile(r"\d+"), re.compile(r"(?<=\d)\D+")
_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:1[5-9]|2[01])\d\d"
_DATE = re.compile(
    rf"{_YEAR}([-./ ]){_MONTH}\1{_DAY}(?!\d)|{_DAY}([-./ ]){_DAY}\2{_YEAR}(?!\d)"
    rf"|{_DAY}([-./]){_DAY}\3\d\d(?!\3?\d)|{_YEAR}[01]\d[0-3]\d(?!\d)"
)
_YEARS = re.compile(rf"\(?{_YEAR}\)?(?:\D+{_YEAR})+|\({_YEAR}\).*")
_PRICE = re.compile(r"\+?\d+\.\d\d?")
_ROUND = re.compile(r"\+?[1-9]\d{0,2}([ .])(?:\d{3}\1)*000|\d+0 ?- ?\d+00")
_CURRENCY = re.compile(r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb)) ?\Z")
_UNIT = re.compile(r" ?(?:[€%元円]|美元|(?:usd|eur|euros|dollars|bytes)\b)")
_PHONE_CUE = re.compile(
    r"(?:(?<![a-z])(?:(?:tele|cell)?phone|tel|ph|call(?:ed)?|ring|dial|fax|mob(?:ile)?|cell|sms"
    r"|text|whatsapp|contact|reach|my number)(?![a-z])"
    r"|电话|電話|手机|手機|致电|拨打|传真|座机|热线)"
    r"[^\d\n]{0,16}$"
)
_CARD_CUE = re.compile(r"(?:card|visa|amex|卡)[^\d\n]{0,16}$")
_EXTENSION = re.compile(r",? ?(?:x|ext\.? ?|extension |转)\d{1,5}(?!\d)")
_S = r"(?:\s?[-./]?\s?|  |\r\n)"
# Shapes that are phone numbers wherever they stand.
_PHONE = re.compile(
    rf"""\(?\+[ (]{{0,2}}[1-9](?:\D*\d){{7,14}}           # +44 (0)20 7946 0958
    | \(?(?:00|011\ )\ ?[1-9](?:\D*\d){{8,13}}            # 0044 20 7946 0958
    | \(?0[1-9](?:[-./ )]*\d){{7,10}}                     # 020 7946 0958, 01.42.68.53.00
    | (?:\d{{1,3}}{_S})?\(\ ?\d{{2,4}}\ ?\)(?:\D*\d){{6,9}}  # (415) 555-0123
    | (?:1{_S})?(?:[2-9]\d\d{_S}|\d{{3}}[-. ])\d{{3}}{_S}\d{{4}}  # 415.555.0123
    | (?:86{_S})?1[3-9]\d{_S}\d{{4}}{_S}\d{{4}}           # 138 0013 8000
    | [2-9]\d\d-\d{{4}}""",
    re.VERBOSE,
)
# Shapes that are phone numbers unless they are the middle of something else.
_LIKELY_PHONE = re.compile(
    r"""(?=(?:\D*\d){9})(?!(?:\D*\d){14})(?:
        \d{1,4}(?:-\d{2,8}){1,5}                          # 55-1234-5678
        | (?=.*\d{3})(?!\d{1,3}(?:\ \d{3})+$)\d{2,4}(?:\ \d{2,5}){2,4}
        | [6-9]\d\d\ \d{3}\ \d{3} | [6-9]\d{4}[- ]\d{5} | \d\d\ \d{4,5}-\d{4}
        | (?:\d[- ]){9,10}\d)
    | [2-9]\d{3}[- ]\d{4}""",
    re.VERBOSE,
)
_CARD = re.compile(r"(?:[3-6]|2[2-7])\d{12,18}")
_CARD_LAYOUT = re.compile(r"\d{4}(\D+)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})|62\d\d( \d{4}){3} \d{3}")
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"\d[-./:]\Z"), re.compile(r"[-./:]\d")
_DECIMALS, _HYPHENATED = re.compile(r"\d\.\Z"), re.compile(r"\d{3}[-.]\Z")
_HASH_BEFORE, _HASH_AFTER = re.compile(r"\d[a-f]+\Z"), re.compile(r"[a-f]+\d")
FEWEST_DIGITS, MOST_DIGITS = 7, 19

_GAP = r"[-./() \t]{0,4}+(?:\r?\n {0,4}+)?"
#: Any signs at all between groups of digits.
WIDE_GAP = r"(?:[^\w\r\n]|_){0,4}+(?:\r?\n {0,4}+)?"
_FIGURES = re.compile(rf"(?:\(?\+ ?\(?|\( ?)?\d++(?:{_GAP}\d++)*")
_THOUSANDS = re.compile(r"\+?\d{1,3}([_,'])\d{3}(?:\1\d{3})*+(?!\1?\d)")
_IN_FOURS = re.compile(rf"\d{{4}}(?!\d)(?:{WIDE_GAP}\d{{4,6}}+){{2,3}}(?:{WIDE_GAP}\d{{3}})?(?!\d)")
_LIST = re.compile(r"\+?\d++ ?([^-./():\w\s]{1,3}+) ?\d++(?: ?\1 ?\d++)*+(?![.:]\d)")


def recognise(before: str, text: str) -> Number:
    """The number that `text` begins with. One to keep, such as a date, has the tag "".

    The longest of its readings wins, so that none leaves a part behind.
    """
    readings = [_usual(before, text), _card_in_fours(text), _listed(before, text)]
    if "_" in text and not _THOUSANDS.match(text):
        readings.append(_usual(before.replace("_", "-"), text.replace("_", "-")))
    return max(readings, key=lambda reading: (bool(reading[1]), reading[0]))


def _usual(before: str, text: str) -> Number:
    """Digits split by spaces, dots, dashes, slashes and brackets."""
    figures = _FIGURES.match(text)
    if not figures or len(figures[0]) < FEWEST_DIGITS:
        return _NONE
    date = _DATE.match(figures[0])
    if date and not (date[0].isdigit() and _PHONE_CUE.search(before)):
        return date.end(), ""
    candidates = _beginnings(figures[0])
    for end, digits in candidates:
        if _is_card(before, text[:end], digits):
            return end, "CARD"
    for end, digits in candidates:
        extension = _EXTENSION.match(text, end)
        if _is_phone(before, text[:end], digits, "" if extension else text[end:]):
            return extension.end() if extension else end, "PHONE"
    return _NONE


def _card_in_fours(text: str) -> Number:
    """A valid card number, grouped as on the card, whatever lies between the groups."""
    groups = _IN_FOURS.match(text)
    for end, digits in _beginnings(groups[0]) if groups else ():
        if _is_valid_card(digits):
            return end, "CARD"
    return _NONE


def _listed(before: str, text: str) -> Number:
    """Digits split by any other sign, such as a comma. Lists and tables look the same, so only a
    whole run counts, and only in a shape that leaves little doubt."""
    run = _LIST.match(text)
    if not run or re.search(rf"\d ?{re.escape(run[1])} ?\Z|\d[.:]\Z", before):
        return _NONE
    number, digits = run[0], "".join(_GROUP.findall(run[0]))
    if not FEWEST_DIGITS <= len(digits) <= MOST_DIGITS:
        return _NONE
    if _THOUSANDS.fullmatch(number):  # as a spreadsheet shows a card
        return (len(number), "CARD") if len(digits) >= 15 and _is_valid_card(digits) else _NONE
    dashed = _BETWEEN_GROUPS.sub("-", number)
    is_prose = " " in number and not _CARD_CUE.search(before)  # 1024, 2048, 4096, 8192
    if _is_card(before, dashed, digits) and (_is_valid_card(digits) or not is_prose):
        return len(number), "CARD"
    is_firm = _PHONE_CUE.search(before) or (len(digits) >= 10 and _PHONE.fullmatch(dashed))
    if is_firm and _is_phone(before, dashed, digits, text[len(number) :]):
        return len(number), "PHONE"
    return _NONE


def _beginnings(figures: str) -> list[tuple[int, str]]:
    """The end and the digits of each beginning that has as many as a number; the longest first."""
    digits = ""
    found: list[tuple[int, str]] = []
    for group in _GROUP.finditer(figures):
        digits += group[0]
        if FEWEST_DIGITS <= len(digits) <= MOST_DIGITS:
            found.insert(0, (group.end(), digits))
    return found


def _is_card(before: str, number: str, digits: str) -> bool:
    if len(digits) < 13 or not number[0].isdigit() or _YEARS.fullmatch(number):
        return False
    if number == digits and _DECIMALS.search(before):
        return False
    sizes = [len(group) for group in _GROUP.findall(number)]
    regular = min(sizes[:-1], default=4) >= 4 or len(set(sizes)) == 1
    if regular and _is_valid_card(digits):
        return True
    # A mistyped card number still gives most of the real one away.
    return bool(_CARD_LAYOUT.fullmatch(number) or (regular and _CARD_CUE.search(before)))


def _is_valid_card(digits: str) -> bool:
    """It begins as cards do, and passes the Luhn check."""
    if not _CARD.fullmatch(digits):
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_phone(before: str, number: str, digits: str, after: str) -> bool:
    clean = not _JOINED_AFTER.match(after)
    if len(digits) > 16 or number.count("\n") > 1:
        return False
    if (_CURRENCY.search(before) or _UNIT.match(after)) and number.count("-") < 2:
        return False
    if _YEARS.fullmatch(number) or _PRICE.fullmatch(number):
        return False
    if number[0] == "(" and ")" not in number:  # the digits get their own turn
        return False
    if clean and "\n" not in number and _PHONE_CUE.search(before):
        return True
    is_piece = _DECIMALS.search(before) or _HASH_BEFORE.search(before) or _HASH_AFTER.match(after)
    if _ROUND.fullmatch(number) or (is_piece and number == digits):
        return False
    if _PHONE.fullmatch(number):  # but the 0123 of 555-0123 begins no new number
        return number[0] != "0" or not _HYPHENATED.search(before)
    return clean and not _JOINED_BEFORE.search(before) and bool(_LIKELY_PHONE.fullmatch(number))
