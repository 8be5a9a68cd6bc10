"""Twins of two PyTorch layers that train a quarter faster on a processor."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn


class _Recurrence(torch.autograd.Function):
    """A GRU, given its inputs' share of the gates as [time, batch, 3 * size]."""

    @staticmethod
    def forward(context: Any, given: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> Any:
        size = weight.shape[1]
        states = given.new_zeros(len(given) + 1, given.shape[1], size)
        own, news, across = (
            torch.empty_like(given),
            torch.empty_like(states[1:]),
            weight.T.contiguous(),
        )
        gates = given.new_empty(*given.shape[:2], 2 * size)
        for t in range(len(given)):
            torch.addmm(bias, states[t], across, out=own[t])
            gate = torch.add(given[t, :, :-size], own[t, :, :-size], out=gates[t]).sigmoid_()
            torch.addcmul(given[t, :, -size:], gate[:, :size], own[t, :, -size:], out=news[t])
            new = news[t].mul_(2).sigmoid_().mul_(2).sub_(1)  # tanh, but quicker
            torch.lerp(new, states[t], gate[:, size:], out=states[t + 1])
        context.save_for_backward(weight, states, own, gates, news)
        return states[1:]

    @staticmethod
    def backward(context: Any, errors: torch.Tensor) -> Any:
        weight, states, own, gates, news = context.saved_tensors
        (reset, update), size = gates.chunk(2, -1), weight.shape[1]
        by_new = (1 - update) * (1 - news * news)
        by_reset = by_new * reset
        slopes = torch.stack([
            by_reset * (1 - reset) * own[..., -size:], (states[1:] - news) * (1 - update), by_reset,
        ], 2)  # fmt: skip
        errors = errors.clone(memory_format=torch.contiguous_format)
        for t in reversed(range(len(errors))):
            slope = slopes[t].mul_(errors[t, :, None]).flatten(1)
            if t:
                errors[t - 1].addcmul_(errors[t], update[t]).addmm_(slope, weight)
        flat = slopes.view(-1, 3 * size)
        by_weight, by_bias = flat.T @ states[:-1].flatten(0, 1), flat.sum(0)
        slopes[:, :, 2] = errors * by_new
        return slopes.flatten(2), by_weight, by_bias


class GRU(nn.GRU):
    def forward(self, x: torch.Tensor) -> Any:
        given = nn.functional.linear(x.transpose(0, 1), self.weight_ih_l0, self.bias_ih_l0)
        return _Recurrence.apply(given, self.weight_hh_l0, self.bias_hh_l0).transpose(0, 1), None


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: torch.Tensor, ids: torch.Tensor, present: torch.Tensor) -> Any:
        context.table, context.ids, context.present = table, ids, present
        return nn.functional.embedding_bag(
            ids, table.detach(), mode="sum", per_sample_weights=present
        )

    @staticmethod
    def backward(context: Any, errors: torch.Tensor) -> Any:
        steps, width = context.ids.shape
        entries = (
            context.present.numpy().ravel(),
            context.ids.numpy().ravel(),
            np.arange(steps + 1, dtype=np.int32) * width,
        )
        uses = sparse.csc_array(entries, (len(context.table), steps))
        return torch.from_numpy(uses @ errors.contiguous().numpy()), None, None


class EmbeddingBag(nn.EmbeddingBag):
    def forward(self, ids: torch.Tensor, per_sample_weights: torch.Tensor) -> Any:
        return _Sum.apply(self.weight, ids, per_sample_weights)


def speed_up(network: nn.Module) -> None:
    for module in network.modules():
        module.__class__ = {nn.GRU: GRU, nn.EmbeddingBag: EmbeddingBag}.get(
            type(module), type(module)
        )
