"""Written English as it is said: lower case, no punctuation, numbers in words."""

import re
import unicodedata
from functools import lru_cache

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SHORT = {"mr": "mister", "mrs": "missus", "dr": "doctor", "vs": "versus", "ok": "okay"}
_SIGNS = {"%": "percent", "&": "and", "+": "plus", "°": "degrees"}
_TITLE = re.compile(r"\b(mr|mrs|ms|dr|vs|st|[a-z])\.", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?;](?=[\s\"”’']|$)")
# Some corpora come tokenised: "do n't", "Anna 's".
_LOOSE_ENDING = re.compile(r" (n't|'(?:s|m|d|ll|re|ve))\b")
_MINUS = re.compile(r"(?<![^\s(])[-−](?=[0-9])")
_FRACTIONS = {"1/2": "one half", "1/4": "one quarter", "3/4": "three quarters"}
_FRACTION = re.compile(rf"(?<![0-9/])({'|'.join(_FRACTIONS)})(?![0-9/])")
_TOKEN = re.compile(
    r"(\$?[0-9]+(?:,[0-9]{3})*(?:[.:][0-9]+)?(?:(?:st|nd|rd|th)\b)?)"
    r"|([^\W0-9_]+(?:'[^\W0-9_]+)*|[%&+°])"
)


def spoken_sentences(line: str) -> list[list[str]]:
    sentences = _SENTENCE_END.split(_TITLE.sub(r"\1 ", line))
    return [words for words in map(spoken_words, sentences) if words]


def spoken_words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = _FRACTION.sub(lambda found: f" {_FRACTIONS[found[0]]} ", text.replace("\u2044", "/"))
    text = _MINUS.sub("minus ", text)
    words: list[str] = []
    for number, word in _TOKEN.findall(_LOOSE_ENDING.sub(r"\1", text)):
        words += _say(number) if number else [_SHORT.get(word) or _SIGNS.get(word, word)]
    return words


def ways_to_say(number: float) -> list[list[str]]:
    """The usual ways to say an amount that has at most one decimal."""
    whole, tenths = divmod(round(abs(number) * 10), 10)
    full = " ".join(_say(f"{whole:,}"))
    ways = [full, full.replace(" and ", " ")]
    ways += [re.sub("^one (?=hundred|thousand)", "a ", way) for way in ways]
    if 1000 < whole < 10_000 and whole % 1000 and not whole % 100:
        ways.append(" ".join([*_say(str(whole // 100)), "hundred"]))
    if tenths:
        endings = [f"point {DIGITS[tenths]}", *["and a half"] * (tenths == 5 and whole > 0)]
        ways = [f"{way} {ending}" for way in ways for ending in endings]
    signs = ["minus", "negative"] if number < 0 else [""]
    return [f"{sign} {way}".split() for sign in signs for way in dict.fromkeys(ways)]


def without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


@lru_cache(1 << 14)
def _say(number: str) -> list[str]:
    from num2words import num2words

    if number.startswith("$"):
        return [*_say(number[1:]), "dollar" if number == "$1" else "dollars"]
    if ":" in number:
        hour, minute = number.split(":")
        minutes = [] if minute == "00" else _say(minute)
        return [*_say(hour), *(["oh", *minutes[1:]] if minutes[:1] == ["zero"] else minutes)]
    if "." in number:
        whole, fraction = number.split(".")
        return [*_say(whole), "point", *_digits(fraction)]
    digits = number.rstrip("stndrh").replace(",", "")
    if len(digits) > 12 or (digits == number and (len(digits) > 6 or digits[0] == "0")):
        return _digits(digits)  # a telephone number, or the like
    is_year = len(number) == 4 and "1100" <= number < "2100"
    kind = "ordinal" if number[-1].isalpha() else "year" if is_year else "cardinal"
    return re.findall("[a-z]+", num2words(int(digits), to=kind))


def _digits(number: str) -> list[str]:
    return [DIGITS[int(digit)] for digit in number if digit.isdigit()]
