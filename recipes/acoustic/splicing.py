"""Training rows cut and spliced from the aligned corpus, so that no sentence is learnt by heart."""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch

from recipes.acoustic.align import UNKNOWN, phone_of
from recipes.acoustic.corpus import FRAME, Clip, Corpus
from recipes.acoustic.spectra import PADDING, STACK, WINDOW

FRAMES_A_STEP = 3.8  # Enough at the fastest tempo.
LEAD_IN = PADDING * STACK  # frames


class Word(NamedTuple):
    """A word's frames are `start` to `end`; with the pauses around it, `lead` to `trail`."""

    lead: int
    start: int
    end: int
    trail: int
    known: bool


class Row(NamedTuple):
    frames: np.ndarray  # the corpus frames that make up the sound
    starts: np.ndarray  # [steps * STACK] the sample of that sound at which each spectrum is taken
    heard: np.ndarray  # [steps * STACK] the corpus frame in the middle of each spectrum
    phones: np.ndarray  # padded with zeros


def find_words(corpus: Corpus, clip: Clip) -> list[Word]:
    starts = (np.flatnonzero(corpus.opens[clip.start : clip.end]) + clip.start).tolist()
    words, lead = [], clip.start
    for start, trail in zip(starts, [*starts[1:], clip.end], strict=False):
        end = start + int(np.count_nonzero(corpus.states[start:trail]))
        words.append(Word(lead, start, end, trail, corpus.states[start] != UNKNOWN))
        lead = end
    return words


class Splicer(torch.utils.data.IterableDataset):
    def __init__(self, corpus: Corpus, shares: dict[str, float], steps: int) -> None:
        """`shares` says how many of the rows come from each source, or hold "nothing"."""
        self.states, self.steps = corpus.states, steps
        self.size = round(FRAMES_A_STEP * steps)  # frames in a row
        self.words = {clip: words for clip in corpus.clips if (words := find_words(corpus, clip))}
        self.by_source, self.by_speaker = defaultdict(list), defaultdict(list)
        for clip in self.words:
            self.by_source[clip.source].append(clip)
            self.by_speaker[clip.source, clip.speaker].append(clip)
        # Speakers with much audio are drawn less often than their share of it.
        self.weights = {
            source: list(
                accumulate(
                    (c.end - c.start) / len(self.by_speaker[source, c.speaker]) ** 0.25
                    for c in clips
                )
            )
            for source, clips in self.by_source.items()
        }
        self.shares = {s: p for s, p in shares.items() if s in self.by_source or s == "nothing"}

    def __iter__(self) -> Iterator[Row]:
        while True:
            frames = np.zeros(self.size, np.int64)
            filled = 0
            for piece in self.pieces():
                frames[filled : filled + len(piece)] = piece[: self.size - filled]
                filled += len(piece)
                if filled >= self.size:
                    break
            yield self.pace(frames)

    def pieces(self) -> Iterator[np.ndarray]:
        source = random.choices(list(self.shares), list(self.shares.values()))[0]
        if source == "nothing":
            return
        if random.random() < (0.6 if source == "commands" else 0.2):
            yield random.choice([pause(), np.zeros(LEAD_IN, np.int64)])
        clip, spliced = self.draw(source), random.random() < 0.25
        voice = self.by_speaker[source, clip.speaker]
        pauses = random.choice([0.0, 0.1, 0.6] if spliced else [0.1, 0.7])
        one_voice = len(voice) > 1 and (source != "commands" or random.random() < 0.3)
        for _ in range(100):
            yield self.cut(clip, random.randint(1, 5) if spliced else 40, spliced and not pauses)
            if random.random() < pauses:
                yield pause()
            clip = random.choice(voice) if one_voice else self.draw(source)

    def draw(self, source: str) -> Clip:
        return random.choices(self.by_source[source], cum_weights=self.weights[source])[0]

    def cut(self, clip: Clip, count: int, tight: bool) -> np.ndarray:
        """Up to `count` words in a row, with some of the quiet on either side."""
        words = self.words[clip]
        first = max(0, random.randint(-min(count, len(words), 8) // 2, len(words) - 1))
        last = first
        if not words[first].known:
            return np.zeros(0, np.int64)
        while last + 1 < min(first + count, len(words)) and words[last + 1].known:
            last += 1
        margin = 2 if tight else random.choice([3, 20, 60])
        start = max(words[first].lead, words[first].start - random.randint(0, margin))
        return np.arange(start, min(words[last].trail, words[last].end + random.randint(0, margin)))

    def pace(self, frames: np.ndarray) -> Row:
        """Take the spectra closer together or further apart, at a tempo that drifts."""
        tempo = random.uniform(0.85, 1.2)
        knots = [min(1.25, tempo * random.uniform(0.87, 1.13)) for _ in range(24)]
        hops = np.interp(np.linspace(0, 23, self.steps * STACK), range(24), knots)
        starts = ((hops.cumsum() - hops[0]) * FRAME).astype(np.int64)
        middles = (starts + WINDOW // 2) // FRAME
        states = self.states[frames[: middles[-1] - 1]].astype(np.int64)
        begun = phone_of(states[(states % 3 == 1) & (np.diff(states, prepend=0) != 0)])
        return Row(
            frames, starts, frames[middles], np.pad(begun, (0, len(frames) // 3 + 1 - len(begun)))
        )


def pause() -> np.ndarray:
    return np.zeros(int(random.expovariate(1 / 35)), np.int64)
