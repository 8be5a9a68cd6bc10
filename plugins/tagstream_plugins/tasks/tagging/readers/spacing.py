"""From tokens back to raw text, which is what models see."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from unicodedata import normalize

Places = list[tuple[int, int]]

# Thai, Lao, Tibetan, Burmese, Khmer, Chinese and Japanese, with their full-width punctuation.
UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u2e80-\u312f\u3190-\u9fff\uf900-\ufaff\uff00-\uff9f"
    "\U00020000-\U0003ffff]"
)
_CLOSES = re.compile(r"[.,;:!?…]+|[)\]}%”’»]|''|n['’]t|['’](s|m|d|re|ve|ll)", re.IGNORECASE)
_OPENS = re.compile(r"[(\[{$£€¥“‘«¿¡#@]|``")


def locate_tokens(words: Sequence[str], text: str) -> Places | None:
    """Where each token is in `text`; None if, spaces aside, they do not spell it."""
    places, end = [], 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        places.append((start, end))
    return None if text[end:].strip() else places


def join_tokens(words: Sequence[str]) -> tuple[str, Places]:
    """The text as a person would have typed it, and where each token is in it."""
    unspaced = sum(bool(UNSPACED.search(word)) for word in words)
    spaced = sum(word[0].isalpha() and len(word) > 1 and word.isascii() for word in words)
    gaps = _unspaced_gaps(words) if unspaced and 2 * unspaced >= spaced else _spaced_gaps(words)
    pieces, places, end = [], [], 0
    for word, gap in zip(words, [False, *gaps], strict=False):
        pieces.append(" " * gap + word)
        end += gap + len(word)
        places.append((end - len(word), end))
    return "".join(pieces), places


def _unspaced_gaps(words: Sequence[str]) -> Iterator[bool]:
    """Only Latin words and numbers are kept apart, and not if they are given letter by letter."""
    whole_words = any(len(word) > 1 for word in words)
    for left, right in pairwise(words):
        seam = normalize("NFC", left)[-1] + right[0]
        yield whole_words and seam.isalnum() and not UNSPACED.search(seam)


def _spaced_gaps(words: Sequence[str]) -> Iterator[bool]:
    quoted = {'"': False, "'": False}
    after_opening = False
    for index, word in enumerate(words):
        opens, closes = bool(_OPENS.fullmatch(word)), bool(_CLOSES.fullmatch(word))
        if word in quoted:
            possessive = word == "'" and index > 0 and words[index - 1].endswith("s")
            closes = quoted[word] or possessive
            opens = quoted[word] = not closes
        if index:
            seam = words[index - 1][-1] + word[0]
            runs_together = seam[0] == seam[1] or not seam.strip(".!?…") or seam in ("''", "'’")
            yield runs_together or not (after_opening or closes)
        after_opening = opens
