"""What lies between labels: the text itself, or for audio and numbers a space or a line break."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagstream import Label, Stream

PAUSE = 0.7  # seconds without a word that end an utterance


class TextGaps:
    def __init__(self) -> None:
        self.held, self.base = "", 0

    def around(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> list[str]:
        """The gap before each label, and last what is already known to follow them."""
        text, base, at, gaps = self.held + (chunk or ""), self.base, 0, []
        for label in labels:
            gaps.append(text[at : max(at, label.start - base)])
            at = max(at, label.end - base)
        end = len(text) if stream is None else max(at, stream.settled - base)
        self.held, self.base = text[end:], base + end
        return [*gaps, text[at:end]]


def speaker(label: Label) -> str:
    return f"Channel {label.extra['channel']}" if "channel" in label.extra else ""


class AudioGaps:
    """Where channels are split, each turn has a line, and the gap before it names its speaker."""

    def __init__(self) -> None:
        self.speaker = ""
        self.end: float | None = None  # of the last word, while its utterance goes on

    def around(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> list[str]:
        gaps = []
        for label in labels:
            who = speaker(label)
            if self.end is not None and label.start - self.end <= PAUSE and who == self.speaker:
                gaps.append(" ")
            else:
                gaps.append(("" if self.end is None else "\n") + (who and f"{who}: "))
            self.speaker, self.end = who, label.end
        settled = math.inf if chunk is None or stream is None else stream.settled
        if self.end is None or settled - self.end <= PAUSE:
            return [*gaps, ""]
        self.end = None
        return [*gaps, "\n"]


class NumberGaps:
    def around(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> list[str]:
        return ["", *["\n"] * len(labels)]


def gaps_for(medium: str) -> Any:
    return {"text": TextGaps, "audio": AudioGaps, "numbers": NumberGaps}[medium]()
