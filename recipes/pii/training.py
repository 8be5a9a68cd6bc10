"""Trains the network on rounds of encoded documents."""

import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from recipes.pii.encoding import Encoded
from recipes.pii.speedups import speed_up
from recipes.running import resumed, seed_of
from tagstream.rnn import Layer
from tagstream.training import IGNORED
from tagstream.training.network import Trainable
from tagstream_plugins.redaction.finding import extraction
from tagstream_plugins.redaction.finding.labelling import CLASSES

LAYERS = [
    Layer("lookup", 64),
    Layer("gru", 64, residual=True),
    Layer("window", after=3),
    Layer("linear", 64, "relu"),
    Layer("gru", 64, residual=True),
    Layer("linear", CLASSES),
]
BATCH, LONGEST = 6144, 160  # steps
DECAY, TABLE_DECAY = 0.02, 0.1
COMMON = 6000  # ids, which are in order of frequency
STRANGERS, FORGET = 0.5, 0.06  # chances of hiding an uncommon word, and any feature


def batches(encoded: Encoded, random: np.random.Generator) -> Iterator[tuple[torch.Tensor, ...]]:
    """Documents of like lengths together: their ids, targets and lengths."""
    edges = np.append(encoded.starts, len(encoded.targets))
    starts = np.concatenate([np.arange(a, b, LONGEST) for a, b in pairwise(edges)])
    lengths = np.diff(np.append(starts, edges[-1]))
    order = np.argsort(lengths * random.uniform(0.95, 1.05, len(lengths)))
    groups = np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // BATCH)) + 1)
    for index in random.permutation(len(groups)):
        first, sizes = starts[groups[index], None], lengths[groups[index], None]
        steps = np.arange(sizes.max())
        at = first + np.minimum(steps, sizes - 1)
        ids, targets = encoded.inputs[at], np.where(steps < sizes, encoded.targets[at], IGNORED)
        is_stranger = (ids[..., extraction.WORD] > COMMON) & (random.random(at.shape) < STRANGERS)
        ids[is_stranger, : extraction.PREFIX] = -1
        ids[random.random(ids.shape, np.float32) < FORGET] = -1
        yield torch.from_numpy(ids), torch.from_numpy(targets).long(), torch.from_numpy(sizes[:, 0])


def train(
    network: Trainable, draw: Callable[[], Encoded], rounds: int, rate: float, checkpoint: Path
) -> Iterator[str]:
    """Train in place on what `draw` gives for each round, and report after each."""
    speed_up(network)
    table, *others = network.parameters()
    groups = [{"params": [table], "weight_decay": TABLE_DECAY}, {"params": others}]
    optimiser = torch.optim.AdamW(groups, rate, (0.9, 0.98), weight_decay=DECAY, fused=True)
    for number in resumed(rounds, checkpoint, network=network, optimiser=optimiser):
        encoded, random = draw(), np.random.default_rng(seed_of(number))
        losses, began = [], time.process_time()
        for ids, targets, lengths in batches(encoded, random):
            done = number + len(losses) * BATCH / len(encoded.targets)
            for group in optimiser.param_groups:
                group["lr"] = rate * max(min(10 * done, 1, 1.3 * (1 - done / rounds)), 0.005)
            scores = network(ids, lengths).flatten(0, 1)
            loss = functional.cross_entropy(scores, targets.flatten(), ignore_index=IGNORED)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(others, 0.5)
            optimiser.step()
            losses.append(loss.item())
        seconds, steps = time.process_time() - began, len(encoded.targets)
        yield f"round {number + 1}: {steps:,} steps, loss {np.mean(losses):.4f}, {seconds:.0f} s"
