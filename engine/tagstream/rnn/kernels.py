"""The step kernel: runs a packed network (see network.py) over a block of steps.

A few steps at a time pass through one layer after another, so that its weights stay in the cache.
Their values lie in `work`, a row for each step, and what the stream must remember in `memory`.
Rows are padded, which lets loops run on to the end of their last vector.
"""

from typing import Any

import numpy as np

from tagstream.jit import ends_of, inner
from tagstream.native.addresses import address_of
from tagstream.native.tiles import TILE, TOGETHER
from tagstream.native.vectors import (
    CACHE_LINE,
    LANES,
    copy,
    first,
    load,
    load_bytes,
    prefetch,
    spread,
    store,
    total,
)
from tagstream.rnn.activations import IDENTITY, activate, sigmoid, tanh
from tagstream.rnn.attention import attend
from tagstream.rnn.products import multiply, multiply_state

Array = np.ndarray

LOOKUP, LINEAR, ELMAN, GRU, WINDOW, NORM, ATTENTION = range(7)
RARER = (ELMAN, NORM, ATTENTION)
# The program has a row for each layer. `weights` and `recurrent` are byte offsets into the packed
# weights; a look-up's `recurrent` points at its scale. `mode` is a linear layer's activation, a
# GRU's residual flag, or how far a window or attention looks ahead. The rows that the layer reads
# lie `x_stride` apart, and those it gives `stride` apart. A linear layer reads each from `offset`
# on, and adds an earlier layer's rows if `skip`, their area, is not -1.
_FIELDS = "kind inputs outputs mode exact weights recurrent state heads before x_stride stride"
OPERATION = np.dtype([(name, "i8") for name in f"{_FIELDS} offset skip skip_stride".split()])
# `work` has four areas that the layers give their rows to in turn, and two to work in.
TURNS, SPARE, QUANTISED, AREAS = 4, 4, 5, 6
BATCH = 24
# A stream counts its steps so far, and the steps in this sentence of each layer that looks ahead.
STEPS, WINDOWS = range(2)
ENDLESS = 1 << 62  # the length of a sentence until it has ended


@inner(forceinline=True)
def _look_up(op: Any, packed: Array, ids: Array, start: int, count: int, work: Array) -> None:
    rows, exact, scale = op.inputs, op.exact, load(packed, op.recurrent)
    width, size = op.stride, 4 if exact else 1
    for step in range(start, start + count):
        for row in ids[min(step + 4, len(ids) - 1)]:
            prefetch(packed, op.weights + size * (np.int64(row) + 1) * width)
        for i in range(0, width, TILE):
            a = b = spread(0.0)
            for row in ids[step]:
                if row >= rows:
                    raise IndexError
                at = op.weights + size * (max(row, -1) * width + width + i)  # after a row of zeros
                if exact:
                    a, b = a + load(packed, at), b + load(packed, at + 4 * LANES)
                else:
                    a, b = a + load_bytes(packed, at), b + load_bytes(packed, at + LANES)
            store(work, (step - start) * width + i, a * scale)
            store(work, (step - start) * width + i + LANES, b * scale)


@inner(forceinline=True)
def _linear(op: Any, packed: Array, work: Array, area: int, x: int, y: int, count: int) -> None:
    multiply(
        op.exact, packed, op.weights, work, x, op.x_stride, op.inputs, y, op.stride, op.outputs,
        count, QUANTISED * area,
    )  # fmt: skip
    for row in range(count if op.mode != IDENTITY else 0):
        activate(op.mode, work, y + row * op.stride, op.outputs)
    for row in range(count if op.skip >= 0 else 0):
        at, skip = y + row * op.stride, op.skip * area + row * op.skip_stride
        for i in range(0, op.outputs, LANES):
            store(work, at + i, load(work, at + i) + load(work, skip + i))


@inner(forceinline=True)
def _gru(
    op: Any, packed: Array, work: Array, area: int, x: int, y: int, count: int, memory: Array
) -> None:
    """Each product holds reset, update and candidate, `n` apart."""
    n, h, exact, levels = (op.outputs + LANES - 1) & -LANES, op.state, op.exact, QUANTISED * area
    gates = (3 * n + TILE - 1) & -TILE
    own, given = SPARE * area, SPARE * area + gates
    multiply(
        exact, packed, op.weights, work, x, op.x_stride, op.inputs, given, gates, 3 * n, count,
        levels,
    )  # fmt: skip
    for _ in range(count):
        multiply_state(exact, packed, op.recurrent, memory, h, op.outputs, work, own, 3 * n, levels)
        for i in range(0, n, LANES):
            reset = sigmoid(load(work, given + i) + load(work, own + i))
            update = sigmoid(load(work, given + n + i) + load(work, own + n + i))
            new = tanh(load(work, given + 2 * n + i) + reset * load(work, own + 2 * n + i))
            new = new + update * (load(memory, h + i) - new)
            store(memory, h + i, new)
            store(work, y + i, load(work, x + i) + new if op.mode else new)
        x, y, given = x + op.x_stride, y + op.stride, given + gates


@inner(forceinline=True)
def _slide(
    op: Any, work: Array, x: int, y: int, count: int, more: int, memory: Array, early: int
) -> None:
    """Lay the steps end to end, after those before them: a window is a stretch of that.

    `more` steps of zeros follow. The first `early` windows are left out.
    """
    n, kept = op.inputs, op.outputs - op.inputs
    copy(memory, op.state + early * n, work, y, kept - early * n)
    at = y + kept - early * n
    for row in range(count):
        copy(work, x + row * op.x_stride, work, at + row * n, n)
    for i in range(0, more * n, LANES):
        store(work, at + count * n + i, spread(0.0))
    copy(work, at + count * n - kept, memory, op.state, 0 if more else kept)


@inner(forceinline=True)
def _normalise(packed: Array, at: int, work: Array, x: int, y: int, n: int) -> None:
    sums = squares = spread(0.0)
    for i in range(0, n, LANES):
        sums = sums + first(load(work, x + i), n - i)
    mean = total(sums) / n
    for i in range(0, n, LANES):
        centred = first(load(work, x + i) - mean, n - i)
        squares = squares + centred * centred
    scale = 1 / np.sqrt(total(squares) / n + 1e-5)
    for i in range(0, n, LANES):
        gain, bias = load(packed, at + 8 * i), load(packed, at + 8 * i + 4 * LANES)
        store(work, y + i, (load(work, x + i) - mean) * scale * gain + bias)


@inner(forceinline=True)
def _elman(op: Any, packed: Array, work: Array, area: int, x: int, y: int, memory: Array) -> None:
    n, h, own = op.outputs, op.state, SPARE * area
    multiply_state(op.exact, packed, op.recurrent, memory, h, n, work, own, n, QUANTISED * area)
    for i in range(0, n, LANES):
        new = first(tanh(load(work, own + i) + load(work, x + i)), n - i)
        store(memory, h + i, new)
        store(work, y + i, new)


@inner
def _apply(
    program: Array, packed: Array, work: Array, area: int, count: int, ending: bool,
    memory: Array, seen: Array, rarer: int | None,
) -> int:  # fmt: skip
    """Pass steps through the layers; return how many come out. At an `ending`, none waits."""
    for layer in range(len(program)):
        op = program[layer]
        x, y = ((layer - 1) & (TURNS - 1)) * area, (layer & (TURNS - 1)) * area
        before, more, early = seen[WINDOWS + layer], 0, 0
        if op.kind == WINDOW or op.kind == ATTENTION:
            seen[WINDOWS + layer], more = 0 if ending else before + count, op.mode * ending
            early = min(max(op.mode - before, 0), count + more)
        if op.kind == LINEAR:
            _linear(op, packed, work, area, x + op.offset, y, count)
        elif op.kind == GRU:
            _gru(op, packed, work, area, x, y, count, memory)
        elif op.kind == WINDOW:
            _slide(op, work, x, y, count, more, memory, early)
        elif rarer is not None:
            for row in range(count + more):
                source, target = x + row * op.x_stride, y + (row - early) * op.stride
                if op.kind == ELMAN:
                    _elman(op, packed, work, area, source, target, memory)
                elif op.kind == NORM:
                    _normalise(packed, op.weights, work, source, target, op.outputs)
                elif op.kind == ATTENTION:
                    skip, length = op.skip * area + row * op.skip_stride, before + count
                    attend(
                        op, packed, work, source, skip, target, SPARE * area, memory,
                        before + row, length,
                    )  # fmt: skip
        count += more - early
    return count


@inner
def _run(
    block: Any, rows: Array, out: Array, program: Array, packed: Array, rarer: int | None,
    memory: Array, seen: Array, work: Array,
) -> int:  # fmt: skip
    ends, area, last = ends_of(block), len(work) // AREAS, program[len(program) - 1]
    made: Any = np.int64(0)  # a literal would compile each helper a second time
    start = ended = made
    while start < len(rows) or (ended < len(ends) and ends[ended] <= seen[STEPS]):
        left = max(ends[ended] - seen[STEPS], 0) if ended < len(ends) else ENDLESS
        count = min(len(rows) - start, left, BATCH)
        if program[0].kind == LOOKUP:
            _look_up(program[0], packed, rows, start, count, work)
        else:
            for row in range(count):
                at = (TURNS - 1) * area + row * program[0].x_stride
                copy(rows[start + row], 0, work, at, rows.shape[1])
        start, seen[STEPS], ending = start + count, seen[STEPS] + count, count == left
        y = ((len(program) - 1) & (TURNS - 1)) * area
        for row in range(_apply(program, packed, work, area, count, ending, memory, seen, rarer)):
            copy(work, y + row * last.stride, out[made], 0, last.outputs)
            made += 1
        ended += ending
        for i in range(len(memory) if ending else 0):
            memory[i] = 0
    return made


@inner(allocates=True)
def network(
    block: Any, rows: Array, out: Array, program: Array, packed: Array, rarer: int | None,
    widest: int, look_ahead: int, memory: Array, seen: Array,
) -> int:  # fmt: skip
    """`rows` are ids if the first layer is a look-up.

    `rarer` is None if it has none of the `RARER` layers, whose code is then not compiled.
    """
    size = AREAS * widest * (min(len(rows), BATCH) + look_ahead + TOGETHER)
    room = np.empty(size + CACHE_LINE, np.float32)
    work = room[(-address_of(room) & (CACHE_LINE - 1)) >> 2 :][:size]
    return _run(block, rows, out, program, packed, rarer, memory, seen, work)
