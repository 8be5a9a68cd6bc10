"""Several timed words as one."""

from collections.abc import Sequence

from tagstream import Label


def merged(words: Sequence[Label], text: str) -> Label:
    first, confidence = words[0], min(word.confidence for word in words)
    forced = any(word.forced for word in words)
    return Label(text, first.tag, first.start, words[-1].end, confidence, forced, first.extra)
