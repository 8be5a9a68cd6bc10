"""Parakeet hears one stretch of samples whole, and gives its words."""

import threading
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tagstream import Label
from tagstream_plugins.tasks.speech.large.checkpoint import find_folder, open_checkpoint

RATE, HOP, WINDOW, FFT, BANDS = 16_000, 160, 400, 512, 80
STEP = 0.08  # seconds
CAUTION = 0.77  # scales a word's log odds; fitted on Common Voice dev
_WORD_START = "▁"
_loading = threading.Lock()


class Parakeet:
    def __init__(self, folder: Path) -> None:
        self.session, self.pieces = open_checkpoint(folder)

    def score(self, samples: np.ndarray) -> np.ndarray:
        """Each step's log probability of each piece, and last of CTC's blank."""
        return self.session.run(None, {"bands": log_mel(samples)})[0]

    def hear(self, samples: np.ndarray, origin: float) -> list[Label]:
        """The words on the best path, each as sure as its least sure piece.

        `origin` is the time of the first sample.
        """
        scores = self.score(samples)
        best, chances = scores.argmax(axis=1), np.exp(scores.max(axis=1))
        words: list[tuple[str, int, int, float]] = []
        for first, end in pairwise([*np.flatnonzero(np.diff(best, prepend=-1)), len(best)]):
            if not 0 < best[first] < len(self.pieces):  # "<unk>", or the blank
                continue
            piece, chance = self.pieces[best[first]], chances[first:end].max()
            if words and not piece.startswith(_WORD_START):
                text, first, _, least = words.pop()
                piece, chance = text + piece, min(chance, least)
            words.append((piece.removeprefix(_WORD_START), int(first), int(end), float(chance)))
        return [
            Label(text, "word", origin + first * STEP, origin + end * STEP, _calibrated(chance))
            for text, first, end, chance in words
            if text
        ]


def parakeet() -> Parakeet:
    """The process's one copy."""
    with _loading:
        return _loaded()


@cache
def _loaded() -> Parakeet:
    return Parakeet(find_folder())


def _calibrated(chance: float) -> float:
    return 1 / (1 + ((1 + 1e-4 - chance) / (chance + 1e-4)) ** CAUTION)


def log_mel(samples: np.ndarray) -> np.ndarray:
    """The features that it was trained on: each band is normalised over the whole stretch."""
    emphasised = np.append(samples[:1], samples[1:] - 0.97 * samples[:-1])
    frames = sliding_window_view(np.pad(emphasised, WINDOW // 2), WINDOW)[::HOP][:-1]
    spectrum = np.fft.rfft(frames * np.hanning(WINDOW), FFT)
    bands = np.log((spectrum.real**2 + spectrum.imag**2) @ _triangles() + 2.0**-24)
    return ((bands - bands.mean(axis=0)) / (bands.std(axis=0, ddof=1) + 1e-5)).astype(np.float32)


@cache
def _triangles() -> np.ndarray:
    """Slaney's mel filters, of equal area: evenly spaced to 1 kHz, and by ratio above."""
    ratio = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / ratio, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(ratio * (mels - 15)))
    hertz = np.fft.rfftfreq(FFT, 1 / RATE)
    corners = sliding_window_view(edges, 3)
    return np.column_stack([np.interp(hertz, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners])
