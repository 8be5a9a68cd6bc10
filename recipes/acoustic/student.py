"""The network in training: the engine's layers, with the first two tied into convolutions."""

import torch
from torch import nn

from recipes.acoustic import teacher
from recipes.acoustic.align import PHONES, UNKNOWN
from recipes.acoustic.spectra import BANDS, STACK

WIDTH = 448
DROPOUT = 0.1


def window(rows: torch.Tensor, before: int, after: int) -> torch.Tensor:
    padded = nn.functional.pad(rows, (0, 0, before, after))
    return torch.cat([padded[:, i : i + rows.shape[1]] for i in range(before + after + 1)], 2)


class BandConvolution(nn.Module):
    """A linear layer over [time, band, channel] that does the same at every second band."""

    def __init__(self, times: int, bands: int, inputs: int, outputs: int, taps: int = 5) -> None:
        super().__init__()
        self.shape = (outputs, times, taps, inputs)
        self.kernel = nn.Parameter(
            torch.randn(self.shape).flatten(1) / (times * taps * inputs) ** 0.5
        )
        self.bias = nn.Parameter(torch.zeros(bands // 2 * outputs))
        read = torch.arange(0, bands, 2)[:, None] + torch.arange(taps) - (taps - 2) // 2
        self.register_buffer("placing", (read[:, :, None] == torch.arange(bands)).float())

    @property
    def weight(self) -> torch.Tensor:
        dense = torch.einsum("otki,pkb->potbi", self.kernel.view(self.shape), self.placing)
        return dense.reshape(len(self.bias), -1)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(rows, self.weight, self.bias)


class Student(nn.Module):
    def __init__(self, width: int = WIDTH) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [BandConvolution(3 * STACK, BANDS, 1, 32), BandConvolution(3, BANDS // 2, 32, 64)]
        )
        self.narrow = nn.Linear(BANDS // 4 * 64, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(4))
        self.grus = nn.ModuleList(nn.GRU(width, width, batch_first=True) for _ in range(4))
        self.look_aheads = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(2))
        self.output = nn.Linear(width, 1 + len(PHONES))
        # Names the phone or silence at every step, where CTC's output marks each phone once.
        self.steady_output = nn.Linear(width, 1 + len(PHONES))
        # In training, each half of the network also names the state and mimics the teacher.
        self.probes = nn.ModuleList(nn.Linear(width, UNKNOWN + teacher.SIZE) for _ in range(2))
        self.dropout = nn.Dropout(DROPOUT)

    def forward(
        self, bands: torch.Tensor, memory: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, list[torch.Tensor], torch.Tensor]:
        """The logits, the output of each half, and the GRUs' last states [4, 1, rows, width]."""
        rows = bands.reshape(len(bands), -1, STACK * BANDS)
        for convolution in self.convolutions:
            rows = convolution(window(rows, 1, 1)).relu()
        rows = self.narrow(self.dropout(rows))
        halves, states = [], []
        for half, look_ahead in enumerate(self.look_aheads):
            rows = self.norms[2 * half](rows)
            for index in (2 * half, 2 * half + 1):
                change, state = self.grus[index](
                    self.dropout(rows), None if memory is None else memory[index]
                )
                rows = rows + change
                states.append(state.detach())
            rows = self.dropout(self.norms[2 * half + 1](rows))
            rows = look_ahead(window(rows, 0, 2)).relu()
            halves.append(rows)
        return self.output(rows), halves, torch.stack(states)
