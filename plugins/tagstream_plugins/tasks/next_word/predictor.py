"""What both methods share: each word becomes a label, tagged with the likeliest next word."""

from math import exp
from typing import Any, NamedTuple

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.ngram import END, UNKNOWN, Vocabulary
from tagstream.pipeline.labels import NO_LABELS, Label, Labels
from tagstream.pipeline.part import Part, State, Steps, Text

Array = np.ndarray


class Forecast(NamedTuple):
    """For each of n words: the log probability that it had, then the [n, top] likeliest words to
    follow it and their log probabilities. Places left over hold UNKNOWN and -inf."""

    arrived: Array
    following: Array
    scores: Array

    @classmethod
    def blank(cls, n: int, top: int) -> "Forecast":
        following, scores = np.zeros((n, top), np.int32), np.full((n, top), -np.inf, np.float32)
        return cls(np.empty(n, np.float32), following, scores)


class Predictor(Part):
    """Scorer and labeller in one, since scoring the whole vocabulary is seldom needed."""

    words: Vocabulary

    def start(self, options: Any) -> "Predicting":
        raise NotImplementedError


class Predicting(State):
    def __init__(self, predictor: Any, top: int) -> None:
        self.predictor, self.top, self.steps = predictor, top, 0

    def advance(self, ids: Array) -> Forecast:
        """Take words by their ids. After END, a new sentence starts."""
        raise NotImplementedError

    def push(self, _: Steps, steps: Steps) -> Labels:
        if type(steps.data) is not Text:
            raise TagstreamError("Predicting the next word needs a text tokenizer.")
        self.settled, spans = steps.settled, steps.spans.tolist()
        if not spans and not len(steps.ends):
            return NO_LABELS
        words, texts = self.predictor.words, [steps.data.between(*span) for span in spans]
        ids = words.encode(texts)
        ids[ids <= END] = UNKNOWN  # a marker in the text is only text
        if len(steps.ends):
            ids = np.insert(ids, steps.ends - self.steps, END)
        self.steps += len(spans)
        arrived, following, scores = self.advance(ids)
        found = ids.tolist(), arrived.tolist(), following.tolist(), scores.tolist()
        rows = (row for row in zip(*found, strict=True) if row[0] != END)
        labels = []
        for text, (start, end), (word, score, ranked, logs) in zip(texts, spans, rows, strict=True):
            chances = {words[w]: exp(s) for w, s in zip(ranked, logs, strict=True) if w != UNKNOWN}
            extra = {"probability": exp(score), "known": word != UNKNOWN, "next": chances}
            labels.append(Label(text, words[ranked[0]], start, end, exp(logs[0]), False, extra))
        return Labels(labels)
