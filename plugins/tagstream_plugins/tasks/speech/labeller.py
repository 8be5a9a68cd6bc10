"""Turns the word graph's runs into words with their times."""

import math
import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from msgspec import Meta

from tagstream.decode import WordGraph
from tagstream.decode.graph import Score
from tagstream.ngram import UNKNOWN, Vocabulary
from tagstream.pipeline.labels import NO_LABELS, Label
from tagstream.pipeline.part import Part, State, Steps

MAX_DICTIONARY = 64 << 20
_Nats = Annotated[float, Meta(ge=0, le=1000)]
Allowance = tuple[Annotated[float, Meta(ge=0.1, le=1000)], _Nats, _Nats]


class SpokenWords(Part):
    """A label for each word but "<unk>", unless its confidence is under the threshold.

    It may also carry a pronouncing dictionary, for words that its graph lacks.
    """

    name = "spoken-words"
    stage = "labeller"

    @dataclass(frozen=True)
    class Config:
        threshold: Annotated[float, Meta(ge=0, le=1)] = 0.0
        #: How long each word usually takes, and the log odds that it gains for each unit of
        #: log(its duration / that). A word that matches only part of another is too short.
        usual_seconds: dict[str, Annotated[float, Meta(gt=0, le=1000)]] = field(
            default_factory=dict
        )
        duration: Score = 0.0
        #: The name of each of the scorer's columns, as the dictionary and users spell with them.
        phones: tuple[str, ...] = ()
        #: Settings of the graph that change when it listens for a list of phrases.
        phrase_search: dict[str, Any] = field(default_factory=dict)
        phrase_threshold: Annotated[float, Meta(ge=0, le=1)] = 0.0
        #: Log scores: for an utterance to open with "<unk>", to pass between it and a phrase, and
        #: for one phrase to follow another without a pause.
        opening: Score = -3.5
        switch: Score = -8.0
        onward: Score = 0.0
        #: The phrases that the model listens for, unless it is given others or a grammar, and
        #: whether it finds them within other speech.
        phrases: tuple[str, ...] = ()
        within: bool = False
        #: The strain that a command's words may have: a base, more for each slot,
        #: and more for each phone by which the command is long.
        allowance: Allowance = (3.0, 2.0, 0.25)
        #: A wake word's log odds: the weights of its `Clues`.
        wake_weights: tuple[Score, Score, Score, Score, Score] = (2.6, 2.7, 3.3, 0.6, 8.9)

    @classmethod
    def of(
        cls, graph: WordGraph, threshold: float = 0.0, dictionary: str = "", **config: Any
    ) -> Self:
        """`dictionary` has a line a word: "read R IY D,R EH D"."""
        packed = np.frombuffer(zlib.compress(dictionary.encode(), 9), np.uint8)
        arrays = {"words": graph.words.to_array(), "dictionary": packed}
        return cls({"threshold": threshold, **config}, arrays)

    def for_graph(self, graph: WordGraph, **changes: Any) -> Self:
        """The same dictionary, behind another graph."""
        changes = {"phrases": (), "within": False} | changes
        return type(self)(
            replace(self.config, **changes), self.arrays | {"words": graph.words.to_array()}
        )

    def prepare(self) -> None:
        self.words = Vocabulary.stored_in(self)
        self.takes = len(self.words)

    @cached_property
    def dictionary(self) -> dict[str, str]:
        packed = self.array("dictionary", np.uint8, None).tobytes()
        try:
            lines = zlib.decompressobj().decompress(packed, MAX_DICTIONARY).decode().splitlines()
            return dict(line.split(" ", 1) for line in lines)
        except (zlib.error, ValueError):
            self.require(False, "its dictionary is damaged")
            raise

    def start(self, options: Any) -> "Timing":
        chosen = getattr(options, "threshold", None)
        return Timing(self, self.config.threshold if chosen is None else chosen)


def logit(chance: float) -> float:
    return math.log(max(chance, 1e-7) / max(1 - chance, 1e-7))


def sigmoid(odds: float) -> float:
    return 1 / (1 + math.exp(min(-odds, 500)))


class Heard(NamedTuple):
    """A run, with its times. `last` is its last step."""

    word: int
    start: float
    end: float
    last: int
    confidence: float
    background: float
    forced: bool


class Timing(State):
    def __init__(self, part: Any, threshold: float) -> None:
        self.part, self.threshold = part, threshold
        self.spans, self.first = np.empty((0, 2)), 0  # the unsettled steps, and the first's number
        self.settled = 0.0

    def push(self, runs: np.ndarray, steps: Steps) -> Any:
        if len(steps.spans):
            self.spans = np.concatenate([self.spans, steps.spans])
        if not len(runs):
            return NO_LABELS
        labels = []
        for first, last, word, *rest in runs.tolist():
            if word >= UNKNOWN:
                span = self.spans[first - self.first : last + 1 - self.first]
                start, end = (float(span[0, 0]), float(span[-1, 1])) if len(span) else (0.0, 0.0)
                labels += self.take(Heard(word, start, end, last, *rest))
        self.spans, self.first = self.spans[last + 1 - self.first :], last + 1
        settled = float(self.spans[0, 0]) if len(self.spans) else steps.settled
        self.settled = min(settled, self.held_since())
        return labels

    def take(self, heard: Heard) -> list[Label]:
        text, confidence, config = self.part.words[heard.word], heard.confidence, self.part.config
        if usual := config.usual_seconds.get(text):
            stretch = max(heard.end - heard.start, 0.01) / usual
            confidence = sigmoid(logit(confidence) + config.duration * math.log(stretch))
        if heard.word == UNKNOWN or confidence < self.threshold:
            return []
        tag = "phrase" if " " in text else "word"
        return [Label(text, tag, heard.start, heard.end, confidence, heard.forced)]

    def held_since(self) -> float:
        """Where the first word starts that has been taken but may yet give a label."""
        return math.inf
