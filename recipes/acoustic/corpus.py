"""Recordings in memory: one array of 10 ms frames, and the clips that lie in it."""

import csv
import gzip
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

RATE = 16_000
FRAME = 160
LEVEL = 0.05  # Each clip's louder frames are brought to this RMS, so that clips can be spliced.
TRAINING = (
    "librispeech/train",
    "librispeech/train-extra",
    "librispeech/train-mp3",
    "commands/train",
    "speechocean762/train",
    "an4/train",
    "commonvoice/train",
    "commonvoice/train-unlabelled",
)


class Recording(NamedTuple):
    source: str
    speaker: str
    text: str
    samples: np.ndarray


class Clip(NamedTuple):
    source: str
    speaker: str
    text: str
    start: int
    end: int


@dataclass
class Corpus:
    audio: np.ndarray  # float16 [frames, FRAME]; frame 0 and a frame after each clip are silent
    clips: list[Clip]
    states: np.ndarray  # each frame's phone state, once aligned
    opens: np.ndarray  # whether a word begins at the frame


def read_split(data: Path, split: str) -> list[Recording]:
    """The clips of an index such as "librispeech/train"."""
    index = data / f"{split}.tsv.gz"
    with gzip.open(index, "rt", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    names = {row["audio"] for row in rows}
    files = {name: soundfile.read(index.parent / name, dtype="float32")[0] for name in names}
    return [
        Recording(
            index.parent.name,
            row["id"] if row["speaker"] == "unknown" else row["speaker"],
            row["text"],
            files[row["audio"]][int(row["start"]) : int(row["end"])],
        )
        for row in rows
    ]


def join(recordings: Iterable[Recording]) -> Corpus:
    silence = np.zeros((1, FRAME), np.float16)
    pieces, clips, start = [silence], [], 1
    for source, speaker, text, samples in recordings:
        frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
        level = np.quantile(frames.std(axis=1), 0.9) + 1e-5
        pieces += [(frames * np.float32(LEVEL / level)).astype(np.float16), silence]
        clips.append(Clip(source, speaker, text, start, start + len(frames)))
        start += len(frames) + 1
    return Corpus(np.concatenate(pieces), clips, np.zeros(start, np.uint8), np.zeros(start, bool))
