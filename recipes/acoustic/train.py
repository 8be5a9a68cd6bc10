"""The training loop: CTC held to the alignment, and each step's phone and state."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch.nn import functional

from recipes.acoustic.align import PHONES, phone_of
from recipes.acoustic.augment import Augmenter
from recipes.acoustic.corpus import Corpus
from recipes.acoustic.spectra import STACK
from recipes.acoustic.splicing import Splicer
from recipes.acoustic.student import Student
from recipes.running import resumed

STEPS = 128  # in a row: nearly four seconds
SHARES = {
    "librispeech": 0.44,
    "commonvoice": 0.33,
    "commands": 0.11,
    "speechocean762": 0.06,
    "an4": 0.03,
    "nothing": 0.03,
}
ENCODER_RATE, HEAD_RATE = 4.5e-4, 1.5e-3
WARM_UP = 30
LEG = 100  # updates between checkpoints
WEIGHTS = {"ctc": 1.0, "phones": 0.15, "states": 0.25}


def timely_ctc(scores: torch.Tensor, states: torch.Tensor, phones: torch.Tensor) -> torch.Tensor:
    """CTC in which a phone pays for firing more than a step or two away from where it is said."""
    said = functional.one_hot(phone_of(states), 1 + len(PHONES)).mT.float()
    near = functional.max_pool1d(functional.pad(said, (STACK, 2 * STACK)), 4 * STACK, STACK).mT
    near[:, :, 0] = 1
    scores = scores - 6 * (1 - near)
    # PyTorch's CTC gradient assumes normalised scores, so the mass lost is counted apart.
    mass = scores.logsumexp(2, keepdim=True)
    lengths = phones.count_nonzero(1)
    loss = functional.ctc_loss(
        (scores - mass).transpose(0, 1),
        phones[:, : max(1, int(lengths.max()))],
        torch.full_like(lengths, scores.shape[1]),
        lengths,
        reduction="sum",
        zero_infinity=True,
    )
    return loss / mass.numel() - mass.mean()


def losses(
    logits: list[torch.Tensor], states: torch.Tensor, phones: torch.Tensor, talk: torch.Tensor
) -> dict[str, torch.Tensor]:
    """In a row with `talk` behind it the pauses teach nothing: alone, that is just quiet speech."""
    middles = states[:, ::STACK]
    spoken = functional.max_pool1d((middles > 0).float(), 9, 1, 4) > 0
    taught = (spoken | ~talk)[:, :, None]
    spikes, steady, thirds = (torch.where(taught, x, x.detach()) for x in logits)
    blank = 20.0 * (torch.arange(spikes.shape[2]) == 0)
    return {
        "ctc": timely_ctc(torch.where(taught, spikes, blank).log_softmax(2), states, phones),
        "phones": naming(steady, phone_of(middles), 0.02),
        "states": naming(thirds, middles, 0.05),
    }


def naming(logits: torch.Tensor, right: torch.Tensor, smoothing: float) -> torch.Tensor:
    return functional.cross_entropy(
        logits.flatten(0, 1), right.flatten(), label_smoothing=smoothing
    )


def optimisers(student: Student) -> list[torch.optim.Optimizer]:
    head: list[Any] = [*student.gru.parameters(), *student.output.parameters()]
    head += [block.distance_bias for block in student.blocks]
    encoder = [p for p in student.parameters() if not any(p is new for new in head)]
    matrices, vectors = ([p for p in encoder if p.ndim == ndim] for ndim in (2, 1))
    groups = [{"params": head, "lr": HEAD_RATE}, {"params": vectors, "lr": ENCODER_RATE}]
    return [
        torch.optim.Muon(matrices, ENCODER_RATE, 0.01, 0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]


def train(
    student: Student, corpus: Corpus, augmenter: Augmenter, rows: int, updates: int,
    checkpoint: Path,
) -> Iterator[str]:  # fmt: skip
    """Goes on from the checkpoint, if there is one. Reports the losses at each new one."""
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda done: min((done + 1) / WARM_UP, 1, (1 - done / updates) / 0.8)
        )
        for optimiser in optimisers(student)
    ]
    parts: dict[str, Any] = {f"schedule {n}": schedule for n, schedule in enumerate(schedules)}
    parts |= {f"optimiser {n}": schedule.optimizer for n, schedule in enumerate(schedules)}
    batches = torch.utils.data.DataLoader(Splicer(corpus, SHARES, STEPS), rows)
    for number in resumed(math.ceil(updates / LEG), checkpoint, student=student, **parts):
        done = number * LEG
        leg = islice(batches, min(LEG, updates - done))
        history = list(learn(student, schedules, corpus, augmenter, leg))
        means = (f"{name} {fmean(h[name] for h in history):.4f}" for name in WEIGHTS)
        yield f"{done + len(history)} {' '.join(means)}"


def learn(
    student: Student, schedules: list[Any], corpus: Corpus, augmenter: Augmenter, batches: Iterable
) -> Iterator[dict[str, float]]:
    """An update for each batch; gives its losses."""
    all_states, memory = torch.from_numpy(corpus.states), None
    for frames, starts, heard, phones in batches:
        bands, talk = augmenter(frames, starts)
        with torch.autocast("cpu", torch.bfloat16):
            logits, memory = student(bands, memory)
        # Half the rows go on from the last batch's state, as in a stream that never resets.
        memory = memory * augmenter.chance(0.5, len(frames))
        parts = losses(logits, all_states[heard].long(), phones, talk)
        student.zero_grad()
        torch.stack([WEIGHTS[name] * loss for name, loss in parts.items()]).sum().backward()
        torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.step()
        yield {name: loss.item() for name, loss in parts.items()}
