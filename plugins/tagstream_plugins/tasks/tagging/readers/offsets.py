"""Offsets that count UTF-16 units, as tools that run in a browser may write them."""

import re
from collections.abc import Sequence
from itertools import accumulate

from tagstream_plugins.tasks.tagging.readers.example import Span
from tagstream_plugins.tasks.tagging.readers.spacing import UNSPACED

CODE_POINTS, UTF16 = "code-points", "utf-16"
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def readings(text: str, spans: Sequence[Span]) -> dict[str, list[Span]]:
    """The spans in code points, by what their offsets may count. Just one if it cannot matter."""
    found = {CODE_POINTS: list(spans)}
    if _TWO_UNITS.search(text, 0, max((end for _, end, _ in spans), default=0)):
        units = accumulate((1 + (char > "\uffff") for char in text), initial=0)
        places = {unit: place for place, unit in enumerate(units)}
        found[UTF16] = [(places.get(a, -1), places.get(b, -1), tag) for a, b, tag in spans]
    return found


def is_whole(text: str, span: Span) -> bool:
    """Whether a person may have marked this: it lies in the text, and cuts no word."""
    start, end, _ = span
    marked = text[start:end]
    if not 0 <= start < end <= len(text) or not marked.strip():
        return False
    edges = end - len(marked.lstrip()), start + len(marked.rstrip())
    seams = [text[at - 1 : at + 1] for at in edges if 0 < at < len(text)]
    return not any(seam.isalnum() and not UNSPACED.search(seam) for seam in seams)
