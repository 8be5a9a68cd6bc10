"""A short last course on single words, crowds and abrupt starts, which also trains the output
for word lists. It is small enough for a CPU."""

import random
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from tqdm import tqdm

from recipes.acoustic.align import phone_of
from recipes.acoustic.augment import Augmenter
from recipes.acoustic.corpus import FRAME, Corpus
from recipes.acoustic.export import PADDING
from recipes.acoustic.spectra import STACK
from recipes.acoustic.splicing import Splicer
from recipes.acoustic.student import Student
from recipes.acoustic.train import timely_ctc

ROWS, STEPS = 32, 100
SHARES = {
    "librispeech": 0.35,
    "commands": 0.33,
    "speechocean762": 0.14,
    "an4": 0.06,
    "nothing": 0.12,
}
LEARNING_RATE = 2e-4
PULL = 0.005  # back to the weights it began with, or it would forget what only synthesis taught
LEAD_IN = PADDING * STACK  # the silent frames that the tokenizer puts before a stream


class FromTheStart(Splicer):
    def pieces(self) -> Iterator[np.ndarray]:
        if random.random() < 0.5:
            yield np.zeros(LEAD_IN, np.int64)
        yield from super().pieces()


def gated(augmenter: Augmenter, frames: torch.Tensor) -> torch.Tensor:
    """Some rows are dead silent in their pauses, as trimmed clips and gated microphones are."""
    rows, spoken = len(frames), frames > 0
    live = spoken | augmenter.chance(0.75, rows) | ~spoken.any(1, keepdim=True)
    live[:, :LEAD_IN] &= spoken[:, :LEAD_IN] | augmenter.chance(0.3, rows)
    return augmenter.hear(frames) * live.repeat_interleave(FRAME, 1)


def settle(student: Student, corpus: Corpus, augmenter: Augmenter, updates: int) -> None:
    device = augmenter.device
    all_states = torch.from_numpy(corpus.states).to(device).long()
    fresh = list(student.steady_output.parameters())
    trained = [p for p in student.parameters() if not any(p is new for new in fresh)]
    home = [weight.detach().clone() for weight in trained]
    groups = [{"params": trained}, {"params": fresh}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0)
    batches = torch.utils.data.DataLoader(FromTheStart(corpus, SHARES, STEPS), ROWS)
    memory = None
    for update, batch in zip(tqdm(range(1, updates + 1), disable=None), batches, strict=False):
        frames, starts, heard = (array.to(device) for array in batch[:3])
        bands, states = augmenter.bands(gated(augmenter, frames), starts, 3, 2), all_states[heard]
        logits, halves, memory = student(bands, memory)
        memory = memory * augmenter.chance(0.4, ROWS)
        steady = student.steady_output(halves[-1]).mT
        naming = cross_entropy(steady, phone_of(states[:, 1::STACK]), label_smoothing=0.02)
        optimiser.zero_grad()
        (timely_ctc(logits.log_softmax(2), states, batch.phones) + 0.3 * naming).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        pace = min(update / 20, 1.02 - update / updates)
        for group, boost in zip(optimiser.param_groups, (1, 15), strict=True):
            group["lr"] = LEARNING_RATE * boost * pace
        optimiser.step()
        for weight, start in zip(trained, home, strict=True):
            weight.data.lerp_(start, PULL * pace)
