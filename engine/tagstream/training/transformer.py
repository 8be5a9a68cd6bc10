"""The PyTorch twin of the "transformer" layer."""

import torch
from torch import nn
from torch.nn import functional


class Transformer(nn.Module):
    """A pre-norm block whose steps attend to their neighbours, with a bias for each distance."""

    def __init__(self, width: int, size: int, heads: int, before: int, after: int) -> None:
        super().__init__()
        self.before, self.after = before, after
        self.attention_norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.contract = nn.Linear(width, size), nn.Linear(size, width)
        self.distance_bias = nn.Parameter(torch.zeros(heads, before + 1 + after))

    def match(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """How well queries fit keys [batch, heads, time, time], and the values."""
        projected = self.project(self.attention_norm(x))
        heads = projected.unflatten(2, (3, len(self.distance_bias), -1))
        queries, keys, values = (part.transpose(1, 2) for part in heads.unbind(2))
        return queries * queries.shape[3] ** -0.5 @ keys.mT, values

    def forward(self, x: torch.Tensor, lengths: torch.Tensor | None = None) -> torch.Tensor:
        fits, values = self.match(x)
        time = torch.arange(x.shape[1], device=x.device)
        place = (time - time[:, None]).clamp(-self.before - 1, self.after + 1) + self.before + 1
        bias = functional.pad(self.distance_bias, (1, 1), value=-1e9)[:, place]
        if lengths is not None:
            bias = bias.masked_fill(time >= lengths.to(x.device)[:, None, None, None], -1e9)
        attended = (fits + bias.to(fits.dtype)).softmax(3) @ values
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        return x + self.contract(functional.gelu(self.expand(self.feed_norm(x))))
