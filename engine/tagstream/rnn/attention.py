"""Attention over a window of steps, for the step kernel.

A step comes in as its query, key and value. After the output at `y` come the block's input for the
same step, a ring of the inputs and queries that wait for later steps, and one of keys and values.
"""

from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream.native.vectors import LANES, load, spread, store, total

Array = np.ndarray


def room(width: int, before: int, after: int) -> int:
    """How many floats the output and the rings take."""
    return 2 * width * (1 + (1 + after) + (before + 1 + after))


@inner(forceinline=True)
def _copy(memory: Array, source: int, target: int, size: int) -> None:
    for i in range(0, size, LANES):
        store(memory, target + i, load(memory, source + i))


@inner
def attend(op: Any, packed: Array, memory: Array, step: int, length: int) -> None:
    """Take in a step, and answer for the one `op.mode` before it. Steps past `length` are void."""
    n, y, after, fits = op.outputs, op.y, op.mode, op.spare
    span, size = op.before + 1 + after, op.outputs // op.heads
    waiting, keys = y + 2 * n, y + 2 * n * (2 + after)
    _copy(memory, op.skip, waiting + step % (1 + after) * 2 * n, n)
    _copy(memory, op.x, waiting + step % (1 + after) * 2 * n + n, n)
    _copy(memory, op.x + n, keys + step % span * 2 * n, 2 * n)
    if step < after:
        return
    due = waiting + (step - after) % (1 + after) * 2 * n
    _copy(memory, due, y + n, n)
    first = max(0, step + 1 - span)
    count, scale = min(step + 1, length) - first, np.float32(1 / np.sqrt(size))
    for head in range(op.heads):
        query, oldest = due + n + head * size, first % span
        biases = op.weights + 4 * (head * span + span - 1 - step + first)
        for j in range(0, count, LANES):
            store(memory, fits + j, load(packed, biases + 4 * j))
        top, mass = np.float32(-np.inf), np.float32(0)
        for j in range(count):
            key = keys + (oldest + j - span * (oldest + j >= span)) * 2 * n + head * size
            sums = spread(0.0)
            for i in range(0, size, LANES):
                sums = sums + load(memory, query + i) * load(memory, key + i)
            memory[fits + j] += total(sums) * scale
            top = max(top, memory[fits + j])
        for j in range(count):
            memory[fits + j] = np.exp(max(memory[fits + j] - top, np.float32(-40)))
            mass += memory[fits + j]
        for i in range(0, size, LANES):
            store(memory, y + head * size + i, spread(0.0))
        for j in range(count):
            value = keys + (oldest + j - span * (oldest + j >= span)) * 2 * n + n
            share = memory[fits + j] / mass
            for i in range(head * size, (head + 1) * size, LANES):
                store(memory, y + i, load(memory, y + i) + load(memory, value + i) * share)
