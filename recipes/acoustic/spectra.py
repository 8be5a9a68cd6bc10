"""The MFCC part's log band energies in PyTorch, with the frequency axis free to stretch."""

import numpy as np
import torch
from python_speech_features import get_filterbanks

from recipes.acoustic.corpus import RATE

BANDS = 80
STACK = 3
WINDOW = 400
FFT = 512
PREEMPHASIS = 0.97
FLOOR = 1e-10  # About the rounding noise of 16-bit audio, so digital silence is nothing new.
CENTRE, SPREAD = -13.0, 4.0  # Log band energies are scaled by these for the network.
PADDING = 6  # silent steps that the tokenizer puts around a stream


class Spectra(torch.nn.Module):
    window: torch.Tensor
    filters: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("window", torch.tensor(np.hamming(WINDOW)).float())
        self.register_buffer("filters", torch.tensor(get_filterbanks(BANDS, FFT, RATE).T).float())

    def forward(
        self, waves: torch.Tensor, starts: torch.Tensor, bins: torch.Tensor | None = None
    ) -> torch.Tensor:
        """[rows, frames, BANDS] for frames that begin at the samples `starts` [rows, frames].

        `bins` [rows, FFT // 2 + 1] says at which fractional bin each bin of a row is read.
        """
        waves = waves - PREEMPHASIS * torch.nn.functional.pad(waves, (1, -1))
        windows = torch.nn.functional.pad(waves, (0, WINDOW)).unfold(1, WINDOW, 1)
        frames = windows[torch.arange(len(waves))[:, None], starts]
        spectra = torch.fft.rfft(frames * self.window, FFT)
        power = (spectra.real.square() + spectra.imag.square()) / FFT
        filters = self.filters
        if bins is not None:
            every = torch.arange(FFT // 2 + 1)
            filters = (1 - (every[:, None] - bins[:, None, :]).abs()).clamp(min=0) @ filters
        return (power @ filters + FLOOR).log()
