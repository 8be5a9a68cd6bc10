"""Redaction of timed words: each finding's words become one label, such as "[PHONE]"."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

from msgspec.structs import replace

import tagstream
from tagstream import Label, Part, State, Steps
from tagstream.pipeline.chain import Relay
from tagstream_plugins.filters.merging import merged

GAP = 4.0  # seconds; people pause this long between the parts of one number
MOST_HELD = 64  # words; then the finder must decide
# A recogniser writes digits as words, and sometimes as other words that sound alike. So long a
# run of them goes whatever stands around it.
_DIGIT = (
    r"(?:zero|oh?|one|won|two|too?|three|four|fore?|five|six|seven|eight|ate|nine|ten|eleven|twelve"
    r"|(?:twen|thir|four|for|fif|six|seven|eigh|nine)(?:teen|ty)|hundred|double|triple"
    r"|free|tree|fine|sex)\b"
)
_RUNS = {"CARD": rf"\b{_DIGIT}(?: {_DIGIT}){{12,}}", "PHONE": rf"\b{_DIGIT}(?: {_DIGIT}){{5,11}}"}


@cache
def _finder() -> tagstream.Model:
    return tagstream.load("pii").using(patterns=_RUNS)


class Masking(Part):
    name = "masking"
    stage = "filter"
    guesses = True

    def prepare(self) -> None:
        self.relay = Relay(_finder(), GAP)

    def shared(self) -> list[Any]:
        return self.relay.shared()

    def start(self, options: Any = None) -> "Masker":
        return Masker(self.relay.start(options))


class Masker(State):
    def __init__(self, finder: State | None) -> None:
        self.finder = finder
        self.held: list[Label] = []
        self.found: list[Label] = []
        self.settled = 0.0

    def copy(self) -> Self:
        """It gives no guesses, as half a card number would not be recognised."""
        return type(self)(None)

    def push(self, labels: Sequence[Label], steps: Steps) -> list[Label]:
        if self.finder is None:
            return []
        masked = []
        for label in labels:  # one by one, so that chunks cannot change where the limit falls
            masked += self._mask([], replace(steps, settled=label.start, flush=False))
            full = len(self.held) >= MOST_HELD
            masked += self._mask([label], replace(steps, settled=label.start, flush=full))
        return masked + self._mask([], steps)

    def _mask(self, labels: list[Label], steps: Steps) -> list[Label]:
        assert self.finder is not None
        self.held += labels
        self.finder.settled = steps.settled
        self.found += self.finder.push(labels, steps)
        masked = []
        while self.held and (steps.flush or self.held[0].start < self.finder.settled):
            if not self.found or self.held[0].start < self.found[0].start:
                masked.append(self.held.pop(0))
                continue
            finding, words = self.found[0], [self.held[0]]
            end = finding.end
            words += [word for word in self.held[1:] if word.end <= end]
            del self.held[: len(words)]
            # A word may hold parts of two findings.
            self.found = [other for other in self.found if other.end > end]
            hidden = merged(words, f"[{finding.tag}]")
            masked.append(replace(hidden, tag=finding.tag, confidence=finding.confidence, extra={}))
        self.settled = self.held[0].start if self.held else steps.settled
        return masked
