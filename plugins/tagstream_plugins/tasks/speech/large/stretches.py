"""Makes a recogniser of whole recordings live, by cutting speech into stretches for it.

All is decided at the end of a tick, from the samples so far, so chunks cannot change the words.
"""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

import tagstream
from tagstream import Label, Part, State, Steps
from tagstream_plugins.tasks.speech.large.parakeet import RATE, parakeet

TICK = 1600  # samples
# Seconds, tuned on the dev splits.
PAUSE = 0.4  # that the guide is sure hold no word, which end a stretch
STRETCH = 4.0  # of unbroken speech, after which it is cut at a gap between words
AHEAD = 0.9  # of what follows, that a word of unbroken speech must have been heard with
BEHIND = 1.0  # before a cut, that are heard again with the next stretch
LEAD = 0.7  # that are kept in silence, as the guide may miss the first words
LONGEST = 8.0  # after which all that was heard is final, gap or no gap
SHORTEST = 0.2
EARLY = 0.15  # by about this much, Parakeet places the last words of a stretch too early


class Stretches(Part):
    name = "stretches"
    stage = "labeller"
    takes = TICK
    look_ahead = round(LONGEST * RATE / TICK)
    guesses = True

    def prepare(self) -> None:
        self.guide = tagstream.load("en-speech")

    def shared(self) -> list[Any]:
        return self.guide.shared()

    def start(self, options: Any) -> "Stretch":
        parakeet()  # so that any download, or error, comes before the audio
        return Stretch(self.guide.stream(), getattr(options, "threshold", None) or 0.0)


class Stretch(State):
    """Times are seconds of the stream. `settled` is the last cut."""

    def __init__(self, guide: Any, threshold: float) -> None:
        self.guide, self.threshold = guide, threshold
        self.guided: list[Label] = []  # the guide's final words since the cut
        self.voiced = 0.0  # the end of its last
        self.samples = np.zeros(round((BEHIND + LONGEST) * RATE) + 2 * TICK, np.float32)
        self.filled = 0
        self.settled = self.now = 0.0
        self.said: list[Label] = []  # the last final words, while they are among the samples
        self.heard = 0.0  # up to when Parakeet has listened
        self.unfinished = False  # it heard words after the cut

    def copy(self) -> Self:
        """Guesses are asked for many times a second, so they are the guide's."""
        words = self.guided + self.guide.pending() if self.guide else self.guided
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), guide=None, guided=words)
        return twin

    def push(self, _: Any, steps: Steps) -> list[Label]:
        if self.guide is None:
            return self._placed([word for word in self.guided if _middle(word) > self.settled])
        words = []
        for tick, (start, end) in zip(steps.data, steps.spans.tolist(), strict=True):
            samples = tick[: round((end - start) * RATE)]  # the last is padded
            self.samples[self.filled : self.filled + len(samples)] = samples
            self.filled, self.now = self.filled + len(samples), end
            self._note(self.guide.feed(samples))
            words += self._decide() if len(samples) == TICK else []
        if steps.flush:
            self._note(self.guide.flush())
            if self._has_speech() and self.filled >= SHORTEST * RATE:
                words += self._placed(self._hear())
            self.said, self.unfinished = [], False
            self._cut(steps.settled)
        return [word for word in words if word.confidence >= self.threshold]

    def _note(self, guided: Sequence[Label]) -> None:
        self.guided += guided
        self.voiced = guided[-1].end if guided else self.voiced

    def _has_speech(self) -> bool:
        return self.unfinished or self.voiced > max(self.heard - PAUSE, self.settled)

    def _decide(self) -> list[Label]:
        if not self._has_speech():
            self._cut(self.guide.settled - LEAD)
        length = self.now - self.settled
        paused = self.guide.settled - self.voiced >= PAUSE > self.heard - self.voiced
        due = self._has_speech() and (
            paused or min(length - STRETCH, self.now - self.heard - 1) > 0
        )
        if not due and length < LONGEST:
            return []
        words = self._hear()
        count = len(words) if length >= LONGEST else _best_gap(words, self.now, paused)
        final = self._placed(words[:count])
        self.said, self.unfinished = (self.said + final)[-5:], count < len(words)
        if not self.unfinished:
            self._cut(max([self.now - PAUSE, *(word.end for word in final)]))
        elif final:
            self._cut((final[-1].end + words[count].start) / 2)
        return final

    def _hear(self) -> list[Label]:
        """The words after the cut."""
        self.heard = self.now
        words = parakeet().hear(self.samples[: self.filled], self.now - self.filled / RATE)
        return words[_repeats(words, self.said) :]

    def _placed(self, words: list[Label]) -> list[Label]:
        def inside(time: float) -> float:
            return min(max(round(time, 3), self.settled), self.now)

        return [replace(word, start=inside(word.start), end=inside(word.end)) for word in words]

    def _cut(self, time: float) -> None:
        self.settled = max(self.settled, time)
        self.guided = [word for word in self.guided if word.end > self.settled]
        if self.said and self.said[-1].end < self.settled - BEHIND / 2:
            self.said = []
        kept = max(round((self.now - self.settled + (BEHIND if self.said else 0)) * RATE), 0)
        if kept < self.filled:
            self.samples[:kept] = self.samples[self.filled - kept : self.filled]
            self.filled = kept


def _middle(word: Label) -> float:
    return (word.start + word.end) / 2


def _best_gap(words: list[Label], now: float, paused: bool) -> int:
    """How many words to make final: all at a pause, or else those before a wide and late gap."""
    if not words or now - words[-1].end >= (PAUSE if paused else AHEAD):
        return len(words)
    merits = {
        count: min(after.start - word.end, PAUSE) + word.end / 4
        for count, (word, after) in enumerate(pairwise(words), 1)
        if now - word.end >= (PAUSE if after.start - word.end >= PAUSE else AHEAD)
    }
    return max(merits, key=merits.__getitem__, default=0)


def _repeats(words: list[Label], said: list[Label]) -> int:
    """How many of the words are the last final ones, heard again.

    Times move by up to half a second between hearings, so the letters count for more.
    """
    if not said:
        return 0
    before = "".join(word.text for word in said)

    def misfit(count: int) -> float:
        if not count:  # right only if the first word lies after them
            return math.inf if words and _middle(words[0]) < said[-1].end + EARLY else 0.8
        again = "".join(word.text for word in words[:count])
        size = min(len(before), len(again), 16)
        alike = SequenceMatcher(None, before[-size:], again[-size:]).ratio()
        return 1 - alike + abs(words[count - 1].end - said[-1].end - EARLY)

    return min(range(len(words) + 1), key=misfit)
