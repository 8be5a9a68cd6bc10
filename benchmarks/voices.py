"""Material for measuring voice control: orders in noise, wake words over talk, and near misses.

Near misses are read by synthetic voices that the acoustic model never heard: eSpeak, Flite
(both from the system's packages) and Piper. The dev and test splits share no voice or sentence.
"""

import csv
import gzip
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from tagstream.files import read_lines
from tagstream_plugins.sources.audio import read_audio
from tagstream_plugins.tasks.speech.evaluation import Clip, read_clips

RATE = 16_000
AREAS = [
    "kitchen",
    "living room",
    "bedroom",
    "bathroom",
    "office",
    "garage",
    "hallway",
    "dining room",
    "basement",
    "garden",
    "nursery",
    "guest room",
    "porch",
    "attic",
    "laundry",
    "patio",
    "study",
    "pantry",
    "workshop",
    "balcony",
]
DEVICES = {
    "lamp": "light",
    "ceiling light": "light",
    "fan": "fan",
    "TV": "media_player",
    "speaker": "media_player",
    "heater": "climate",
    "blinds": "cover",
    "lock": "lock",
    "plug": "switch",
    "motion sensor": "binary_sensor",
}
VOICES = {
    "dev": ["espeak:en-us+f3", "flite:slt", "flite:awb", "piper:john"],
    "test": ["espeak:en-us", "flite:rms", "flite:kal16", "piper:ljspeech"],
}
# A line has a listed command, then what is said in its place: a word changed, added or left out.
NEAR_MISSES = Path(__file__).with_name("near_misses")


@cache
def clips_of(index: Path) -> list[Clip]:
    return list(read_clips(index))


def household() -> dict[str, Any]:
    """Home Assistant's English sentences, for a home with 200 devices."""
    from home_assistant_intents import get_intents

    grammar: Any = get_intents("en")
    names = [
        {"in": f"{area} {device}", "out": f"{area} {device}", "context": {"domain": domain}}
        for area in AREAS
        for device, domain in DEVICES.items()
    ]
    lists = {"name": names, "area": AREAS, "floor": ["upstairs", "downstairs"]}
    grammar["lists"] |= {name: {"values": values} for name, values in lists.items()}
    return grammar


def _over(index: Path, behind: Path, decibels: float | None) -> Iterator[np.ndarray]:
    """As Picovoice mixes: by each signal's loudest 2,048 samples, and then to a peak of 0.5."""

    def loudest(signal: np.ndarray) -> float:
        frames = signal[: len(signal) // 2048 * 2048].reshape(-1, 2048)
        return float((frames**2).sum(axis=1).max())

    random = np.random.default_rng(0)
    noise = np.concatenate([clip.samples for clip in clips_of(behind)])
    for clip, _, _ in clips_of(index):
        if decibels is None:
            yield clip
            continue
        stretch = noise.take(random.integers(len(noise)) + np.arange(len(clip)), mode="wrap")
        mixed = clip + stretch * np.sqrt(loudest(clip) / loudest(stretch) / 10 ** (decibels / 10))
        yield mixed * (0.5 / abs(mixed).max())


def orders(speech: Path, split: str, noise: float | None) -> list[tuple[Any, np.ndarray]]:
    """Each coffee order's slots and its sound, with a kitchen `noise` decibels quieter."""
    index = speech / f"coffee/{split}.tsv.gz"
    with gzip.open(index, "rt", encoding="utf-8") as file:
        slots = [json.loads(row["slots"]) for row in csv.DictReader(file, delimiter="\t")]
    return list(zip(slots, _over(index, speech / "coffee/kitchen.tsv.gz", noise), strict=True))


def wake_words(speech: Path, split: str, talk: float | None) -> list[tuple[str, np.ndarray]]:
    """Each wake word and its sound, with a book read aloud `talk` decibels quieter."""
    index = speech / f"wake/{split}.tsv.gz"
    mixed = _over(index, speech / f"librispeech/{split}.tsv.gz", talk)
    return list(zip((clip.text for clip in clips_of(index)), mixed, strict=True))


def _lines(split: str) -> list[list[str]]:
    return [line.split("|") for line in read_lines(NEAR_MISSES / f"{split}.txt")]


def listed_commands(split: str) -> list[str]:
    return [line[0] for line in _lines(split)]


def near_misses(split: str, choose: Callable[[Any], Any] = list) -> list[tuple[str, np.ndarray]]:
    """Each sentence, listed or not, in each voice."""
    texts = [text for line in choose(_lines(split)) for text in line]
    return [(text, say(text, voice)) for voice in VOICES[split] for text in texts]


def say(text: str, voice: str) -> np.ndarray:
    engine, name = voice.split(":")
    if engine == "piper":
        [chunk] = _piper(name).synthesize(text + ".", _steady())
        samples, rate = chunk.audio_float_array, chunk.sample_rate
    else:
        command = {
            "espeak": ["espeak-ng", "-v", name, "-s", "150", "--stdout", text],
            "flite": ["flite", "-voice", name, "-t", text, "-o", "/dev/stdout"],
        }[engine]
        samples, rate = read_audio(subprocess.run(command, capture_output=True, check=True).stdout)
    return np.pad(soxr.resample(samples, rate, RATE) * 0.7, RATE // 2)


def _steady() -> Any:
    from piper import SynthesisConfig

    return SynthesisConfig(noise_scale=0, noise_w_scale=0)


@cache
def _piper(name: str) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", path + end) for end in ("", ".json"))
    )
