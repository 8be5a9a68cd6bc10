"""The student's first weights, from the encoder of Whisper's smallest model.

Whisper hears 30 seconds at once, in 20 ms steps that each know their position. The student has
other bands, 30 ms steps and no positions, so the differences are fitted on a sample of speech.
"""

from typing import Any

import numpy as np
import torch

from recipes.acoustic.corpus import FRAME, RATE
from recipes.acoustic.spectra import CENTRE, SPREAD, STACK, WINDOW, Spectra
from recipes.acoustic.student import Student

REPOSITORY = "openai/whisper-tiny"
SAMPLES = 30 * RATE
STRIDE = 2  # frames in one of Whisper's steps
POSITION = 300  # any will do


@torch.no_grad()
def pretrained(waves: torch.Tensor) -> Student:
    """`waves` is speech, [a few, SAMPLES]."""
    from transformers import WhisperFeatureExtractor, WhisperModel

    encoder = WhisperModel.from_pretrained(REPOSITORY).encoder.eval()
    extractor = WhisperFeatureExtractor.from_pretrained(REPOSITORY)
    theirs = extractor(waves.numpy(), sampling_rate=RATE, return_tensors="pt").input_features
    starts = (torch.arange(SAMPLES // FRAME) * FRAME - WINDOW // 2).clamp(min=0)
    ours = (Spectra()(waves, starts.expand(len(waves), -1)) - CENTRE) / SPREAD

    student = Student()
    weight, bias = regress(ours.flatten(0, 1), theirs.mT.flatten(0, 1))
    taps = encoder.conv1.weight.mT
    assign(student.frames, (taps @ weight.T).flatten(1), encoder.conv1.bias + taps.sum(1) @ bias)
    assign(student.steps, encoder.conv2.weight.mT.flatten(1), encoder.conv2.bias)
    position = encoder.embed_positions.weight[POSITION]
    assign(student.place, torch.eye(len(position)), position)
    student.norm.load_state_dict(encoder.layer_norm.state_dict())

    rows = student.embed(ours)
    inputs = encoder(theirs, output_hidden_states=True).hidden_states
    block: Any
    for block, layer, original in zip(student.blocks, encoder.layers, inputs, strict=False):
        copy_block(block, layer)
        # What positions did for attention, on average, becomes a bias for each distance.
        distances = np.arange(-block.before, block.after + 1)
        wanted = mean_fits(block.match(original)[0], distances * STACK / STRIDE)
        bias = wanted - mean_fits(block.match(rows)[0], distances)
        block.distance_bias.copy_(bias - bias.amax(1, keepdim=True))
        rows = block(rows)
    return student


def regress(x: torch.Tensor, y: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The weight and bias with which x @ weight + bias is nearest to y."""
    centred = x - x.mean(0)
    ridge = 1e-3 * len(x) * torch.eye(x.shape[1])
    weight = torch.linalg.solve(centred.T @ centred + ridge, centred.T @ y)
    return weight, y.mean(0) - x.mean(0) @ weight


def assign(linear: Any, weight: torch.Tensor, bias: torch.Tensor) -> None:
    linear.load_state_dict({"weight": weight, "bias": bias})


def copy_block(block: Any, layer: Any) -> None:
    attention = layer.self_attn
    query, key, value = attention.q_proj, attention.k_proj, attention.v_proj
    weights = torch.cat([query.weight, key.weight, value.weight])
    assign(block.project, weights, torch.cat([query.bias, 0 * query.bias, value.bias]))
    for ours, theirs in (
        (block.attention_norm, layer.self_attn_layer_norm),
        (block.merge, attention.out_proj),
        (block.feed_norm, layer.final_layer_norm),
        (block.expand, layer.fc1),
        (block.contract, layer.fc2),
    ):
        assign(ours, theirs.weight, theirs.bias)


def mean_fits(fits: torch.Tensor, distances: np.ndarray) -> torch.Tensor:
    """[heads, distances], which may lie halfway between two steps."""
    sides = [
        torch.stack([fits.diagonal(int(d), 2, 3).mean((0, 2)) for d in rounded(distances)], 1)
        for rounded in (np.floor, np.ceil)
    ]
    return (sides[0] + sides[1]) / 2
