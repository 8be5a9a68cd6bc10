"""Training text carries its labels inline, between private-use characters."""

import random
import re
from collections.abc import Iterable

from tagstream_plugins.redaction.finding.options import KINDS

#: UNSURE text is left out of the loss. THING, a place or a firm, is not private but can be swapped.
TAGS = (*KINDS, "UNSURE", "THING")
FIRST_MARK, CLOSE = 0xE000, "\ue0ff"
OPENS = {tag: chr(FIRST_MARK + number) for number, tag in enumerate(TAGS)}
MARKED = re.compile("([\ue000-\ue0fe])([^\ue000-\ue0ff]*)\ue0ff")
ANY_MARK = re.compile("[\ue000-\ue0ff]")


def mark(tag: str, text: str) -> str:
    return OPENS[tag] + text + CLOSE


def bare(text: str) -> str:
    return ANY_MARK.sub("", text)


def with_marks(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    """Of spans that overlap, the first stays."""
    text, pieces, at = ANY_MARK.sub(" ", text), [], 0
    for start, end, tag in sorted(spans, key=lambda span: span[0]):
        if start >= at:
            pieces += [text[at:start], mark(tag, text[start:end])]
            at = end
    return "".join(pieces) + text[at:]


def chance(probability: float) -> bool:
    return random.random() < probability
