"""A small GRU that reads returns and gives the odds of a rise, and perhaps the move's size."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from tagstream.pipeline.part import Part
from tagstream.rnn import Layer
from tagstream.training import loop
from tagstream.training.network import Trainable
from tagstream_plugins.features.returns import Returns
from tagstream_plugins.tasks.trend.calls import Calls

UNITS = 16
HELD_OUT = 0.2  # the end of each series, which says when to stop


def fit(series: list[np.ndarray], unit: float, options: Any) -> list[Part]:
    """`unit` is the size of a usual move."""
    returns = Returns({"unit": unit, "limit": 6.0})
    train, dev = [], []
    for rows in map(returns.run, series):
        x, y, cut = rows[:-1], rows[1:], int((1 - HELD_OUT) * len(rows))
        train.append((x[:cut], y[:cut]))
        dev.append((x[cut:], y[cut:]))
    torch.manual_seed(options.seed)
    network = Trainable(2, [Layer("gru", UNITS), Layer("linear", 2 if options.predict_size else 1)])
    with torch.no_grad():  # start from "no idea", which for prices is nearly right
        for parameter in network.stack[-1].parameters():
            parameter.zero_()
    schedule = loop.Schedule(options.epochs, rate=0.01, longest=64, seed=options.seed)
    loop.fit(network, train, [pair for pair in dev if len(pair[0])], schedule, _loss)
    calls = Calls({"detail": "move" if options.predict_size else None, "unit": unit})
    return [returns, network.export(int8=False), calls]


def _loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    sizes, signs = targets.T
    loss = functional.binary_cross_entropy_with_logits(
        outputs[:, 0], (signs > 0).float(), weight=signs.abs()
    )
    return loss + 0.25 * functional.mse_loss(outputs[:, 1], sizes) if outputs.shape[1] > 1 else loss
