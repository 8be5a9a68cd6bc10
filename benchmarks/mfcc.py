"""MFCCs: speed and agreement beside python_speech_features, and the worth of each option."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numba
import numpy as np
import python_speech_features as peer
from scipy.signal import butter, sosfilt
from scipy.spatial.distance import cdist

from benchmarks.harness import data_folder, seconds, table
from recipes.acoustic.corpus import RATE, read_split
from tagstream_plugins.features.mfcc import Mfcc

BLOCK = RATE // 10
FRONT_ENDS = {
    "plain": {},
    "`mean_seconds=5`": {"mean_seconds": 5},
    "`noise_reduction=True`": {"noise_reduction": True},
    "both": {"mean_seconds": 5, "noise_reduction": True},
}


def stream(part: Mfcc, blocks: Sequence[np.ndarray], flush: bool = False) -> list[np.ndarray]:
    tokenizer, features = part.tokenizer().start(), part.start()
    cut = (tokenizer.push(block, flush or block is blocks[-1]) for block in blocks)
    return [features.push(steps, steps) for steps in cut]


def speed(audio: np.ndarray, numcep: int, nfilt: int, deltas: int) -> list[str]:
    part = Mfcc({"numcep": numcep, "nfilt": nfilt, "deltas": deltas})
    blocks = np.split(audio, range(BLOCK, len(audio), BLOCK))

    def whole() -> np.ndarray:
        columns = [peer.mfcc(audio, numcep=numcep, nfilt=nfilt)]
        for _ in range(deltas):
            columns.append(peer.delta(columns[-1], 2))
        return np.hstack(columns)

    ours, theirs = seconds(lambda: stream(part, blocks), 5), seconds(whole, 5)
    length = len(audio) / RATE
    return [
        f"{numcep} from {nfilt} bands" + ", with deltas" * bool(deltas),
        f"{length:.0f} s",
        f"{length / theirs:,.0f}×",
        f"{length / ours:,.0f}×",
        f"{theirs / ours:.1f}",
        f"{np.abs(np.vstack(stream(part, blocks)) - whole()).max():.0e}",
    ]


@numba.njit
def warped_distance(costs: np.ndarray) -> float:
    best = np.full(costs.shape[1] + 1, np.inf)
    best[0] = 0.0
    for row in costs:
        diagonal, best[0] = best[0], np.inf
        for j, cost in enumerate(row):
            step = min(diagonal + cost, best[j], best[j + 1]) + cost
            diagonal, best[j + 1] = best[j + 1], step
    return best[-1] / (costs.shape[0] + costs.shape[1])


def mistakes(part: Mfcc, known: list, heard: list) -> int:
    """Name each heard take after the nearest known one. Each list is one session's stream."""
    examples, trials = (stream(part, [s for _, s in takes], True) for takes in (known, heard))
    wrong = 0
    for (word, _), trial in zip(heard, trials, strict=True):
        distances = [warped_distance(cdist(trial[::2], example[::2])) for example in examples]
        wrong += known[np.argmin(distances)][0] != word
    return wrong


def worth(speech: Path, split: str) -> None:
    random = np.random.default_rng(0)
    noise = np.concatenate([clip.samples for clip in read_split(speech, f"noise/{split}")])
    band = butter(2, (300, 3400), "bandpass", fs=RATE, output="sos")

    def noisy(takes: list[np.ndarray]) -> list[np.ndarray]:
        clean = np.concatenate(takes)
        added = np.resize(np.roll(noise, random.integers(len(noise))), len(clean))
        mixed = clean + added * clean.std() / added.std() * 10 ** (-10 / 20)
        return np.split(mixed, np.cumsum([len(take) for take in takes[:-1]]))

    conditions = {
        "same microphone": lambda takes: takes,
        "thinner, 12 dB quieter": lambda takes: [sosfilt(band, take) / 4 for take in takes],
        "noise at 10 dB": noisy,
    }
    errors, count = np.zeros((len(FRONT_ENDS), len(conditions)), int), 0
    clips = sorted(read_split(speech, f"dspspeech/{split}"), key=lambda c: (c.speaker, c.text))
    for _, said in groupby(clips, lambda clip: clip.speaker):
        words = [list(takes) for _, takes in groupby(said, lambda clip: clip.text)]
        known = [(takes[i].text, takes[i].samples) for i in range(3) for takes in words]
        later = [takes[i] for i in (3, 4) for takes in words]
        count += len(later)
        for column, spoil in enumerate(conditions.values()):
            spoilt = spoil([clip.samples for clip in later])
            heard = [(clip.text, take) for clip, take in zip(later, spoilt, strict=True)]
            for row, settings in enumerate(FRONT_ENDS.values()):
                errors[row, column] += mistakes(
                    Mfcc(settings | {"winfunc": "hamming"}), known, heard
                )
    table(
        f"Words mistaken of {count} (dspspeech {split}; nearest of three takes by time warping)",
        ["Front end", *conditions],
        [[name, *row] for name, row in zip(FRONT_ENDS, errors, strict=True)],
    )


def main() -> None:
    speech = data_folder() / "speech"
    audio = np.concatenate([clip.samples for clip in read_split(speech, "librispeech/dev")])
    cases = [(5, 13, 26, 0), (60, 13, 26, 0), (60, 13, 26, 2), (60, 40, 40, 0)]
    table(
        "MFCCs, times real time: ours in 100 ms blocks, python_speech_features on the whole signal",
        ["Coefficients", "Audio", "Peer", "tagstream", "Ratio", "Largest difference"],
        [speed(audio[: length * RATE].astype(float), *settings) for length, *settings in cases],
    )
    worth(speech, "test")


if __name__ == "__main__":
    main()
