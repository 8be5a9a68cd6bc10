"""From the trained student to the engine's parts."""

from pathlib import Path

import numpy as np
import scipy.fft
import torch

from recipes.acoustic.augment import CENTRE, SPREAD
from recipes.acoustic.spectra import BANDS, FLOOR, STACK
from recipes.acoustic.student import Student
from tagstream.pipeline import modelfile
from tagstream.pipeline.part import Part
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
PADDING = 6
FOR_LISTS = (0.4, 0.55)  # the weights of CTC's output and the steady one, tuned on the dev splits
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
    "Taught by facebook/wav2vec2-base-960h (Apache 2.0)",
    "Synthetic speech from Kokoro-82M, by hexgrad (Apache 2.0), reading LibriSpeech transcripts "
    "and Topical-Chat, by Amazon (CDLA-Sharing 1.0)",
]


def save(student: Student, path: Path) -> None:
    """Write the parts that the speech models' recipe puts in front of a word graph."""
    modelfile.write(path, "speech", export(student), {"credits": CREDITS})


def both_outputs(student: Student) -> torch.nn.Module:
    """CTC's scores, which suit dictation, and after them a blend that suits word lists."""
    ctc, steady = student.output.state_dict(), student.steady_output.state_dict()
    blend = {name: FOR_LISTS[0] * ctc[name] + FOR_LISTS[1] * steady[name] for name in ctc}
    joined = torch.nn.Linear(student.output.in_features, 2 * student.output.out_features)
    joined.load_state_dict({name: torch.cat([ctc[name], blend[name]]) for name in ctc})
    return joined


def export(student: Student) -> list[Part]:
    """The tokenizer, features and scorer.

    The student reads log band energies. With all coefficients kept, MFCCs are only a rotation of
    those, which the first layer's weights undo.
    """
    cosines = scipy.fft.dct(np.eye(BANDS), norm="ortho")
    arrays = {"mean": np.full(BANDS, CENTRE) @ cosines, "scale": SCALE}
    features = Mfcc(SETTINGS, {name: array.astype(np.float32) for name, array in arrays.items()})

    def linear(module: torch.nn.Module, activation: str) -> tuple[dict, torch.nn.Module]:
        return {"type": "linear", "size": len(module.bias), "activation": activation}, module

    stages = []
    for convolution in student.convolutions:
        stages += [({"type": "window", "before": 1, "after": 1}, None), linear(convolution, "relu")]
    stages.append(linear(student.narrow, "linear"))
    for half, look_ahead in enumerate(student.look_aheads):
        stages.append(({"type": "norm"}, student.norms[2 * half]))
        for gru in student.grus[2 * half : 2 * half + 2]:
            stages.append(({"type": "gru", "size": gru.hidden_size, "residual": True}, gru))
        stages.append(({"type": "norm"}, student.norms[2 * half + 1]))
        stages += [({"type": "window", "after": 2}, None), linear(look_ahead, "relu")]
    stages.append(linear(both_outputs(student), "linear"))

    twin = Trainable(features.gives, [layer for layer, _ in stages])
    with torch.no_grad():
        for (_, ours), theirs in zip(stages, twin.stack, strict=True):
            for name, parameter in theirs.named_parameters():
                parameter.copy_(getattr(ours, name))
        first = twin.stack[1].weight.view(-1, BANDS)
        first.copy_(first @ torch.tensor(cosines / SCALE / SPREAD).float())
    return [features.tokenizer(PADDING), features, twin.export()]
