"""The training loop: CTC held to the alignment, two noisy views, and a teacher."""

import os
import time
from collections.abc import Callable

import torch
from torch.nn import functional

from recipes.acoustic import teacher
from recipes.acoustic.align import PHONES, UNKNOWN, phone_of
from recipes.acoustic.augment import Augmenter
from recipes.acoustic.corpus import Corpus
from recipes.acoustic.spectra import STACK
from recipes.acoustic.splicing import Row, Splicer
from recipes.acoustic.student import Student

STEPS = 200  # in a row: six seconds
SHARES = {
    "librispeech": 0.43,
    "synthetic": 0.30,
    "commands": 0.12,
    "speechocean762": 0.09,
    "an4": 0.03,
    "nothing": 0.03,
}
LEARNING_RATE = 2e-3
WEIGHTS = {"ctc": 1.0, "agreement": 0.25, "states": 0.1, "teacher": 0.5}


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
        phones[:, : max(1, int(lengths.max()))].to(scores.device),
        torch.full_like(lengths, scores.shape[1]),
        lengths,
        reduction="sum",
        zero_infinity=True,
    )
    return loss / mass.numel() - mass.mean()


def disagreement(scores: torch.Tensor) -> torch.Tensor:
    other = scores.detach().roll(len(scores) // 2, 0)
    return (other.exp() * (other - scores)).sum(2).mean()


def probe_losses(
    student: Student,
    halves: list[torch.Tensor],
    states: torch.Tensor,
    heard: torch.Tensor,
    targets: torch.Tensor,
) -> dict[str, torch.Tensor]:
    """`targets` cover the start of the corpus, where the real recordings lie."""
    places = heard // teacher.STRIDE
    taught = (places < len(targets)) & (states > 0)
    wanted = targets[places * taught]
    naming, mimicry = [], []
    for index, (probe, hidden) in enumerate(zip(student.probes, halves, strict=True)):
        logits, guess = probe(hidden).split([UNKNOWN, teacher.SIZE], 2)
        naming.append(
            functional.cross_entropy(logits.flatten(0, 1), states.flatten(), label_smoothing=0.05)
        )
        errors = (guess - wanted[:, :, index]).square().mean(2)
        mimicry.append((errors * taught).sum() / (taught.sum() + 1))
    return {"states": torch.stack(naming).sum(), "teacher": torch.stack(mimicry).sum()}


def train(
    student: Student,
    corpus: Corpus,
    augmenter: Augmenter,
    targets: torch.Tensor,
    rows: int,
    seconds: float,
    checkpoint: Callable[[], None],
) -> None:
    """Train for `seconds` by the clock, calling `checkpoint` now and then and at the end."""
    device = augmenter.device
    all_states = torch.from_numpy(corpus.states).to(device).long()
    matrices = [p for name, p in student.named_parameters() if p.ndim == 2 and "output" not in name]
    others = [p for p in student.parameters() if not any(p is matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01),
    ]
    workers = (os.cpu_count() or 1) // 2 if device.type == "cuda" else 0
    batches = torch.utils.data.DataLoader(
        Splicer(corpus, SHARES, STEPS), rows, num_workers=workers, pin_memory=workers > 0
    )
    memory, history, began, reported = None, [], time.monotonic(), 0.0
    batch: Row
    for step, batch in enumerate(batches, 1):
        progress = (time.monotonic() - began) / seconds
        if progress >= 1:
            break
        frames, starts, heard = (
            torch.as_tensor(a).to(device, non_blocking=True) for a in batch[:3]
        )
        heard = heard.repeat(2, 1)
        states = all_states[heard]
        logits, halves, memory = student(augmenter.two_views(frames, starts), memory)
        # Half the rows go on from the last batch's state, as in a stream that never resets.
        memory = memory * augmenter.chance(0.5, rows).repeat(2, 1)
        scores = logits.log_softmax(2)
        losses = {
            "agreement": disagreement(scores),
            **probe_losses(student, halves, states[:, 1::STACK], heard[:, 1::STACK], targets),
            "ctc": timely_ctc(scores, states, torch.as_tensor(batch.phones).repeat(2, 1)),
        }
        student.zero_grad()
        torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum().backward()
        torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        for optimiser in optimisers:
            rate = LEARNING_RATE * min(step / 100, 1, 0.01 + (1 - progress) / 0.7)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        history.append(torch.stack(list(losses.values())).detach())
        if step == 20 or progress > reported + 0.04:
            means = zip(losses, torch.stack(history).mean(0).tolist(), strict=True)
            print(
                f"{progress:4.0%} step {step}",
                *(f"{name} {x:.4f}" for name, x in means),
                flush=True,
            )
            history, reported = [], progress
            checkpoint()
    checkpoint()
