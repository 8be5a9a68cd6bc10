"""The step kernel: runs a packed network (see network.py) over a block of steps.

Matrix products are in integers: int8 weights, and inputs scaled to 0..127 at each step. Integer
sums are exact, and each step runs alone, so results cannot depend on the size of a block.

All values live in one float32 `memory`, so `x` and `y` here are offsets into it. Each layer's
room is a whole number of tiles, which lets loops run on to the end of their last vector.
"""

from typing import Any

import numpy as np

from tagstream.jit import ends_of, inner
from tagstream.native.vectors import (
    GROUP,
    LANES,
    TILE,
    TILE_HEADER,
    larger,
    largest,
    load,
    load_bytes,
    multiply_tile,
    prefetch,
    smaller,
    smallest,
    spread,
    store,
    total,
)
from tagstream.rnn.attention import attend

Array = np.ndarray

LOOKUP, LINEAR, ELMAN, GRU, WINDOW, NORM, ATTENTION = range(7)
RARER = (ELMAN, NORM, ATTENTION)
IDENTITY, RELU, TANH, SIGMOID, GELU, SOFTMAX, LOG_SOFTMAX = range(7)
# The program has a row for each layer. `weights` and `recurrent` are byte offsets into the packed
# weights. The layer reads at `x`, gives its output at `y`, and has `spare` to work in. `mode` is
# a linear layer's activation, a GRU's residual flag, or how far a window or attention looks ahead.
# A look-up's `recurrent` points at its scale. A linear layer adds the values at `skip`, if not -1.
_FIELDS = "kind inputs outputs mode exact weights recurrent x y spare skip heads before"
OPERATION = np.dtype([(name, "i8") for name in _FIELDS.split()])
# A stream counts its steps so far, and the steps in this sentence of each layer that looks ahead.
STEPS, WINDOWS = range(2)
ENDLESS = 1 << 62  # the length of a sentence until it has ended


@inner(forceinline=True)
def _quantise(exact: int, memory: Array, x: int, inputs: int, levels: Array) -> tuple[Any, Any]:
    """Fill `levels`, and return the low and step for which x is about low + step * levels."""
    if exact:
        return np.float32(0), np.float32(0)
    lows = highs = load(memory, x)
    for i in range(LANES, inputs, LANES):
        lows, highs = smaller(lows, load(memory, x + i)), larger(highs, load(memory, x + i))
    low = smallest(lows)
    step = (largest(highs) - low) * np.float32(1 / 127) + np.float32(1e-20)
    gain = np.float32(1) / step
    for i in range(0, inputs, LANES):
        store(levels, i, (load(memory, x + i) - low) * gain + 0.5)
    return low, step


@inner(forceinline=True)
def _affine(
    exact: int, packed: Array, at: int, memory: Array, x: int, inputs: int, y: int, outputs: int,
    levels: Array, scale: tuple[Any, Any],
) -> None:  # fmt: skip
    """y = W·x + b. Unless it is `exact`, it reads x as `_quantise` gave it."""
    if exact:
        for i in range(0, outputs, LANES):
            sums = load(packed, at)
            for j in range(inputs):
                sums = sums + memory[x + j] * load(packed, at + 4 * LANES * (j + 1))
            store(memory, y + i, sums)
            at += 4 * LANES * (inputs + 1)
        return
    (low, step), groups = scale, (inputs + GROUP - 1) // GROUP
    for i in range(0, outputs, TILE):
        if outputs - i > LANES:
            multiply_tile(TILE, packed, at, levels, groups, step, low, memory, y + i)
        else:
            multiply_tile(LANES, packed, at, levels, groups, step, low, memory, y + i)
        at += TILE_HEADER + groups * GROUP * TILE


@inner(forceinline=True)
def _tanh(x: Any) -> Any:
    """Lambert's continued fraction to ten terms: within 1e-5."""
    x = smaller(larger(x, -7.0), 7.0)
    s = x * x
    above = (((s * 55.0 + 25740.0) * s + 2837835.0) * s + 91891800.0) * s + 654729075.0
    below = ((((s + 1485.0) * s + 315315.0) * s + 18918900.0) * s + 310134825.0) * s + 654729075.0
    return x * above / below


@inner(forceinline=True)
def _sigmoid(x: Any) -> Any:
    return _tanh(x * 0.5) * 0.5 + 0.5


@inner(forceinline=True)
def _gelu(x: Any) -> Any:
    """The normal distribution as the sigmoid of a fitted polynomial: within 3e-5."""
    s = smaller(x * x, 36.0)
    return x * _sigmoid(((s * -0.000703034 + 0.0740113) * s + 1.595016) * x)


@inner(forceinline=True)
def _exp(x: Any) -> Any:
    """For x up to 0: the series for exp(x / 64), squared six times."""
    x = larger(x, -40.0) * (1 / 64)
    power = ((((x * (1 / 120) + 1 / 24) * x + 1 / 6) * x + 0.5) * x + 1.0) * x + 1.0
    for _ in range(6):
        power = power * power
    return power


@inner
def _activate(mode: int, memory: Array, y: int, n: int) -> None:
    shift = np.float32(0)
    if mode >= SOFTMAX:
        tops, sums = load(memory, y), spread(0.0)
        for i in range(y, y + n, LANES):
            tops = larger(tops, load(memory, i))
        top = largest(tops)
        for i in range(y, y + n, LANES):
            sums = sums + _exp(load(memory, i) - top)
        shift = top + np.log(total(sums))
    for i in range(y, y + n, LANES):
        value = load(memory, i) - shift
        if mode == RELU:
            value = larger(value, 0.0)
        elif mode == TANH:
            value = _tanh(value)
        elif mode == SIGMOID:
            value = _sigmoid(value)
        elif mode == GELU:
            value = _gelu(value)
        elif mode == SOFTMAX:
            value = _exp(value)
        store(memory, i, value)


@inner(forceinline=True)
def _gate(memory: Array, from_x: int, from_h: int, h: int, n: int) -> None:
    """The GRU's update. Each product holds reset, update and candidate, `n` apart."""
    for i in range(0, 2 * n, LANES):
        store(memory, from_x + i, _sigmoid(load(memory, from_x + i) + load(memory, from_h + i)))
    for i in range(0, n, LANES):
        reset, update = load(memory, from_x + i), load(memory, from_x + n + i)
        new = _tanh(load(memory, from_x + 2 * n + i) + reset * load(memory, from_h + 2 * n + i))
        store(memory, h + i, new + update * (load(memory, h + i) - new))


@inner
def _normalise(packed: Array, at: int, memory: Array, x: int, y: int, n: int) -> None:
    mean = variance = 0.0
    for i in range(x, x + n):
        mean += memory[i] / n
    for i in range(x, x + n):
        variance += (memory[i] - mean) * (memory[i] - mean)
    scale = 1 / np.sqrt(variance / n + 1e-5)
    for i in range(0, n, LANES):
        gain, bias = load(packed, at + 8 * i), load(packed, at + 8 * i + 4 * LANES)
        store(memory, y + i, (load(memory, x + i) - mean) * scale * gain + bias)


@inner(forceinline=True)
def _look_up(op: Any, packed: Array, ids: Array, step: int, memory: Array) -> None:
    """Rows are padded to whole tiles, and summed a tile at a time in four registers."""
    y, rows, exact, scale = op.y, op.inputs, op.exact, load(packed, op.recurrent)
    width, size = -op.outputs // TILE * -TILE, 4 if exact else 1
    for i in range(0, width, TILE):
        a = b = c = d = spread(0.0)
        for column in range(ids.shape[1]):
            row = np.int64(ids[step, column])
            if row >= rows:
                raise IndexError
            at = op.weights + size * (max(row, -1) * width + width + i)  # after a row of zeros
            if exact:
                a, b = a + load(packed, at), b + load(packed, at + 32)
                c, d = c + load(packed, at + 64), d + load(packed, at + 96)
            else:
                a, b = a + load_bytes(packed, at), b + load_bytes(packed, at + 8)
                c, d = c + load_bytes(packed, at + 16), d + load_bytes(packed, at + 24)
        store(memory, y + i, a * scale)
        store(memory, y + i + 8, b * scale)
        store(memory, y + i + 16, c * scale)
        store(memory, y + i + 24, d * scale)
    for column in range(ids.shape[1] if step + 1 < len(ids) else 0):
        prefetch(packed, op.weights + size * (np.int64(ids[step + 1, column]) + 1) * width)


@inner(forceinline=True)
def _slide(op: Any, memory: Array) -> None:
    """A window drops its oldest input and takes the new one."""
    kept = op.outputs - op.inputs
    for i in range(op.y, op.y + kept, LANES):
        store(memory, i, load(memory, i + op.inputs))
    for i in range(0, op.inputs, LANES):
        store(memory, op.y + kept + i, load(memory, op.x + i))


@inner(forceinline=True)
def _waits(op: Any) -> bool:
    return (op.kind == WINDOW) | (op.kind == ATTENTION)


@inner(forceinline=True)
def _apply_rarer(
    op: Any, packed: Array, memory: Array, levels: Array, seen: int, length: int
) -> None:
    x, y, n, exact = op.x, op.y, op.outputs, op.exact
    if op.kind == ELMAN:
        scale = _quantise(exact, memory, y, n, levels)
        _affine(exact, packed, op.recurrent, memory, y, n, op.spare, n, levels, scale)
        for i in range(0, n, LANES):
            store(memory, y + i, _tanh(load(memory, op.spare + i) + load(memory, x + i)))
    elif op.kind == NORM:
        _normalise(packed, op.weights, memory, x, y, n)
    elif op.kind == ATTENTION:
        attend(op, packed, memory, seen, length)


@inner
def _apply(
    program: Array, packed: Array, memory: Array, seen: Array, levels: Array, first: int,
    length: int, rarer: int | None,
) -> bool:  # fmt: skip
    """One step of the layers from `first` on. False if one is still waiting for later steps."""
    for layer in range(first, len(program)):
        op = program[layer]
        x, y, n, exact = op.x, op.y, op.outputs, op.exact
        if op.kind == LINEAR:
            scale = _quantise(exact, memory, x, op.inputs, levels)
            _affine(exact, packed, op.weights, memory, x, op.inputs, y, n, levels, scale)
            if op.mode != IDENTITY:
                _activate(op.mode, memory, y, n)
            for i in range(0, n if op.skip >= 0 else 0, LANES):
                store(memory, y + i, load(memory, y + i) + load(memory, op.skip + i))
        elif op.kind == GRU:
            room = -n // LANES * -LANES
            h, gates = y + op.mode * room, 3 * room
            from_x, from_h = op.spare, op.spare + gates + TILE
            # Both first: each is a long chain of waits, and the processor can overlap them.
            h_levels = levels[len(levels) // 2 :]
            h_scale = _quantise(exact, memory, h, n, h_levels)
            scale = _quantise(exact, memory, x, op.inputs, levels)
            _affine(exact, packed, op.recurrent, memory, h, n, from_h, gates, h_levels, h_scale)
            _affine(exact, packed, op.weights, memory, x, op.inputs, from_x, gates, levels, scale)
            _gate(memory, from_x, from_h, h, room)
            for i in range(0, n * op.mode, LANES):
                store(memory, y + i, load(memory, x + i) + load(memory, h + i))
        elif op.kind == WINDOW:
            _slide(op, memory)
        elif rarer is not None:
            _apply_rarer(op, packed, memory, levels, seen[WINDOWS + layer], length)
        if _waits(op):
            seen[WINDOWS + layer] += 1
            if seen[WINDOWS + layer] <= op.mode:
                return False
    return True


@inner(forceinline=True)
def _give(last: Any, memory: Array, out: Array, made: int) -> int:
    for i in range(last.outputs):
        out[made, i] = memory[last.y + i]
    return made + 1


@inner
def _end_sentence(
    program: Array, packed: Array, memory: Array, seen: Array, levels: Array, out: Array,
    made: int, rarer: int | None,
) -> int:  # fmt: skip
    """Feed zeros to each waiting layer, which gives the steps that it holds; then forget all."""
    for layer in range(len(program)):
        op, length = program[layer], seen[WINDOWS + layer]
        for _ in range(op.mode if _waits(op) else 0):
            for i in range(0, op.inputs, LANES):
                store(memory, op.x + i, spread(0.0))
            if _apply(program, packed, memory, seen, levels, layer, length, rarer):
                made = _give(program[len(program) - 1], memory, out, made)
        seen[WINDOWS + layer] = 0
    for i in range(program[0].spare):
        memory[i] = 0
    return made


@inner
def network(
    block: Any, rows: Array, out: Array, program: Array, packed: Array, rarer: int | None,
    memory: Array, seen: Array, levels: Array,
) -> int:  # fmt: skip
    """`rows` are ids if the first layer is a look-up.

    `rarer` is None if it has none of the `RARER` layers, whose code is then not compiled.
    """
    zero: Any = np.int64(0)  # a literal would compile each helper a second time
    ends, made, ended = ends_of(block), zero, 0
    for step in range(len(rows) + 1):
        while ended < len(ends) and ends[ended] <= seen[STEPS]:
            made = _end_sentence(program, packed, memory, seen, levels, out, made, rarer)
            ended += 1
        if step == len(rows):
            break
        if program[0].kind == LOOKUP:
            _look_up(program[0], packed, rows, step, memory)
        else:
            for i in range(rows.shape[1]):
                memory[program[0].x + i] = rows[step, i]
        seen[STEPS] += 1
        if _apply(program, packed, memory, seen, levels, zero, zero + ENDLESS, rarer):
            made = _give(program[len(program) - 1], memory, out, made)
    return made
