"""Where words begin and end, and when two spellings are the same word."""

import re
import unicodedata

MAX_WORD = 40  # characters; a longer word is no name
#: Scripts without spaces, in which each character stands for itself: Thai, Lao, kana and Han.
UNSPACED = "\u0e00-\u0eff\u3005\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
JOINERS = "-‐‑'’"
TOKEN = re.compile(rf"(?<!{LETTER}){LETTER}++|(?<!\d)\d++|(?!{LETTER})[^\s\d]")
#: The rest of a word, hyphenated or not, from any place in it. It reads the same backwards.
REST = re.compile(rf"(?:{LETTER}|[{JOINERS}](?![{JOINERS}])){{0,{MAX_WORD}}}")
is_unspaced = re.compile(f"[{UNSPACED}]").match

_PIECE = re.compile(f"[{JOINERS}]?[^{JOINERS}]*")
_BEFORE_NAMES = {"anti", "pro", "ex", "non", "post", "pre", "then", "the", "and", "to"}
_AFTER_NAMES = {"s", "ll", "d", "ve", "re", "era", "led", "like", "style", "based", "owned", "and"}
_PLAIN = str.maketrans("’‐‑", "'--")


def fold(word: str) -> str:
    """Without case, accents or full width."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.translate(_PLAIN)).casefold()
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def folded(phrase: str) -> tuple[str, ...]:
    if phrase.isascii():
        return tuple(TOKEN.findall(phrase.lower()))
    return tuple(map(fold, TOKEN.findall(phrase)))


def rest_before(text: str, at: int) -> str:
    """The part of a word that ends at `at`, backwards."""
    return REST.match(text[max(at - MAX_WORD, 0) : at][::-1])[0]  # type: ignore[index]


def name_after(rest: str) -> int:
    """How much of the rest of a word belongs to the name it began with: -Ruiz, but not 's."""
    return _kept(rest, _AFTER_NAMES, 1) if rest else 0


def name_before(rest: str) -> int:
    """Likewise for `rest_before`: Anne-, but not anti-."""
    return _kept(rest, _BEFORE_NAMES, -1) if rest else 0


def _kept(rest: str, affixes: set[str], direction: int) -> int:
    length = 0
    for piece in _PIECE.findall(rest):
        word = piece.lstrip(JOINERS)[::direction]
        if not word or (word != piece[::direction] and fold(word) in affixes):
            break
        length += len(piece)
    return length
