"""Scores each frame in every state of every word, and as none of them."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from tagstream.errors import TagstreamError
from tagstream.jit import FAST, kernel
from tagstream.pipeline.part import Part, State, Steps

Share = Annotated[float, Meta(ge=1e-6, le=1)]
Nats = Annotated[float, Meta(ge=0, le=1e4)]
# Frames overlap, so each is less evidence than it seems; this puts them on a bigram's footing.
SCALE = 0.1


class WordScorer(Part):
    """Gaussians that share a covariance: a row times `whitening` is compared with each of `means`.

    The first `fillers` means are the sounds around the takes. Column 0 is "no word", the best of:
    those; Gaussians that follow the recent frames, which a steady noise fits better than it does a
    word; the best state less `slack`; and `-reach`. Each other mean has a column.
    """

    name = "own-words"
    stage = "scorer"

    @dataclass(frozen=True)
    class Config:
        fillers: Annotated[int, Meta(ge=0)]
        slack: Nats
        reach: Nats
        #: No state scores more than this under "no word", so that a click cannot break a word.
        worst: Nats
        #: For each following Gaussian: the share of the gap that it closes in a frame, and how many
        #: times its distances count, without which it would also take a slowly spoken word.
        followers: Annotated[tuple[tuple[Share, Nats], ...], Meta(max_length=8)]

    def prepare(self) -> None:
        self.means = self.array("means", np.float32, None, None)
        states, self.takes = self.means.shape
        self.whitening = self.array("whitening", np.float32, self.takes, self.takes)
        for array in (self.means, self.whitening):
            self.require((abs(array) < 1e9).all(), "its arrays must hold ordinary numbers")
        self.require(self.config.fillers < states, "it has no word's states")
        self.followers = np.array(self.config.followers, np.float64).reshape(-1, 2)
        self.gives = 1 + states - self.config.fillers

    def start(self, options: Any) -> "Scoring":
        return Scoring(self)


class Scoring(State):
    def __init__(self, part: WordScorer) -> None:
        self.part = part
        # Each follower's mean, and last the weight that it has gathered.
        self.recent = np.zeros((len(part.followers), len(part.whitening) + 1), np.float32)

    def push(self, rows: np.ndarray, steps: Steps) -> np.ndarray:
        part, config = self.part, self.part.config
        if rows.shape[1:] != (part.takes,):
            raise TagstreamError(f"This scorer takes {part.takes} features a step.")
        return _score(
            np.require(rows, np.float32, ["C", "A", "W"]), part.whitening, part.means, self.recent,
            config.fillers, config.slack, config.reach, config.worst, part.followers,
        )  # fmt: skip


@kernel(fastmath=FAST)
def _score(
    rows: np.ndarray,
    whitening: np.ndarray,
    means: np.ndarray,
    recent: np.ndarray,
    fillers: int,
    slack: float,
    reach: float,
    worst: float,
    followers: np.ndarray,
) -> np.ndarray:
    states, size = means.shape
    out = np.empty((len(rows), 1 + states - fillers), np.float32)
    white = np.empty(size, np.float32)
    for t in range(len(rows)):
        for d in range(size):
            total = np.float32(0)
            for e in range(size):
                total += rows[t, e] * whitening[e, d]
            white[d] = total
        no_word = -reach
        for f in range(len(followers)):
            recent[f, size] += followers[f, 0] * (1 - recent[f, size])
            share, change = followers[f, 0] / recent[f, size], 0.0
            for d in range(size):
                change += (white[d] - recent[f, d]) ** 2
                recent[f, d] += share * (white[d] - recent[f, d])
            no_word = max(no_word, -0.5 * change * followers[f, 1])
        for state in range(states):
            total = np.float32(0)
            for d in range(size):
                gap = white[d] - means[state, d]
                total += gap * gap
            score = -0.5 * float(total)
            if state < fillers:
                no_word = max(no_word, score)
            else:
                out[t, 1 + state - fillers] = score
                no_word = max(no_word, score - slack)
        out[t, 0] = 0
        for column in range(1, out.shape[1]):
            out[t, column] = SCALE * max(out[t, column] - no_word, -worst)
    return out
