"""The `ngram` method."""

from typing import Any, Self

import numpy as np

from tagstream.ngram import START, NGram
from tagstream_plugins.tasks.next_word.kernels import predict
from tagstream_plugins.tasks.next_word.predictor import Forecast, Predicting, Predictor


class NGramPredictor(Predictor):
    """Its `ngram` answers questions about the counted tables."""

    name = "next-by-ngram"
    stage = "labeller"

    @classmethod
    def count(cls, sentences: list[list[str]], options: Any) -> Self:
        chosen = {name: getattr(options, name) for name in ("smoothing", "vocabulary", "limit")}
        return cls(None, NGram.count(sentences, options.order, **chosen).arrays)

    def prepare(self) -> None:
        self.ngram = ngram = NGram(None, self.arrays)
        self.words, size = ngram.words, len(ngram.words)
        # The kernel reads one numbering of all n-grams: unigrams, bigrams, trigrams. Those that
        # are contexts keep their numbers. The empty context, which unigrams follow, comes last.
        two, three = ngram.level(2), ngram.level(3)
        self.empty = size + len(two.scores) + 1
        starts = np.concatenate([two.starts[:-1], three.starts + len(two.scores)]) + size
        logs = np.concatenate([ngram.unigram, two.scores, three.scores])
        rows = np.repeat(np.arange(len(starts)), np.diff(starts, prepend=0))
        self.table = (
            np.concatenate([two.backoff, three.backoff, np.zeros(2)], dtype=np.float32),
            np.concatenate([starts, [0, size]], dtype=np.int32),
            np.concatenate([np.arange(size), two.successors, three.successors], dtype=np.int32),
            logs,
            np.argsort(rows * 256.0 - logs.clip(-200), kind="stable").astype(np.int32),
        )

    def start(self, options: Any) -> "FollowingNGrams":
        return FollowingNGrams(self, options.top)


class FollowingNGrams(Predicting):
    def __init__(self, predictor: NGramPredictor, top: int) -> None:
        super().__init__(predictor, top)
        self.contexts = np.array([-1, START, predictor.empty], np.int64)

    def advance(self, ids: np.ndarray) -> Forecast:
        forecast = Forecast.blank(len(ids), self.top)
        predict(*self.predictor.table, self.contexts, ids, *forecast)
        return forecast
