"""The `rnn` method: a network that reads each word's one-hot and gives a softmax over all words."""

from typing import Any

import numpy as np

from tagstream.ngram import END, START, Vocabulary
from tagstream.rnn import RnnScorer
from tagstream_plugins.tasks.next_word.kernels import rank_rows
from tagstream_plugins.tasks.next_word.predictor import Forecast, Predicting, Predictor

BLOCK = 32  # words at a time, as each brings a score for the whole vocabulary


class RnnPredictor(Predictor):
    name = "next-by-rnn"
    stage = "labeller"
    Config = RnnScorer.Config

    def prepare(self) -> None:
        self.words = Vocabulary.stored_in(self)
        self.network = network = RnnScorer(self.config, self.arrays)
        fits = network.reads_ids and network.takes == network.gives == len(self.words)
        self.require(fits, "its network and its vocabulary differ")
        self.require(self.config.layers[-1].activation == "softmax", "it needs a softmax")
        self.require(not network.look_ahead, "its network looks ahead")

    def start(self, options: Any) -> "FollowingNetwork":
        return FollowingNetwork(self, options.top)


class FollowingNetwork(Predicting):
    """`expected` is the log probability of each word, were it to come next."""

    def __init__(self, predictor: RnnPredictor, top: int) -> None:
        super().__init__(predictor, top)
        self.network, self.read = predictor.network.start(), 1
        self.expected = self.network.advance(np.array([[START]]))[0]

    def advance(self, ids: np.ndarray) -> Forecast:
        arrived, following, scores = forecast = Forecast.blank(len(ids), self.top)
        for at in range(0, len(ids), BLOCK):
            block = slice(at, at + BLOCK)
            words = ids[block]
            ends = np.flatnonzero(words == END) + self.read
            rows = self.network.advance(np.where(words == END, START, words)[:, None], ends)
            arrived[at] = self.expected[words[0]]
            arrived[block][1:] = rows[np.arange(len(words) - 1), words[1:]]
            rank_rows(rows, following[block], scores[block])
            self.expected, self.read = rows[-1].copy(), self.read + len(words)
        return forecast
