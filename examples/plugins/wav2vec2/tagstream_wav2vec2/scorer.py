"""wav2vec2 as a streaming scorer: it hears overlapping windows, and each gives its middle."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Self

import msgspec
import numpy as np
import torch
from transformers import AutoTokenizer, Wav2Vec2ForCTC, logging

from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Part, State, Steps

CHECKPOINT = "facebook/wav2vec2-base-960h"
RATE = 16_000
HOP = 320  # samples in one of wav2vec2's steps
OVERHANG = 40  # its first layers read this much more on each side of a step

StepCount = Annotated[int, msgspec.Meta(ge=1, le=1000)]


@cache
def pretrained() -> tuple[Any, dict[str, int]]:
    """The network and each letter's column, downloaded on first use."""
    logging.set_verbosity_error()  # or it warns of a weight that only training needs
    try:
        network = Wav2Vec2ForCTC.from_pretrained(CHECKPOINT).eval()
        return network, AutoTokenizer.from_pretrained(CHECKPOINT).get_vocab()
    except OSError as error:
        raise TagstreamError(
            f"Cannot fetch {CHECKPOINT}; the first use needs a network."
        ) from error


class Wav2Vec2Scorer(Part):
    """Log probabilities of letters, "|" for a word's end, and blank in column 0.

    Each window scores `stride` steps, and hears `before` and `after` more on either side.
    """

    name = "wav2vec2"
    takes = HOP

    @dataclass(frozen=True)
    class Config:
        before: StepCount = 100
        stride: StepCount = 100
        after: StepCount = 40

    def prepare(self) -> None:
        self.network, self.letters = pretrained()
        self.gives = len(self.letters)
        self.look_ahead = self.config.stride + self.config.after - 1

    def start(self, options: Any = None) -> "Windows":
        return Windows(self)

    @torch.inference_mode()
    def score(self, steps: np.ndarray) -> np.ndarray:
        samples = steps.ravel()
        samples = np.pad((samples - samples.mean()) / np.sqrt(samples.var() + 1e-7), OVERHANG)
        logits = self.network(torch.from_numpy(samples)[None]).logits[0]
        return logits.log_softmax(dim=1).numpy()


class Windows(State):
    """Windows are counted from the utterance's start, so that chunking cannot move them."""

    def __init__(self, scorer: Wav2Vec2Scorer) -> None:
        self.scorer = scorer
        self.held = np.empty((0, HOP), np.float32)
        self.scored = 0  # how many of the held steps are there only as context
        self.guessing = False

    def copy(self) -> Self:
        # A live display asks for a guess many times a second, far more often than wav2vec2 can run.
        twin = super().copy()
        twin.guessing = True
        return twin

    def _score(self, count: int) -> np.ndarray:
        if not self.guessing:
            return self.scorer.score(self.held[:count])
        blanks = np.full((count, len(self.scorer.letters)), -10, np.float32)
        blanks[:, 0] = 0
        return blanks

    def push(self, block: Steps, steps: Steps) -> np.ndarray:
        config, ending = self.scorer.config, len(steps.ends) > 0
        self.held = np.concatenate([self.held, block.data], dtype=np.float32)
        scores = [np.empty((0, len(self.scorer.letters)), np.float32)]
        while len(self.held) >= self.scored + config.stride + config.after:
            done = self.scored + config.stride
            scores.append(self._score(done + config.after)[self.scored : done])
            self.scored = min(done, config.before)
            self.held = self.held[done - self.scored :]
        if ending:  # the audio tokenizer ends an utterance only at the end of a block
            scores.append(self._score(len(self.held))[self.scored :])
            self.held, self.scored = self.held[:0], 0
        return np.concatenate(scores)
