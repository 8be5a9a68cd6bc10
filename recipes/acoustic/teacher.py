"""What wav2vec2 hears in the clean recordings, as targets for the network's hidden layers."""

from typing import Any

import torch

from recipes.acoustic.corpus import FRAME, LEVEL

REPOSITORY = "facebook/wav2vec2-base-960h"
LAYERS = (6, 9)
SIZE = 256
STRIDE = 2  # Corpus frames to one of the teacher's.
SPAN = 1200
MARGIN = 100


def download() -> Any:
    from transformers import Wav2Vec2Model

    return Wav2Vec2Model.from_pretrained(REPOSITORY, num_hidden_layers=max(LAYERS))


@torch.no_grad()
def listen(teacher: Any, audio: torch.Tensor) -> torch.Tensor:
    """[len(audio) / STRIDE, len(LAYERS), SIZE]: each layer's main components, partly whitened."""
    precision = torch.float16 if audio.is_cuda else torch.float32
    teacher = teacher.to(audio.device, precision).eval()
    padded = torch.nn.functional.pad(audio, (0, 0, MARGIN, SPAN + MARGIN)).flatten()
    windows = padded.unfold(0, (SPAN + 2 * MARGIN) * FRAME, SPAN * FRAME)
    kept = slice(MARGIN // STRIDE, (MARGIN + SPAN) // STRIDE)
    heard = []
    for batch in windows.split(32):
        states = teacher(
            batch.to(precision) * (1.7 / LEVEL), output_hidden_states=True
        ).hidden_states
        heard.append(torch.stack([states[layer][:, kept].flatten(0, 1) for layer in LAYERS]))
    targets = []
    for layer in torch.cat(heard, 1).nan_to_num_():
        sample = layer[:: 1 + len(layer) // 200_000].float()
        mean, deviation = sample.mean(0), sample.std(0) + 1e-4
        variances, axes = torch.linalg.eigh(((sample - mean) / deviation).T.cov().cpu())
        variances, axes = variances[-SIZE:], axes[:, -SIZE:]
        axes = (axes / variances**0.25 / variances.sqrt().mean().sqrt()).to(audio.device)
        parts = [((part - mean) / deviation @ axes).half() for part in layer.split(100_000)]
        targets.append(torch.cat(parts))
    return torch.stack(targets, 1)[: len(audio) // STRIDE]
