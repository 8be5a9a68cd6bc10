"""The network in training: Whisper's encoder, made to stream, under a GRU."""

import torch
from torch import nn
from torch.nn import functional

from recipes.acoustic.align import PHONES, UNKNOWN
from recipes.acoustic.spectra import BANDS, STACK
from tagstream.training.transformer import Transformer

WIDTH = 384
BLOCKS = 4
BLOCK = {"size": 4 * WIDTH, "heads": 6, "before": 32, "after": 2}
TAPS = 3


class Student(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frames = nn.Linear(TAPS * BANDS, WIDTH)  # a convolution over frames
        self.steps = nn.Linear(STACK * WIDTH, WIDTH)  # one that joins them into steps
        self.place = nn.Linear(WIDTH, WIDTH)  # adds the one position that every step is given
        self.blocks = nn.ModuleList(Transformer(WIDTH, **BLOCK) for _ in range(BLOCKS))
        self.norm = nn.LayerNorm(WIDTH)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        # CTC's output marks each phone once. The steady one names the phone or silence at every
        # step. The last, for training only, names the third of the phone.
        self.sizes = [1 + len(PHONES), 1 + len(PHONES), UNKNOWN]
        self.output = nn.Linear(WIDTH, sum(self.sizes))

    def embed(self, bands: torch.Tensor) -> torch.Tensor:
        taps = functional.pad(bands, (0, 0, TAPS - 1, 0)).unfold(1, TAPS, 1).mT.flatten(2)
        frames = functional.gelu(self.frames(taps)).view(len(bands), -1, STACK * WIDTH)
        return self.place(functional.gelu(self.steps(frames))).float()

    def forward(
        self, bands: torch.Tensor, memory: torch.Tensor | None = None
    ) -> tuple[list[torch.Tensor], torch.Tensor]:
        """The logits of the three outputs, and the GRU's last state."""
        rows = self.embed(bands)
        for block in self.blocks:
            rows = block(rows)
        rows = self.norm(rows)
        change, memory = self.gru(rows, memory)
        return self.output(rows + change).float().split(self.sizes, 2), memory.detach()
