"""Finds e-mail addresses, phone numbers and card numbers in arriving text.

Each is spotted by an anchor: an at sign, a digit or a digit's name. A bounded *reach* from the
anchor covers all that the decision may read, and the decision waits until the reach is complete.
So it is the same however the text was cut.
"""

import re
import unicodedata
from functools import cache

from tagstream_plugins.redaction import numbers
from tagstream_plugins.redaction.words import UNSPACED

Found = tuple[int, int, str]
CONTEXT = 80  # characters before an anchor that a decision may read

_ALNUM = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f])"
_LOCAL = rf"(?:{_ALNUM}|[-.+%'&#*])"
_SPOKEN = "(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple)"
_CHINESE = "[零〇幺一二三四五六七八九]"
_ANCHOR = re.compile(
    rf"(?P<at>@|%40|\bat\b)|(?P<figures>[+(]|(?<!\d)\d)|(?P<spoken>\b{_SPOKEN}\b|{_CHINESE})"
)
_DOT = r"(?:\.| ?[\[(]dot[\])] ?| dot )"
_LABEL = rf"(?:{_ALNUM}|-){{1,63}}+"
_REACH = {
    "at": re.compile(
        rf"(?:@|%40|at[\])]?) ?(?:{_ALNUM}|[-.]|{_DOT}){{0,255}}+(?: ?[\[(]?(?:d(?:ot?)?)?)"
    ),
    "figures": re.compile(
        r"[+( ]{0,4}+(?:\d{1,20}+(?:\r?\n|[-./() \t]){0,4}+){0,20}+"
        r"(?:[,:]? ?(?:[a-z]{1,9}+\.? ?|[美转])?\d{0,6}+)\r?"
    ),
    "spoken": re.compile(rf"(?:(?:{_SPOKEN}\b|{_CHINESE})[-,. ]{{0,2}}+){{0,24}}+[a-z]{{0,6}}"),
}
_FIGURES = re.compile(r"(?:\(?\+ ?\(?|\( ?)?\d++(?:(?:\r?\n|[-./() \t]){1,4}\d++)*")
_SPOKEN_DIGIT = re.compile(rf"{_SPOKEN}\b|{_CHINESE}")
_DOMAIN = re.compile(rf"(?:@|%40|at[\])]?)( ?)({_LABEL}(?:{_DOT}{_LABEL})*)")
_MAILBOX = re.compile(rf"((?:{_ALNUM}{_LOCAL}{{0,63}})|[{UNSPACED}]{{1,4}})( ?[\[(]?)$")
_MAIL_HOSTS = re.compile(r"(?:gmail|yahoo|hotmail|outlook|icloud|protonmail|aol|qq|163)\.")
# Backwards from the end: a mailbox's name, then perhaps the beginning of an at sign.
_OPEN = re.compile(rf"(?:t?a?[\[(]? |t?a?[\[(])?(?:{_LOCAL}{{1,67}}|[{UNSPACED}]{{0,4}})")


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
        held = _OPEN.match(text[max(waiting - CONTEXT, 0) : waiting][::-1]).end()  # type: ignore[union-attr]
        self.settled = base + waiting - held
        at = max(at, min(waiting, size - 6))  # the last few letters may yet become an anchor
        self._cursor, spent = base + at, max(at - CONTEXT, 0)
        self._text, self._base = text[spent:], base + spent
        return found


# Each gives how far to move on; then a start, an end (both from the anchor) and a tag, or "".
Decision = tuple[int, int, int, str]


def _address(before: str, reach: str) -> Decision:
    domain = _DOMAIN.match(reach)
    mailbox = domain and _MAILBOX.search(before)
    if not domain or not mailbox:
        return 1, 0, 0, ""
    host, gap = domain[2], mailbox[2]
    dotted = re.search(rf"{_DOT}[^\W\d_]{{2}}", host)
    if reach[0] != "a":
        # Without a dot, only jo@work. With a space on one side only, "ask @jo.reed" is a handle.
        tight = (
            not gap
            and not domain[1]
            and host[0].isalpha()
            and not re.match(f"[{UNSPACED}]", mailbox[1])
        )
        is_address = tight or (dotted and (not gap or domain[1] or _MAIL_HOSTS.match(host)))
    elif gap.strip():
        is_address = dotted
    else:
        is_address = gap and dotted and (re.search(r"\bdot\b", host) or _MAIL_HOSTS.match(host))
    return 1, -len(mailbox[0]), domain.end(), "EMAIL" if is_address else ""


def _number(before: str, reach: str) -> Decision:
    figures = _FIGURES.match(reach)
    if not figures or len(figures[0]) < numbers.FEWEST_DIGITS:
        return 1, 0, 0, ""
    if date := numbers.date_length(before, figures[0]):
        return date, 0, 0, ""
    # Later groups get their turn too, so that a figure in front cannot hide a number's end.
    length, tag = numbers.recognise(before, figures[0], reach[figures.end() :]) or (0, "")
    return 1, 0, length, tag


def _spoken_number(before: str, reach: str) -> Decision:
    run = re.match(rf"(?:(?:{_SPOKEN}\b|{_CHINESE})[-,. ]{{0,2}})*", reach)[0]  # type: ignore[index]
    count = len(_SPOKEN_DIGIT.findall(run))
    tag = "" if count < numbers.FEWEST_DIGITS else "CARD" if count > 13 else "PHONE"
    return 1, 0, len(run.rstrip("-,. ")), tag


_DECIDE = {"at": _address, "figures": _number, "spoken": _spoken_number}


@cache
def _plain() -> dict[int, str]:
    """One character for one: small letters, and ASCII for other digits, spaces and dashes."""
    table = {}
    for character in map(chr, range(0x10000)):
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
