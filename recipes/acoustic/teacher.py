"""Transcripts for recordings that have none, from a far larger model."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np
import torch
from tqdm import tqdm

from recipes.acoustic.corpus import FRAME, RATE, Recording
from recipes.running import kept
from tagstream.files import write_atomically

REPOSITORY = "nvidia/parakeet-ctc-0.6b"
BATCH = 12
MARGIN = 25  # frames kept on either side of the speech
SURE = 0.8  # A clip is left out unless the mean probability of its word pieces is above this.


def trim(samples: np.ndarray) -> np.ndarray:
    """Without the quiet at both ends, which costs as much as speech."""
    levels = np.diff(samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)).std(axis=1)
    levels = np.convolve(np.log(levels + 1e-5), np.ones(9) / 9, "valid")
    quiet, loud = np.quantile(levels, [0.05, 0.95])
    spoken = np.flatnonzero(levels >= max(quiet + 0.3 * (loud - quiet), loud - 3.5)) + 4
    return samples[max(0, spoken[0] - MARGIN) * FRAME : (spoken[-1] + MARGIN) * FRAME]


@torch.inference_mode()
def transcribe(sounds: Sequence[np.ndarray]) -> list[tuple[str, float]]:
    """Each sound's words, and how sure the teacher is of them."""
    from transformers import AutoModelForCTC, AutoProcessor

    processor = AutoProcessor.from_pretrained(REPOSITORY)
    model = AutoModelForCTC.from_pretrained(REPOSITORY, dtype=torch.bfloat16).eval()
    order = sorted(range(len(sounds)), key=lambda index: len(sounds[index]))
    heard = {}
    for at in tqdm(range(0, len(order), BATCH), disable=None):
        batch = order[at : at + BATCH]
        inputs = processor([sounds[index] for index in batch], sampling_rate=RATE)
        logits = model(**inputs.to(torch.bfloat16)).logits.float()
        for index, chances, pieces in zip(batch, *logits.softmax(2).max(2), strict=True):
            sure = chances[pieces != model.config.pad_token_id].mean().nan_to_num()
            heard[index] = processor.batch_decode(pieces[None])[0], float(sure)
    return [heard[index] for index in range(len(sounds))]


def label(recordings: Sequence[Recording]) -> list[Recording]:
    """The recordings that the teacher is sure of, trimmed and with its words."""
    trimmed = {digest(r.samples): r._replace(samples=trim(r.samples)) for r in recordings}
    cache = kept("transcripts.json", REPOSITORY, MARGIN)
    heard = json.loads(cache.read_text()) if cache.exists() else {}
    if new := [key for key in trimmed if key not in heard]:
        heard.update(zip(new, transcribe([trimmed[key].samples for key in new]), strict=True))
        write_atomically(cache, json.dumps(heard).encode())
    return [r._replace(text=heard[key][0]) for key, r in trimmed.items() if heard[key][1] > SURE]


def digest(samples: np.ndarray) -> str:
    return hashlib.sha256(samples.tobytes()).hexdigest()
