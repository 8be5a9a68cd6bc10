"""Activation functions, on vectors."""

from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream.native.vectors import LANES, larger, largest, load, smaller, spread, store, total

IDENTITY, RELU, TANH, SIGMOID, GELU, SOFTMAX, LOG_SOFTMAX = range(7)


@inner(forceinline=True)
def tanh(x: Any) -> Any:
    """Lambert's continued fraction to ten terms: within 1e-5."""
    x = smaller(larger(x, -7.0), 7.0)
    s = x * x
    ss = s * s  # in halves, which the processor works out side by side
    above = ((s * 55.0 + 25740.0) * s + 2837835.0) * ss + (s * 91891800.0 + 654729075.0)
    below = ((s + 1485.0) * ss + (s * 315315.0 + 18918900.0)) * ss + (s * 310134825.0 + 654729075.0)
    return x * above / below


@inner(forceinline=True)
def sigmoid(x: Any) -> Any:
    return tanh(x * 0.5) * 0.5 + 0.5


@inner(forceinline=True)
def gelu(x: Any) -> Any:
    """The normal distribution as the sigmoid of a fitted polynomial: within 3e-5."""
    s = smaller(x * x, 36.0)
    return x * sigmoid(((s * -0.000703034 + 0.0740113) * s + 1.595016) * x)


@inner(forceinline=True)
def exp(x: Any) -> Any:
    """For x up to 0: the series for exp(x / 64), squared six times."""
    x = larger(x, -40.0) * (1 / 64)
    power = ((((x * (1 / 120) + 1 / 24) * x + 1 / 6) * x + 0.5) * x + 1.0) * x + 1.0
    for _ in range(6):
        power = power * power
    return power


@inner
def activate(mode: int, work: np.ndarray, y: int, n: int) -> None:
    """In place. For a softmax, the lanes after the last value must be far below the others."""
    shift = np.float32(0)
    if mode >= SOFTMAX:
        tops, sums = load(work, y), spread(0.0)
        for i in range(y, y + n, LANES):
            tops = larger(tops, load(work, i))
        top = largest(tops)
        for i in range(y, y + n, LANES):
            sums = sums + exp(load(work, i) - top)
        shift = top + np.log(total(sums))
    for i in range(y, y + n, LANES):
        value = load(work, i) - shift
        if mode == RELU:
            value = larger(value, 0.0)
        elif mode == TANH:
            value = tanh(value)
        elif mode == SIGMOID:
            value = sigmoid(value)
        elif mode == GELU:
            value = gelu(value)
        elif mode == SOFTMAX:
            value = exp(value)
        store(work, i, value)
