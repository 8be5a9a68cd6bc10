"""Attention over a window of steps.

A step comes in as its query, key and value, and goes out as the block's input and the answer. The
stream keeps a ring of the inputs and queries that wait for later steps, and one of keys and values.
"""

from typing import Any

import numpy as np

from tagstream.jit import inner
from tagstream.native.vectors import LANES, copy, first, load, spread, store, total
from tagstream.rnn.activations import SOFTMAX, activate

Array = np.ndarray


def room(width: int, before: int, after: int) -> int:
    """How many floats the rings take."""
    return 2 * width * ((1 + after) + (before + 1 + after))


@inner
def attend(
    op: Any, packed: Array, work: Array, x: int, skip: int, y: int, fits: int, memory: Array,
    step: int, length: int,
) -> None:  # fmt: skip
    """Take in a step, and answer for the one `op.mode` before it. Steps past `length` are void."""
    n, after = op.outputs, op.mode
    span, size = op.before + 1 + after, op.outputs // op.heads
    waiting, keys = op.state, op.state + 2 * n * (1 + after)
    if step < length:
        copy(work, skip, memory, waiting + step % (1 + after) * 2 * n, n)
        copy(work, x, memory, waiting + step % (1 + after) * 2 * n + n, n)
        copy(work, x + n, memory, keys + step % span * 2 * n, 2 * n)
    if step < after:
        return
    due = waiting + (step - after) % (1 + after) * 2 * n
    copy(memory, due, work, y, n)
    start = max(0, step + 1 - span)
    count, oldest = min(step + 1, length) - start, start % span
    scale = np.float32(1 / np.sqrt(size))
    for head in range(op.heads):
        query, own = due + n + head * size, keys + head * size
        biases = op.weights + 4 * (head * span + span - 1 - step + start)
        for j in range(0, count, LANES):
            store(work, fits + j, load(packed, biases + 4 * j))
        store(work, fits + count, spread(-1e30))
        for j in range(count):
            key, sums = own + (oldest + j - span * (oldest + j >= span)) * 2 * n, spread(0.0)
            for i in range(0, size, LANES):
                sums = sums + first(load(memory, query + i) * load(memory, key + i), size - i)
            work[fits + j] += total(sums) * scale
        activate(np.int64(SOFTMAX), work, fits, count)
        for i in range(0, size, LANES):
            sums = spread(0.0)
            for j in range(count):
                value = own + n + (oldest + j - span * (oldest + j >= span)) * 2 * n
                sums = sums + load(memory, value + i) * work[fits + j]
            store(work, y + n + head * size + i, sums)
