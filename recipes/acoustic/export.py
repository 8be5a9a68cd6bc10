"""From the trained student to the engine's parts."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
import torch
from torch import nn

from recipes.acoustic.spectra import BANDS, CENTRE, FLOOR, PADDING, SPREAD, STACK
from recipes.acoustic.student import BLOCK, TAPS, WIDTH, Student
from tagstream.pipeline import modelfile
from tagstream.pipeline.part import Part
from tagstream.rnn import RnnScorer
from tagstream.training.network import Trainable
from tagstream_plugins.features.mfcc import Mfcc

SETTINGS = {
    "numcep": BANDS,
    "nfilt": BANDS,
    "ceplifter": 0,
    "appendEnergy": False,
    "winfunc": "hamming",
    "stack": STACK,
    "floor": FLOOR,
}
# The weights of CTC's output and the steady one, for dictation and for lists; tuned on dev splits.
BLENDS = ((0.85, 0.14), (0.4, 0.55))
# Evens out the coefficients' sizes, since the engine rounds its inputs to 7 bits.
SCALE = (1 + np.arange(BANDS)) ** 0.3 / 16
CREDITS = [
    "LibriSpeech, (c) 2014 Vassil Panayotov, read by LibriVox volunteers (CC BY 4.0)",
    "Speech Commands, by Pete Warden, Google (CC BY 4.0)",
    "speechocean762, by Junbo Zhang et al. (free for commercial and non-commercial use)",
    "AN4, (c) Carnegie Mellon University (BSD-style)",
    "The CMU Pronouncing Dictionary, (c) Carnegie Mellon University (BSD-style)",
    "Noise from Speech Commands (CC BY 4.0) and from Blanket: kvgarlic, Falcet, felix.blume (CC0); "
    "stephan, ezwa (public domain); gezortenplotz, alex36917, Digifish music, SDLx (CC BY); "
    "edited in part by Porrumentzio",
    "Common Voice, by Mozilla's volunteers (CC0), in part transcribed by "
    "nvidia/parakeet-ctc-0.6b (CC BY 4.0)",
    "Trained from the encoder of openai/whisper-tiny, by OpenAI (Apache 2.0)",
]


def save(student: Student, path: Path) -> None:
    """Write the parts that the speech models' recipe puts in front of a word graph."""
    modelfile.write(path, "speech", export(student), {"credits": CREDITS})


def both_outputs(student: Student) -> nn.Module:
    """Scores that suit dictation, and after them those that suit word lists."""
    joined = nn.Linear(WIDTH, 2 * student.sizes[0])
    for name, values in student.output.state_dict().items():
        ctc, steady, _ = values.split(student.sizes)
        joined.get_parameter(name).copy_(torch.cat([a * ctc + b * steady for a, b in BLENDS]))
    return joined


def first_layer(student: Student, cosines: np.ndarray) -> nn.Module:
    """The convolution over frames, written out for the frames of a step and the step before.

    The student reads log band energies. With all coefficients kept, MFCCs are only a rotation of
    those, which these weights undo.
    """
    rotation = torch.tensor(cosines / SCALE / SPREAD).float()
    taps = student.frames.weight.view(WIDTH, TAPS, BANDS) @ rotation
    weight = torch.zeros(STACK, WIDTH, 2 * STACK, BANDS)
    for frame in range(STACK):
        weight[frame, :, STACK + frame + 1 - TAPS : STACK + frame + 1] = taps
    layer = nn.Linear(2 * STACK * BANDS, STACK * WIDTH)
    layer.weight.copy_(weight.view(layer.weight.shape))
    layer.bias.copy_(student.frames.bias.repeat(STACK))
    return layer


@torch.no_grad()
def export(student: Student) -> list[Part]:
    """The tokenizer, features and scorer."""
    cosines = scipy.fft.dct(np.eye(BANDS), norm="ortho")
    arrays = {"mean": np.full(BANDS, CENTRE) @ cosines, "scale": SCALE}
    features = Mfcc(SETTINGS, {name: array.astype(np.float32) for name, array in arrays.items()})

    def linear(module: Any, activation: str = "linear") -> tuple[dict, nn.Module]:
        return {"type": "linear", "size": len(module.bias), "activation": activation}, module

    stages = [
        ({"type": "window", "before": 1}, nn.Identity()),
        linear(first_layer(student, cosines), "gelu"),
        linear(student.steps, "gelu"),
        linear(student.place),
        *(({"type": "transformer", **BLOCK}, block) for block in student.blocks),
        ({"type": "norm"}, student.norm),
        ({"type": "gru", "size": WIDTH, "residual": True}, student.gru),
        linear(both_outputs(student)),
    ]
    twin = Trainable(STACK * BANDS, [layer for layer, _ in stages])
    for (_, ours), theirs in zip(stages, twin.stack, strict=True):
        theirs.load_state_dict(ours.state_dict())
    # `place` is nearly the identity, so eight bits would round away all that it has learnt.
    weights = {name: a for name, a in twin.export().arrays.items() if name != "3.weight_scale"}
    weights["3.weight"] = student.place.weight.detach().numpy()
    return [features.tokenizer(PADDING), features, RnnScorer.of(twin.inputs, twin.layers, weights)]
