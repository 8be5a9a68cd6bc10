"""Finds e-mail addresses, phone numbers and card numbers in arriving text.

Each is spotted by an anchor: an at sign, a digit or a digit's name. A bounded *reach* from the
anchor covers all that the decision may read, and the decision waits until the reach is complete.
So it is the same however the text was cut.
"""

import re
import unicodedata
from functools import cache

from tagstream_plugins.redaction import numbers
from tagstream_plugins.redaction.words import UNSPACED, is_unspaced

Found = tuple[int, int, str]
CONTEXT = 80  # characters before an anchor that a decision may read
# For the gate: an address has one of these in its first word or before the end of the next.
ADDRESS_SIGNS = ("@", "%", "at", "dot")
DIGIT_NAMES = "zero oh one two three four five six seven eight nine double triple".split()  # noqa: SIM905

_ALNUM = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f])"
_LOCAL = rf"(?:{_ALNUM}|[-.+%'&#*])"
_SPOKEN = f"(?:{'|'.join(DIGIT_NAMES)})(?![a-z])"
_CHINESE = "[零〇幺一二三四五六七八九]"
_ANCHOR = re.compile(
    r"(?!(?<=[a-z])[a-z]| )"  # rules out most places at once
    r"(?:(?P<at>@|%40|at(?![a-z]))|(?P<figures>[+(]|(?<![0-9])[0-9])"
    rf"|(?P<spoken>{_SPOKEN}|{_CHINESE}))"
)
_DOT = r"(?:\.| ?[\[(]dot[\])] ?| dot )"
_LABEL = rf"(?:{_ALNUM}|-){{1,63}}+"
_FIGURE_RUN = rf"[+( ]{{0,4}}+(?:\d{{1,20}}+{numbers.WIDE_GAP}){{0,20}}+"
_ENDED_FIGURES = re.compile(rf"(?=[+(\d]){_FIGURE_RUN}(?=[a-z])")
_SPOKEN_RUN = re.compile(rf"(?:(?:{_SPOKEN}|{_CHINESE})[-,._ ]{{0,2}}+){{0,24}}+")
_REACH = {
    "at": re.compile(rf"(?:@|%40|at[\])]?) ?(?:{_ALNUM}|{_DOT}|-){{0,255}}+ ?[\[(]?(?:d(?:ot?)?)?"),
    "figures": re.compile(_FIGURE_RUN + r"(?:\r|[,:]? ?(?:[a-z]{1,9}+\.? ?|[美转])?\d{0,6}+)"),
    "spoken": re.compile(_SPOKEN_RUN.pattern + "[a-z]{0,6}"),
}
_SPOKEN_DIGIT = re.compile(rf"{_SPOKEN}|{_CHINESE}")
_DOMAIN = re.compile(rf"(?:@|%40|at[\])]?)( ?)({_LABEL}(?:{_DOT}{_LABEL})*)")
_MAILBOX = re.compile(
    rf"((?:{_ALNUM}{{1,30}} dot )?{_ALNUM}{_LOCAL}{{0,63}}|[{UNSPACED}]{{1,4}})( ?[\[(]?)\Z"
)
_DOTTED = re.compile(rf"{_DOT}[^\W\d_]{{2}}")
_MAIL_HOST = re.compile(r"(?:gmail|yahoo|hotmail|outlook|icloud|protonmail|aol|qq|163)\.")
_COMMON_ENDING = re.compile(r"\.(?:com?|org|net|edu|gov)\b")
# Backwards from the end: perhaps the beginning of an at sign, then a mailbox's name.
_OPEN = re.compile(
    rf"(?:t?a?[\[(]? |t?a?[\[(])?(?:(?:{_LOCAL}++ )?t?o?d ){{0,2}}"
    rf"(?:{_LOCAL}++|[{UNSPACED}]{{0,4}})"
)


def find_patterns(text: str, at: int, final: bool) -> tuple[list[Found], int, int]:
    """What is found from `at` on, where to go on next time, and where a later find may start."""
    base = max(at - CONTEXT, 0)
    text, at = text[base:], at - base
    text = text.lower() if text.isascii() else text.translate(_plain())
    size = waiting = sign = len(text)
    found = []
    while anchor := _ANCHOR.search(text, at):
        start, kind = anchor.start(), anchor.lastgroup
        end = _REACH[kind].match(text, start).end()  # type: ignore[index, union-attr]
        before, reach = text[max(start - CONTEXT, 0) : start], text[start : end + 1]
        if end == size and not final and not _is_no_number(before, reach):
            waiting, sign = start, start + (kind != "at")
            break
        skip, first, last, tag = _DECIDE[kind](before, reach)  # type: ignore[index]
        at = start + skip
        if tag:
            found.append((base + start + first, base + start + last, tag))
    at = max(at, min(waiting, size - 6))  # the last few letters may yet become an anchor
    return found, base + at, base + min(waiting, _open_mailbox(text, sign))


def _open_mailbox(text: str, end: int) -> int:
    """No address whose at sign lies at `end`, or is yet to come, starts before this."""
    return end - _OPEN.match(text[max(end - CONTEXT, 0) : end][::-1]).end()  # type: ignore[union-attr]


# Each gives how far to move on; then a start, an end (both from the anchor) and a tag, or "".
Decision = tuple[int, int, int, str]


def _address(before: str, reach: str) -> Decision:
    domain, spelt = _DOMAIN.match(reach), reach[0] == "a"
    dotted = domain and _DOTTED.search(domain[2])
    if not domain or (spelt and not dotted):
        return 1, 0, 0, ""
    if not (mailbox := _MAILBOX.search(before, _open_mailbox(before, len(before)))):
        return 1, 0, 0, ""
    (name, gap), (space, host) = mailbox.groups(), domain.groups()
    is_address: object
    if spelt:  # but "look at example.com" is none
        unusual = re.search(r"[._]\w|[a-z]\d", name) or re.search(r"\bdot\b", host)
        is_address = gap.strip() or (gap and (unusual or _MAIL_HOST.match(host)))
    elif dotted:  # but "ask @jo.reed" names a handle
        is_address = not gap or space or _COMMON_ENDING.search(host)
    else:  # jo@work
        is_address = not (gap or space or is_unspaced(name)) and host[0].isalpha()
    return 1, -len(mailbox[0]), domain.end(), "EMAIL" if is_address else ""


def _number(before: str, reach: str) -> Decision:
    if len(reach) < numbers.FEWEST_DIGITS:
        return 1, 0, 0, ""
    # 32 characters are enough for a word such as "phone", and quicker to search.
    length, tag = numbers.recognise(before[-32:], reach)
    # Later groups get their turn too, so that a figure in front cannot hide a number's end.
    return (1, 0, length, tag) if tag else (max(length, 1), 0, 0, "")


def _is_no_number(before: str, reach: str) -> bool:
    """True if a word has ended these figures, and they are no number whatever that word is."""
    ended = _ENDED_FIGURES.match(reach)
    return ended is not None and not _number(before, ended[0])[3]


def _spoken_number(before: str, reach: str) -> Decision:
    run = _SPOKEN_RUN.match(reach)[0]  # type: ignore[index]
    count = len(_SPOKEN_DIGIT.findall(run))
    tag = "" if count < numbers.FEWEST_DIGITS else "CARD" if count > 13 else "PHONE"
    return 1, 0, len(run.rstrip("-,._ ")), tag


_DECIDE = {"at": _address, "figures": _number, "spoken": _spoken_number}


@cache
def _plain() -> dict[int, str]:
    """One character for one: small letters, and ASCII for other digits, spaces and dashes."""
    table = {}
    for character in map(chr, [*range(0x10000), *range(0x1D7CE, 0x1D800)]):
        kind, plain = unicodedata.category(character), character
        if kind == "Nd":
            plain = str(int(character))
        elif kind == "Zs":
            plain = " "
        elif kind == "Pd" or character in "−\u00ad\u200b\u2060":
            plain = "-"
        elif "！" <= character <= "～":
            plain = unicodedata.normalize("NFKC", character)
        table[ord(character)] = {"’": "'", "·": "."}.get(plain, plain.lower()[0])
    return {code: plain for code, plain in table.items() if plain != chr(code)}
