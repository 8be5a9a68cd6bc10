"""Capitals and punctuation for timed words, from an RNN that sees the words and the pauses."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from tagstream import Label, Part, State, Steps, Text
from tagstream.pipeline.compiled import fresh
from tagstream.rnn import RnnScorer
from tagstream_plugins.features.onehot import OneHot

MARKS = ("", ",", ".", "?")
NO_MARK, COMMA, STOP, QUESTION = range(4)
CASES = (str, lambda word: word[:1].upper() + word[1:], str.upper)
#: Seconds between words. Each band is an input, and the last is also that of FILLER.
PAUSE_BANDS = (0.2, 0.32, 0.5, 0.75, 1.2)
#: After a long pause it stands for the words ahead, so that nothing waits for them.
FILLER = "…"
LONGEST_WAIT = 4.0  # seconds for which a word waits for the words ahead
END_ABOVE, COMMA_ABOVE = 0.3, 0.5  # the first is where F1 was best on the dev text
# It learnt from short passages, so after so many steps it starts again, from the last few.
MOST_STEPS, REPLAYED = 40, 16
TITLES = {"mister": "Mr.", "mr": "Mr.", "missus": "Mrs.", "mrs": "Mrs.", "dr": "Dr.", "ms": "Ms."}
_DIGIT = re.compile(r"\d")


def word_ids(features: OneHot, words: Sequence[str]) -> np.ndarray:
    """A row of ids for each word. All numbers of one shape are alike."""
    plain = [_DIGIT.sub("0", TITLES.get(word, word).lower().replace(".", "")) for word in words]
    sizes = np.array([len(word) for word in plain], np.int64)
    ends = np.cumsum(sizes)
    steps = Steps(np.column_stack([ends - sizes, ends]), Text.of("".join(plain)), 0)
    return fresh(features).push(steps, steps)


@lru_cache(4096)
def _ids_of(features: OneHot, word: str) -> np.ndarray:
    return word_ids(features, [word])


class Punctuation(Part):
    """Changes only each label's text. The network has an output for each mark with each case."""

    name = "punctuation"
    stage = "filter"

    @dataclass(frozen=True)
    class Config:
        features: dict[str, Any]
        network: dict[str, Any]
        #: Words whose capitals follow no rule: "iPhone", "McDonald".
        spellings: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, features: OneHot, network: RnnScorer, spellings: dict[str, str]) -> Self:
        config = {"features": features.config, "network": network.config, "spellings": spellings}
        return cls(config, features.arrays | network.arrays)

    def prepare(self) -> None:
        self.features = OneHot(self.config.features, self.arrays)
        self.network = RnnScorer(self.config.network, self.arrays)
        self.first_band = self.features.gives or 0
        self.require(
            (self.network.takes, self.network.gives)
            == (self.first_band + len(PAUSE_BANDS) + 1, len(MARKS) * len(CASES)),
            "its network does not fit its features",
        )

    def shared(self) -> list[Any]:
        return [self.network]

    def start(self, options: Any = None) -> "Punctuating":
        return Punctuating(self)


class Punctuating(State):
    def __init__(self, part: Punctuation) -> None:
        self.part, self.network = part, part.network.start()
        self.held: list[Label | None] = []  # the network's steps without an output; None: FILLER
        self.rows = np.zeros((MOST_STEPS, len(part.features.config.templates) + 1), np.int32)
        self.steps = 0  # since it started; `rows` has their inputs
        self.deadline = self.last_end = -math.inf
        self.opening = 1.0  # the chance that the next word begins a sentence
        self.settled = 0.0

    def push(self, labels: Sequence[Label], steps: Steps) -> list[Label]:
        written = []
        for label in labels:
            if label.tag != "word" and not _is_placeholder(label):  # a phrase stays as it was spelt
                written += [*self.finish(), label]
                continue
            if label.start > self.deadline:
                written += self._drain()
            band = np.searchsorted(PAUSE_BANDS, label.start - self.last_end)
            written += self.advance(label, int(band))
            self.last_end = label.end
            oldest = next(filter(None, self.held), label)
            self.deadline = min(label.end + PAUSE_BANDS[-1], oldest.end + LONGEST_WAIT)
        if steps.settled > self.deadline:
            written += self._drain()
        if steps.flush:
            written += self.finish()
        self.settled = next((label.start for label in self.held if label), steps.settled)
        return written

    def advance(self, label: Label | None, band: int | None, last: bool = False) -> list[Label]:
        """Take a word and the band of the pause before it, if that is known."""
        if self.steps == MOST_STEPS:
            self.network, self.steps = self.part.network.start(), REPLAYED
            self.rows[:REPLAYED] = self.rows[-REPLAYED:]
            self.network.advance(self.rows[:REPLAYED])
        ids = _ids_of(self.part.features, _stand_in(label))
        ids = np.append(ids, -1 if band is None else self.part.first_band + band)
        self.rows[self.steps] = ids
        self.steps += 1
        self.held.append(label)
        scored = [(self.held.pop(0), scores) for scores in self.network.advance(ids[None])]
        ending = last and not any(self.held)
        return [self._write(word, scores, ending) for word, scores in scored if word]

    def finish(self) -> list[Label]:
        """End the sentence, and start afresh."""
        written = self._drain(last=True)
        self.network, self.held, self.last_end = self.part.network.start(), [], -math.inf
        self.steps, self.opening = 0, 1.0
        return written

    def _drain(self, last: bool = False) -> list[Label]:
        written = []
        while any(self.held):
            written += self.advance(None, len(PAUSE_BANDS), last)
        return written

    def _write(self, label: Label, scores: np.ndarray, ending: bool) -> Label:
        chances = np.exp(scores - scores.max()).reshape(len(MARKS), len(CASES))
        chances /= chances.sum()
        marks, cases = chances.sum(axis=1), chances.sum(axis=0)
        # It was taught nothing of a first word's case, so there its UPPER means nothing.
        case = int(cases[: None if self.opening < 0.05 else -1].argmax())
        text = label.text
        if text in TITLES:
            text, marks = TITLES[text], np.zeros_like(marks)
        elif text in self.part.config.spellings:
            text = self.part.config.spellings[text]
        elif text.islower() and text[0].isalpha():
            text = CASES[case or self.opening > END_ABOVE or text.partition("'")[0] == "i"](text)
        self.opening = 1.0 if ending else float(marks[STOP:].sum())
        mark = COMMA if marks[COMMA] > COMMA_ABOVE else NO_MARK
        mark = STOP + int(marks[STOP:].argmax()) if self.opening > END_ABOVE else mark
        return replace(label, text=text.removesuffix(MARKS[mark]) + MARKS[mark])


def _is_placeholder(label: Label) -> bool:
    return label.text == f"[{label.tag}]"


def _stand_in(label: Label | None) -> str:
    """What the network sees. It has never read a placeholder, so that passes for what it hides."""
    if label is None:
        return FILLER
    if _is_placeholder(label):
        return "smith" if label.tag == "PERSON" else "00000"
    return label.text
