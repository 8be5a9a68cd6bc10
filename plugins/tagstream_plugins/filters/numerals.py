"""Spoken numbers as digits: amounts, money, percentages, years, dates, times and digit strings.

A run of number words is cut into terms, and each term gets a letter. The rules match letters.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from text_to_num import alpha2digit

from tagstream import Label, Part, State, Steps
from tagstream_plugins.filters.merging import merged

PAUSE, LONGEST = 1.0, 15.0  # seconds: that end a number, and that one may last
_MONTHS = "january february march april may june july august september october november december"
_SUBJECTS = {"i", "you", "he", "she", "it", "we", "they", "who", "that"}  # "we may first ask"
_BEFORE_TIMES = {"at", "by", "until", "till", "around", "before", "after"}
_SIGNS = {"dollar": "$", "dollars": "$", "euro": "€", "euros": "€"}
_DECADES = ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties")
# Numbers are D (0 to 9), T (10 to 99), N (more) and R (ordinals). Any other word is a space.
_LETTERS = {
    "oh": "O", "o": "O", "double": "2", "triple": "3", "point": ".", "minus": "-", "and": "&",
    "a": "a", "p": "p", "m": "m", "am": "h", "pm": "H", "percent": "%", "per": "/", "cent": "c",
    "cents": "c", "nineties": "s", **dict.fromkeys(_DECADES, "s"), **dict.fromkeys(_SIGNS, "$"),
    **dict.fromkeys(["million", "billion", "trillion"], "M"),
}  # fmt: skip
_OPENERS = {"oh", "o", "double", "triple", "minus", "a"}
_AMOUNT = r"(?P<amount>-?[DTN](?:\.(?:[DO]+|T))?)"
_RULES = {
    "clock": r"(?P<amount>[DT](?:T|OD)?)(?:[ap]m|H|(?<=..)h)",
    "digits": r"(?:[23]?[DO]|T|N(?=[DO]{2})){3,}(?![$%/.M])",
    "money": _AMOUNT + r"(?P<scale>M?)\$(?:&?(?P<cents>[DT])c)?",
    "percent": _AMOUNT + "(?:%|/c)",
    "pair": r"[DT](?:T|OD|s)(?![DT$%/.M])",
    "amount": _AMOUNT + "(?P<scale>M?)",
    "ordinal": "R",
}
_NUMERAL = re.compile(r"\d+(st|nd|rd|th)?")


class Term(NamedTuple):
    letter: str
    text: str
    words: Sequence[Label]


class Numerals(Part):
    name = "numerals"
    stage = "filter"

    def start(self, options: Any = None) -> "Numbering":
        return Numbering()


class Numbering(State):
    def __init__(self) -> None:
        self.run: list[Label] = []
        self.before = ["", ""]  # the two words before it
        self.deadline = math.inf
        self.settled = 0.0

    def push(self, labels: Sequence[Label], steps: Steps) -> list[Label]:
        written: list[Label] = []
        for label in labels:
            belongs = label.tag == "word" and (label.text in _LETTERS or _numeral(label.text))
            if not belongs or label.start > self.deadline:
                written += self._end_run()
            if belongs and (self.run or label.text in _OPENERS or _numeral(label.text)):
                self.run.append(label)
                self.deadline = min(label.end + PAUSE, self.run[0].end + LONGEST)
            else:
                written.append(label)
                self.before = [self.before[-1], label.text]
        if steps.flush or steps.settled > self.deadline:
            written += self._end_run()
        self.settled = self.run[0].start if self.run else steps.settled
        return written

    def _end_run(self) -> list[Label]:
        terms, written = list(_terms(self.run)), []
        while terms:
            count, labels = _write(terms, self.before)
            written += labels
            self.before = [*self.before, *(word.text for word in _words(terms[:count]))][-2:]
            del terms[:count]
        self.run, self.deadline = [], math.inf
        return written


@lru_cache(1024)
def _numeral(words: str) -> str:
    """The digits, if the words make just one number."""
    digits = alpha2digit(re.sub("^a (?=hundred|thousand)", "one ", words), "en", 0)
    return digits if _NUMERAL.fullmatch(digits) and not words.endswith("s") else ""


def _terms(run: list[Label]) -> Iterator[Term]:
    while run:
        texts, count = [word.text for word in run[:24]], 1
        term = Term(_LETTERS.get(texts[0], " "), texts[0], run[:1])
        if texts[0] not in ("hundred", "thousand") and term.letter in " a":
            for size in range(1, 2 if texts[0] == "zero" else len(texts) + 1):
                digits = _numeral(" ".join(texts[:size]))
                if digits and _LETTERS.get(texts[size - 1]) != "M":
                    letter = "DTN"[min(len(digits), 3) - 1] if digits.isdigit() else "R"
                    term, count = Term(letter, digits, run[:size]), size
        yield term
        run = run[count:]


def _words(terms: Sequence[Term]) -> list[Label]:
    return [word for term in terms for word in term.words]


def _write(terms: list[Term], before: list[str]) -> tuple[int, list[Label]]:
    """How many terms the first rule that applies takes, and its labels for them."""
    letters = "".join(term.letter for term in terms)
    for rule, pattern in _RULES.items():
        if not (found := re.match(pattern, letters)):
            continue
        taken = terms[: found.end()]
        parts = {name: terms[slice(*found.span(name))] for name in found.groupdict()}
        if text := _apply(rule, taken, parts, before):
            # "3 million" and "3 PM" stay two words.
            first, _, second = text.partition(" ")
            split = found.end("amount") if second else len(taken)
            pieces = [(taken[:split], first), (taken[split:], second)]
            return len(taken), [merged(_words(part), text) for part, text in pieces if text]
    return 1, list(terms[0].words)


def _apply(rule: str, terms: list[Term], parts: dict[str, list[Term]], before: list[str]) -> str:
    """The written form, or "" if the values do not suit the rule."""
    value = int("0" + re.sub(r"\D", "", terms[0].text))
    is_day = before[1] in _MONTHS.split() and before[0] not in _SUBJECTS and 1 <= value <= 31
    amount = _amount(parts.get("amount", []))
    scale = "".join(f" {term.text}" for term in parts.get("scale", ()))
    match rule:
        case "clock":
            time, is_late = _time(parts["amount"]), {"p", "H"} & {term.letter for term in terms}
            return time and f"{time} {'PM' if is_late else 'AM'}"
        case "digits":
            digits, singles = _digits(terms), sum(term.letter in "DO" for term in terms)
            is_string = 2 * singles >= len(terms) and not digits.startswith("000") and not is_day
            return re.sub(r"^(...)(...)(....)$", r"\1-\2-\3", digits) if is_string else ""
        case "money":
            sign = next(_SIGNS[term.text] for term in terms if term.letter == "$")
            cents = "".join(f".{term.text:0>2}" for term in parts["cents"])
            fits = not cents or not (scale or "." in amount)
            return (sign + amount + cents + scale).replace(f"{sign}-", f"-{sign}") if fits else ""
        case "percent":
            return amount + "%"
        case "pair" if is_day:
            return ""
        case "pair" if terms[1].letter == "s":
            tens = (*_DECADES, "nineties").index(terms[1].text) + 2
            return f"{value}{tens}0s" if 10 <= value <= 20 else ""
        case "pair":
            is_time = before[1] in _BEFORE_TIMES and _time(terms)
            return is_time or (_digits(terms) if 10 <= value <= 20 else "")
        case "amount":
            return amount + scale if len(terms) > 1 or value >= 10 or is_day else ""
        case _:
            return str(value) if is_day else terms[0].text if value >= 10 else ""


def _digits(terms: list[Term]) -> str:
    digits, times = "", 1
    for letter, text, _ in terms:
        digits += "" if letter in "23" else times * ("0" if letter == "O" else text)
        times = int(letter) if letter in "23" else 1
    return digits


def _amount(terms: list[Term]) -> str:
    text = "".join({"-": "-", ".": ".", "O": "0"}.get(term.letter, term.text) for term in terms)
    return re.sub(r"(?<![.\d])\d{5,}", lambda whole: f"{int(whole[0]):,}", text)


def _time(terms: list[Term]) -> str:
    hour, minutes = terms[0].text, _digits(terms[1:])
    fits = 1 <= int(hour) <= 12 and minutes < "60"
    return hour + (minutes and f":{minutes}") if fits else ""
