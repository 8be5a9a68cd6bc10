"""Recordings of each word, and where in each the word lies."""

import os
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr

from tagstream.errors import TagstreamError
from tagstream.files import visible
from tagstream.ngram import MARKERS
from tagstream_plugins.sources.audio import read_audio
from tagstream_plugins.tokenizers.samples import MAX_RATE, MIN_RATE, to_mono

RATE = 16_000
MAX_WORDS, MAX_TAKE_SECONDS = 1000, 30
# In nats of energy: how far under its peak a word may reach, and must stand over its background.
DEPTH, PROMINENCE = 4.5, 1.0
_NOT_SOUND = (".txt", ".ini", ".db", ".json", ".md", ".csv", ".tsv", ".lab", ".textgrid")
LAYOUT = "one subfolder a word, such as FOLDER/hello/1.wav"


class Take(NamedTuple):
    name: str
    samples: np.ndarray  # mono, at RATE


def read_takes(data: list[Any]) -> dict[str, list[Take]]:
    """Each word's takes, from folders and from (word, samples, rate)."""
    takes: dict[str, list[Take]] = defaultdict(list)
    for number, item in enumerate(data, 1):
        if isinstance(item, str | os.PathLike):
            for folder in word_folders(Path(item), required=True):
                takes[as_word(folder.name)] += [
                    _take(str(file), *read_audio(file, MAX_TAKE_SECONDS))
                    for file in recordings(folder)
                ]
        elif isinstance(item, tuple | list) and len(item) == 3 and isinstance(item[0], str):
            takes[as_word(item[0])].append(_take(f"Take {number}", to_mono(item[1]), item[2]))
        else:
            raise TagstreamError(f"Give a folder with {LAYOUT}, or (word, samples, rate) tuples.")
    if not 1 <= len(takes) <= MAX_WORDS:
        raise TagstreamError(f"Give from 1 to {MAX_WORDS} words, not {len(takes)}.")
    if few := [repr(word) for word, own in takes.items() if len(own) < 2]:
        raise TagstreamError(
            f"Each word needs at least two takes, each in its own file; three or more is better. "
            f"Too few: {', '.join(few[:20])}."
        )
    return dict(takes)


def word_folders(folder: Path, required: bool = False) -> list[Path]:
    found = [path for path in visible(folder) if path.is_dir()]
    if required and not found:
        raise TagstreamError(f"{folder} must hold {LAYOUT}.")
    return found


def recordings(folder: Path) -> list[Path]:
    return [path for path in visible(folder) if path.suffix.lower() not in _NOT_SOUND]


def as_word(name: str) -> str:
    word = " ".join(unicodedata.normalize("NFC", name).split())  # macOS decomposes accents
    if not word or word in MARKERS or any(unicodedata.category(c) in ("Cc", "Cs") for c in word):
        raise TagstreamError(f"{name!r} cannot be a word.")
    return word


def _take(name: str, samples: np.ndarray, rate: Any) -> Take:
    if not isinstance(rate, int | np.integer) or not MIN_RATE <= rate <= MAX_RATE:
        raise TagstreamError(f"{name}: its rate must be from {MIN_RATE} to {MAX_RATE} Hz.")
    if not 0.1 <= len(samples) / rate <= MAX_TAKE_SECONDS:
        raise TagstreamError(f"{name} must last from 0.1 to {MAX_TAKE_SECONDS} seconds.")
    return Take(name, samples if rate == RATE else soxr.resample(samples, rate, RATE))


def find_word(energies: np.ndarray) -> tuple[int, int] | None:
    """The stretch of frames with the most log energy over a threshold, so not a click beside it."""
    peak, background = np.sort(energies)[-min(5, len(energies))], np.percentile(energies, 10)
    if peak - energies[:-2].min() < PROMINENCE:
        return None
    threshold = np.clip((2 * background + peak) / 3, peak - DEPTH, peak - 2)
    gains = np.r_[0, np.where(energies > threshold, energies - threshold, -0.5).cumsum()]
    end = int(np.argmax(gains - np.minimum.accumulate(gains)))
    return int(np.argmin(gains[:end])), end
