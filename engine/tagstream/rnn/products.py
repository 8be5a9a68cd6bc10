"""Matrix products: int8 weights, and inputs scaled to 0..127 at each step.

Integer sums are exact, so a step's result is the same alone as among others.
"""

import numpy as np

from tagstream.jit import inner
from tagstream.native.tiles import (
    GROUP,
    HEADER,
    LEVELS,
    TILE,
    TOGETHER,
    multiply_tile,
    store_levels,
)
from tagstream.native.vectors import LANES, first, larger, largest, load, smaller, smallest, store

Array = np.ndarray


@inner(forceinline=True)
def _quantise(source: Array, x: int, inputs: int, work: Array, to: int) -> None:
    """Write the low, step and levels for which x is about low + step * levels."""
    whole = (inputs - 1) & -LANES
    lows = highs = last = first(load(source, x + whole), inputs - whole)
    for i in range(x, x + whole, LANES):
        lows, highs = smaller(lows, load(source, i)), larger(highs, load(source, i))
    low = smallest(lows)
    step = (largest(highs) - low) * np.float32(1 / 127) + np.float32(1e-20)
    gain = np.float32(1) / step
    work[np.uint64(to)], work[np.uint64(to + 1)] = low, step
    for i in range(0, whole, LANES):
        store_levels(work, to + LEVELS + (i >> 2), (load(source, x + i) - low) * gain + 0.5)
    store_levels(work, to + LEVELS + (whole >> 2), (last - low) * gain + 0.5)


@inner
def _exactly(
    packed: Array, at: int, source: Array, x: int, inputs: int, work: Array, y: int, outputs: int
) -> None:
    for i in range(y, y + outputs, TILE):
        a, b = load(packed, at), load(packed, at + 4 * LANES)
        for value in source[x : x + inputs]:
            at += 4 * TILE
            a, b = a + value * load(packed, at), b + value * load(packed, at + 4 * LANES)
        store(work, i, a)
        store(work, i + LANES, b)
        at += 4 * TILE


@inner(forceinline=True)
def _multiply_one(
    packed: Array, at: int, inputs: int, work: Array, levels: int, y: int, outputs: int
) -> None:
    groups = (inputs + GROUP - 1) >> 2
    for i in range(0, outputs, TILE):
        multiply_tile(1, TILE, packed, at, groups, work, levels, 0, y + i, 0)
        at += HEADER + groups * GROUP * TILE


@inner(forceinline=True)
def multiply_state(
    exact: int, packed: Array, at: int, memory: Array, h: int, inputs: int, work: Array, y: int,
    outputs: int, levels: int,
) -> None:  # fmt: skip
    """y = W·h + b, with room to work in at `levels`."""
    if exact:
        _exactly(packed, at, memory, h, inputs, work, y, outputs)
        return
    _quantise(memory, h, inputs, work, levels)
    _multiply_one(packed, at, inputs, work, levels, y, outputs)


@inner
def multiply(
    exact: int, packed: Array, at: int, work: Array, x: int, x_stride: int, inputs: int, y: int,
    stride: int, outputs: int, count: int, levels: int,
) -> None:  # fmt: skip
    """y = W·x + b for several steps, which share each read of W. It may write a few rows more."""
    if exact:
        for row in range(count):
            _exactly(packed, at, work, x + row * x_stride, inputs, work, y + row * stride, outputs)
        return
    groups = (inputs + GROUP - 1) >> 2
    pitch = LEVELS + groups + LANES // GROUP
    for row in range(count):
        _quantise(work, x + row * x_stride, inputs, work, levels + row * pitch)
    if count == 1:
        _multiply_one(packed, at, inputs, work, levels, y, outputs)
        return
    for i in range(0, outputs, TILE):
        for row in range(0, count, TOGETHER):
            x, to = levels + row * pitch, y + row * stride + i
            if outputs - i > LANES:
                multiply_tile(TOGETHER, TILE, packed, at, groups, work, x, pitch, to, stride)
            else:
                multiply_tile(TOGETHER, LANES, packed, at, groups, work, x, pitch, to, stride)
        at += HEADER + groups * GROUP * TILE
