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

_ALNUM = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f])"
_LOCAL = rf"(?:{_ALNUM}|[-.+%'&#*])"
_SPOKEN = "(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple)(?![a-z])"
_CHINESE = "[零〇幺一二三四五六七八九]"
_ANCHOR = re.compile(
    r"(?!(?<=[a-z])[a-z]| )"  # rules out most places at once
    r"(?:(?P<at>@|%40|at(?![a-z]))|(?P<figures>[+(]|(?<![0-9])[0-9])"
    rf"|(?P<spoken>{_SPOKEN}|{_CHINESE}))"
)
_DOT = r"(?:\.| ?[\[(]dot[\])] ?| dot )"
_LABEL = rf"(?:{_ALNUM}|-){{1,63}}+"
_GAP = r"[-./() \t]{0,4}+(?:\r?\n {0,4}+)?"
_SPOKEN_RUN = re.compile(rf"(?:(?:{_SPOKEN}|{_CHINESE})[-,. ]{{0,2}}+){{0,24}}+")
_REACH = {
    "at": re.compile(rf"(?:@|%40|at[\])]?) ?(?:{_ALNUM}|{_DOT}|-){{0,255}}+ ?[\[(]?(?:d(?:ot?)?)?"),
    "figures": re.compile(
        rf"[+( ]{{0,4}}+(?:\d{{1,20}}+{_GAP}){{0,20}}+"
        r"(?:\r|[,:]? ?(?:[a-z]{1,9}+\.? ?|[美转])?\d{0,6}+)"
    ),
    "spoken": re.compile(_SPOKEN_RUN.pattern + "[a-z]{0,6}"),
}
_FIGURES = re.compile(rf"(?:\(?\+ ?\(?|\( ?)?\d++(?:{_GAP}\d++)*")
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


class Patterns:
    """Offsets count from the stream's beginning. Nothing new will start before `settled`."""

    def __init__(self) -> None:
        self.settled = 0
        self._text, self._base, self._cursor = "", 0, 0

    def feed(self, chunk: str, final: bool) -> list[Found]:
        text = self._text + (chunk.lower() if chunk.isascii() else chunk.translate(_plain()))
        base, size, found = self._base, len(text), []
        at, waiting = self._cursor - base, size
        while anchor := _ANCHOR.search(text, at):
            start, kind = anchor.start(), anchor.lastgroup
            end = _REACH[kind].match(text, start).end()  # type: ignore[index, union-attr]
            if end == size and not final:
                waiting = start
                break
            before, reach = text[max(start - CONTEXT, 0) : start], text[start : end + 1]
            skip, first, last, tag = _DECIDE[kind](before, reach)  # type: ignore[index]
            at = start + skip
            if tag:
                found.append((base + start + first, base + start + last, tag))
        backwards = text[waiting - CONTEXT if waiting > CONTEXT else 0 : waiting][::-1]
        self.settled = base + waiting - _OPEN.match(backwards).end()  # type: ignore[union-attr]
        if at < size - 6:  # the last few letters may yet become an anchor
            at = waiting if waiting < size - 6 else size - 6
        self._text, self._cursor = text, base + at
        if at > 2 * CONTEXT:
            self._text, self._base = text[at - CONTEXT :], base + at - CONTEXT
        return found


# Each gives how far to move on; then a start, an end (both from the anchor) and a tag, or "".
Decision = tuple[int, int, int, str]


def _address(before: str, reach: str) -> Decision:
    domain, spelt = _DOMAIN.match(reach), reach[0] == "a"
    dotted = domain and _DOTTED.search(domain[2])
    mailbox = domain and (dotted or not spelt) and _MAILBOX.search(before)
    if not domain or not mailbox:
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
    figures = _FIGURES.match(reach)
    if not figures or len(figures[0]) < numbers.FEWEST_DIGITS:
        return 1, 0, 0, ""
    before = before[-32:]  # enough for a word such as "phone", and quicker to search
    if date := numbers.date_length(before, figures[0]):
        return date, 0, 0, ""
    # Later groups get their turn too, so that a figure in front cannot hide a number's end.
    length, tag = numbers.recognise(before, figures[0], reach[figures.end() :]) or (0, "")
    return 1, 0, length, tag


def _spoken_number(before: str, reach: str) -> Decision:
    run = _SPOKEN_RUN.match(reach)[0]  # type: ignore[index]
    count = len(_SPOKEN_DIGIT.findall(run))
    tag = "" if count < numbers.FEWEST_DIGITS else "CARD" if count > 13 else "PHONE"
    return 1, 0, len(run.rstrip("-,. ")), tag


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
