"""The PyTorch twin of `tagstream.rnn.Network`, built from the same layers."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from tagstream.rnn import Layer, Network, RnnScorer, quantise
from tagstream.training.transformer import Transformer

_HIDDEN: dict[str, Any] = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "gelu": functional.gelu,
}
# The cells' arrays, and PyTorch's names for them. Other layers' arrays have PyTorch's names.
_LOOP = {"recurrent": "weight_hh_l0", "recurrent_bias": "bias_hh_l0"}
_NAMES = {
    "elman": _LOOP,
    "gru": {"weight": "weight_ih_l0", "bias": "bias_ih_l0", **_LOOP},
}


class Trainable(nn.Module):
    """Gives the last layer's values before their activation, as loss functions want them."""

    def __init__(self, inputs: int, layers: Sequence[Any]) -> None:
        super().__init__()
        self.inputs = width = inputs
        self.layers = msgspec.convert(msgspec.to_builtins(list(layers)), list[Layer])
        self.stack = nn.ModuleList()
        for layer in self.layers:
            self.stack.append(_module(layer, width))
            width = layer.width(width)

    def forward(self, x: torch.Tensor, lengths: torch.Tensor | None = None) -> torch.Tensor:
        """`x` is [batch, time, k] ids (-1 for none) or [batch, time, inputs] values."""
        for index, (layer, module) in enumerate(zip(self.layers, self.stack, strict=True)):
            given = functional.dropout(x, layer.dropout, self.training) if layer.dropout else x
            if layer.type == "lookup":
                ids = x.flatten(0, 1)
                present = (ids >= 0).to(torch.float32)
                x = module(ids.clamp(min=0), per_sample_weights=present).unflatten(0, x.shape[:2])
            elif layer.type == "window":
                x = _window(given, layer, lengths)
            elif layer.type == "transformer":
                x = module(given, lengths)
            elif layer.type in ("gru", "elman"):
                x = module(given)[0] + x if layer.residual else module(given)[0]
            else:
                x = module(given)
                if layer.activation in _HIDDEN and index < len(self.layers) - 1:
                    x = _HIDDEN[layer.activation](x)
        return x

    def export(self, int8: bool = True) -> RnnScorer:
        arrays = {}
        for name, layer, parameter in self._arrays():
            arrays[name] = parameter.detach().float().cpu().numpy().copy()
            if int8 and name.endswith(("weight", "recurrent")) and parameter.ndim == 2:
                by_row = layer.type != "lookup"
                arrays[name], arrays[f"{name}_scale"] = quantise(arrays[name], by_row)
        return RnnScorer.of(self.inputs, self.layers, arrays)

    @torch.no_grad()
    def copy_from(self, network: Network, outputs: Sequence[int] | None = None) -> None:
        """Take a network's arrays. A look-up may have grown.

        If the `outputs` differ, they say which of the network's each is, or -1 for a new one.
        """
        for name, layer, parameter in self._arrays():
            if (array := network.arrays.get(name)) is None:
                continue
            scale = network.arrays[f"{name}_scale"][:, None] if array.dtype == np.int8 else 1
            values = torch.from_numpy(array * scale)
            if outputs is not None and layer is self.layers[-1]:
                old = torch.tensor(outputs)
                parameter[old >= 0] = values[old[old >= 0]]
                continue
            if layer.type == "lookup":
                parameter = parameter[: len(array)]
            if array.shape == parameter.shape:
                parameter.copy_(values)

    def _arrays(self) -> list[tuple[str, Layer, torch.Tensor]]:
        return [
            (f"{index}.{ours}", layer, module.get_parameter(theirs))
            for index, (layer, module) in enumerate(zip(self.layers, self.stack, strict=True))
            for ours, theirs in _names(layer, module).items()
        ]


def _names(layer: Layer, module: nn.Module) -> dict[str, str]:
    return _NAMES.get(layer.type) or {name: name for name in module.state_dict()}


def _module(layer: Layer, inputs: int) -> nn.Module:
    if layer.type == "lookup":
        table = nn.EmbeddingBag(inputs, layer.size, mode="sum")
        nn.init.normal_(table.weight, std=0.05)
        return table
    if layer.type == "linear":
        return nn.Linear(inputs, layer.size)
    if layer.type == "gru":
        return nn.GRU(inputs, layer.size, batch_first=True)
    if layer.type == "transformer":
        return Transformer(inputs, layer.size, layer.heads, layer.before, layer.after)
    if layer.type == "elman":
        cell: Any = nn.RNN(inputs, inputs, batch_first=True)
        # The layer before has already applied Wx.
        nn.init.eye_(cell.weight_ih_l0).requires_grad_(False)
        nn.init.zeros_(cell.bias_ih_l0).requires_grad_(False)
        return cell
    return nn.LayerNorm(inputs) if layer.type == "norm" else nn.Identity()


def _window(x: torch.Tensor, layer: Layer, lengths: torch.Tensor | None) -> torch.Tensor:
    time = x.shape[1]
    if lengths is not None:
        x = x * (torch.arange(time, device=x.device) < lengths.to(x.device)[:, None])[..., None]
    padded = functional.pad(x, (0, 0, layer.before, layer.after))
    return torch.cat([padded[:, i : i + time] for i in range(layer.before + 1 + layer.after)], -1)
