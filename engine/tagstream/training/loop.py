"""The training loop: back-propagation through time over batches of padded sequences."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from tagstream.training import IGNORED
from tagstream.training.network import Trainable

#: Inputs [n, k] or [n, d], and a target for each step.
Pair = tuple[np.ndarray, np.ndarray]
#: (outputs, targets) of some steps -> their mean loss.
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Schedule:
    epochs: int = 20
    batch: int = 512  # steps, not sequences
    rate: float = 4e-3
    decay: float = 0.01
    patience: int = 6  # epochs without a gain on the dev set
    longest: int = 128  # longer sequences are cut
    forget: float = 0.0  # chance of hiding an id; rare ids are hidden more, to stand for new ones
    seed: int = 0


def cross_entropy(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Over classes, or binary for a single output. Targets of IGNORED count for nothing."""
    if outputs.shape[1] == 1:
        losses = functional.binary_cross_entropy_with_logits(
            outputs[:, 0], targets.clamp(min=0).float(), reduction="none"
        )
    else:
        losses = functional.cross_entropy(outputs, targets.clamp(min=0), reduction="none")
    return (losses * (targets != IGNORED)).mean()


def error_rate(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    guesses = (outputs[:, 0] > 0).long() if outputs.shape[1] == 1 else outputs.argmax(1)
    return ((guesses != targets) & (targets != IGNORED)).float().mean()


def fit(
    network: Trainable,
    train: Sequence[Pair],
    dev: Sequence[Pair],
    schedule: Schedule,
    loss: Loss = cross_entropy,
    judge: Loss | None = None,
) -> None:
    """Train in place, leaving the weights of the epoch that `judge` (or `loss`) liked best on dev.

    Seed PyTorch before building the network if the run is to repeat.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device)
    torch.manual_seed(schedule.seed)
    random = np.random.default_rng(schedule.seed)
    batches = _Batches(train, schedule, device)
    held_out = _Batches(dev, schedule, device) if dev else None
    hidden = batches.chance_of_hiding(network.inputs) if schedule.forget else None
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(
        weights, schedule.rate, (0.9, 0.98), weight_decay=schedule.decay, fused=True
    )
    total = schedule.epochs * len(batches)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.03 * total + 1), 1.02 - step / total)
    )
    best, best_epoch, kept = math.inf, 0, None
    with tqdm(total=total, desc="training", unit="batch", disable=None, leave=False) as progress:
        for epoch in range(schedule.epochs):
            network.train()
            for x, y, lengths, real in batches.shuffled(random):
                if hidden is not None:
                    x = x.masked_fill(torch.rand(x.shape, device=device) < hidden[x], -1)
                optimiser.zero_grad()
                loss(network(x, lengths).flatten(0, 1)[real], y).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimiser.step()
                rates.step()
                progress.update()
            if held_out is not None:
                error = _mean_loss(network, held_out, judge or loss)
                progress.set_postfix(epoch=epoch + 1, dev=f"{error:.4f}")
                if error <= best:
                    best, best_epoch, kept = error, epoch, copy.deepcopy(network.state_dict())
                elif epoch - best_epoch >= schedule.patience:
                    break
    if kept is not None:
        network.load_state_dict(kept)
    network.cpu().eval()


def fit_seen_rows(
    network: Trainable, train: Sequence[Pair], dev: Sequence[Pair], *rest: Any, **losses: Any
) -> None:
    """`fit`, for a large look-up and little data: the rows that it lacks cost nothing, and stay."""
    table: Any = network.stack[0]
    whole, seen = table.weight, np.unique(np.concatenate([ids for ids, _ in (*train, *dev)]))
    seen = seen[seen >= 0]
    train, dev = (
        [(np.where(ids < 0, -1, seen.searchsorted(ids)), targets) for ids, targets in pairs]
        for pairs in (train, dev)
    )
    table.weight = torch.nn.Parameter(whole.data[seen])
    fit(network, train, dev, *rest, **losses)
    whole.data[seen], table.weight = table.weight.data, whole


class _Batches:
    """All sequences end to end on the device, cut into batches of similar lengths."""

    def __init__(self, pairs: Sequence[Pair], schedule: Schedule, device: torch.device) -> None:
        self.x, self.y = (
            torch.from_numpy(np.concatenate(column)).to(device)
            for column in zip(*pairs, strict=True)
        )
        starts: list[int] = []
        at = 0
        for x, _ in pairs:
            starts += range(at, at + len(x), schedule.longest)
            at += len(x)
        self.starts, self.lengths = np.array(starts), np.diff([*starts, at])
        self.forget = schedule.forget
        filled = np.cumsum(np.sort(self.lengths)) // schedule.batch
        self.cuts = np.flatnonzero(np.diff(filled)) + 1

    def __len__(self) -> int:
        return len(self.cuts) + 1

    def chance_of_hiding(self, ids: int) -> torch.Tensor:
        counts = torch.bincount(self.x.flatten() + 1, minlength=ids + 1)[1:]
        return self.forget + (1 - self.forget) / (2 + counts)

    def shuffled(self, random: np.random.Generator) -> Iterator[tuple[torch.Tensor, ...]]:
        """Padded inputs, the real steps' targets, the lengths, and where the real steps are."""
        order = np.lexsort((random.random(len(self.lengths)), self.lengths))
        groups = np.split(order, self.cuts)
        for group in random.permutation(len(groups)):
            starts, lengths = self.starts[groups[group]], self.lengths[groups[group]]
            time = np.arange(lengths.max())
            at = starts[:, None] + np.minimum(time, lengths[:, None] - 1)
            real = np.flatnonzero(time < lengths[:, None])
            steps, sizes, places = (
                torch.from_numpy(array).to(self.x.device, non_blocking=True)
                for array in (at, lengths, real)
            )
            yield self.x[steps], self.y[steps.flatten()[places]], sizes, places


@torch.no_grad()
def _mean_loss(network: Trainable, held_out: _Batches, judge: Loss) -> float:
    network.eval()
    total = sum(
        float(judge(network(x, lengths).flatten(0, 1)[real], y)) * len(y)
        for x, y, lengths, real in held_out.shuffled(np.random.default_rng(0))
    )
    return total / len(held_out.y)
