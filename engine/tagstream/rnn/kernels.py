"""The step kernel: runs a packed network (see network.py) over a block of steps.

Matrix products are in integers: int8 weights, and inputs scaled to 0..127 at each step. Integer
sums are exact, and each step runs alone, so results cannot depend on the size of a block.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tagstream.jit import FAST, inner, kernel

Array = np.ndarray
f32 = np.float32

LOOKUP, LINEAR, ELMAN, GRU, WINDOW, NORM = range(6)
IDENTITY, RELU, TANH, SIGMOID, SOFTMAX, LOG_SOFTMAX = range(6)
# One row of the program a layer. `weights` and `recurrent` are byte offsets into the packed
# weights; `memory` is where the layer keeps its values; `mode` is a linear layer's activation,
# a GRU's residual flag, or how far a window looks ahead.
OPERATION = np.dtype(
    [
        (name, "i8")
        for name in ["kind", "inputs", "outputs", "mode", "exact", "weights", "recurrent", "memory"]
    ]
)
# An int8 matrix is packed in tiles of 32 rows: their float32 scales, sums and biases, then the
# weights, four columns at a time.
TILE, GROUP, TILE_HEADER = 32, 4, 3 * 32 * 4


@intrinsic
def _multiply_tile(typing: Any, tile: Any, x: Any, groups: Any, step: Any, low: Any, y: Any) -> Any:
    """y[:32] = scales * (step * (weights · x) + low * sums) + biases.

    Written in LLVM's vectors because no plain loop compiles to the byte multiply-add, which does
    32 products at once. With x under 128 its 16-bit sums cannot overflow.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        tile, x, y = (
            context.make_array(signature.args[i])(context, builder, arguments[i]).data
            for i in (0, 1, 5)
        )
        i8, i16, i32, i64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
        octets, shorts = ir.VectorType(i8, 32), ir.VectorType(i16, 16)
        ints, floats = ir.VectorType(i32, 8), ir.VectorType(ir.FloatType(), 8)

        def address(base: Any, kind: Any, index: Any) -> Any:
            index = i64(index) if isinstance(index, int) else index
            return builder.gep(builder.bitcast(base, kind.as_pointer()), [index])

        def pick(vector: Any, lanes: Any) -> Any:
            mask = ir.Constant(ir.VectorType(i32, len(lanes)), list(lanes))
            return builder.shuffle_vector(vector, vector, mask)

        def spread(value: Any, kind: Any) -> Any:
            return pick(builder.insert_element(kind(None), value, i32(0)), [0] * 8)

        def call(name: str, result: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [value.type for value in values])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

        def sums_of_four(inputs: Any, weights: Any) -> Any:
            if "+avx2" in context.codegen().magic_tuple()[2].split(","):
                pairs = call("llvm.x86.avx2.pmadd.ub.sw", shorts, inputs, weights)
                return call("llvm.x86.avx2.pmadd.wd", ints, pairs, shorts([1] * 16))
            wide = ir.VectorType(i16, 32)
            products = builder.mul(builder.zext(inputs, wide), builder.sext(weights, wide))
            pairs = builder.add(*(pick(products, range(i, 32, 2)) for i in (0, 1)))
            return builder.add(*(builder.sext(pick(pairs, range(i, 16, 2)), ints) for i in (0, 1)))

        totals = [cgutils.alloca_once_value(builder, ints(None)) for _ in range(4)]
        with cgutils.for_range(builder, arguments[2]) as loop:
            four = builder.load(address(x, i32, loop.index), align=1)
            inputs = builder.bitcast(spread(four, ints), octets)
            for part, total in enumerate(totals):
                at = builder.add(builder.mul(loop.index, i64(4)), i64(TILE_HEADER // 32 + part))
                weights = builder.load(address(tile, octets, at), align=1)
                builder.store(
                    builder.add(builder.load(total), sums_of_four(inputs, weights)), total
                )
        step, low = spread(arguments[3], floats), spread(arguments[4], floats)
        for part, total in enumerate(totals):
            scales, sums, biases = (
                builder.load(address(tile, floats, 4 * row + part), align=1) for row in range(3)
            )
            dots = builder.fmul(builder.sitofp(builder.load(total), floats), step)
            scaled = builder.fmul(builder.fadd(dots, builder.fmul(sums, low)), scales)
            builder.store(builder.fadd(scaled, biases), address(y, floats, part), align=1)

    return types.void(tile, x, types.int64, types.float32, types.float32, y), generate


@inner(fastmath=True)  # minima vectorise only if NaN is ruled out
def _quantise(x: Array, levels: Array) -> tuple[Any, Any]:
    """Fill `levels` so that x is about low + step * levels."""
    low = high = x[0]
    for i in range(len(x)):
        low = x[i] if x[i] < low else low
        high = x[i] if x[i] > high else high
    step = (high - low) * f32(1 / 127) + f32(1e-20)
    gain = f32(1) / step
    for i in range(len(x)):
        levels[i] = np.int32((x[i] - low) * gain + f32(0.5))
    return step, low


@inner(fastmath=FAST)
def _affine(exact: int, packed: Array, x: Array, y: Array, levels: Array) -> None:
    """y = W·x + b. There must be room after y for the rest of its last tile."""
    if exact:
        rows = packed.view(np.float32)
        for i in range(len(y)):
            row = rows[i * (len(x) + 1) :]
            total = row[len(x)]
            for j in range(len(x)):
                total += row[j] * x[j]
            y[i] = total
        return
    step, low = _quantise(x, levels)
    groups = (len(x) + GROUP - 1) // GROUP
    for tile in range((len(y) + TILE - 1) // TILE):
        at = tile * (TILE_HEADER + groups * GROUP * TILE)
        _multiply_tile(packed[at:], levels, groups, step, low, y[tile * TILE :])


@inner(fastmath={"contract"}, forceinline=True)
def _tanh(x: Any) -> Any:
    """Lambert's continued fraction to ten terms: within 1e-5, and it vectorises."""
    x = f32(-7) if x < f32(-7) else x
    x = f32(7) if x > f32(7) else x
    s = x * x
    above = (((s * f32(55) + f32(25740)) * s + f32(2837835)) * s + f32(91891800)) * s + f32(
        654729075
    )
    below = (((s + f32(1485)) * s + f32(315315)) * s + f32(18918900)) * s + f32(310134825)
    return x * above / (below * s + f32(654729075))


@inner(fastmath={"contract"}, forceinline=True)
def _sigmoid(x: Any) -> Any:
    return f32(0.5) + f32(0.5) * _tanh(f32(0.5) * x)


@inner(fastmath={"contract"})
def _activate(mode: int, y: Array) -> None:
    if mode == RELU:
        for i in range(len(y)):
            y[i] = y[i] if y[i] > 0 else f32(0)
    elif mode == TANH:
        for i in range(len(y)):
            y[i] = _tanh(y[i])
    elif mode == SIGMOID:
        for i in range(len(y)):
            y[i] = _sigmoid(y[i])
    elif mode != IDENTITY:
        top, total = y[0], f32(0)
        for i in range(len(y)):
            top = y[i] if y[i] > top else top
        for i in range(len(y)):
            if y[i] > top - 16:  # the rest are below float32's precision
                total += np.exp(y[i] - top)
        top += np.log(total)
        for i in range(len(y)):
            y[i] -= top
        if mode == SOFTMAX:
            for i in range(len(y)):
                y[i] = np.exp(y[i])


@inner(fastmath={"contract"})
def _gate(from_input: Array, from_state: Array, h: Array) -> None:
    """The GRU's update. Both products hold reset, update and candidate, in that order."""
    n = len(h)
    for i in range(2 * n):
        from_input[i] = _sigmoid(from_input[i] + from_state[i])
    reset, update, x_new, h_new = (
        from_input,
        from_input[n:],
        from_input[2 * n :],
        from_state[2 * n :],
    )
    for i in range(n):
        candidate = _tanh(x_new[i] + reset[i] * h_new[i])
        h[i] = candidate + update[i] * (h[i] - candidate)


@inner(fastmath=FAST)
def _normalise(x: Array, gain_and_bias: Array, y: Array) -> None:
    mean = variance = f32(0)
    for i in range(len(x)):
        mean += x[i]
    mean /= f32(len(x))
    for i in range(len(x)):
        variance += (x[i] - mean) * (x[i] - mean)
    scale = f32(1) / np.sqrt(variance / f32(len(x)) + f32(1e-5))
    bias = gain_and_bias[len(x) :]
    for i in range(len(x)):
        y[i] = (x[i] - mean) * scale * gain_and_bias[i] + bias[i]


@inner
def _look_up(exact: int, packed: Array, rows: int, ids: Array, y: Array) -> None:
    n = len(y)
    for i in range(n):
        y[i] = 0
    for row in ids:
        if row >= rows:
            raise ValueError("A feature id is beyond the end of the network's table.")
        if row < 0:
            continue
        if exact:
            _add(y, packed.view(np.float32)[row * n :], y)
        else:
            values = packed[TILE_HEADER + row * n :]
            for i in range(n):
                y[i] += f32(values[i])
    if not exact:
        scale = packed.view(np.float32)[0]
        for i in range(n):
            y[i] *= scale


@inner
def _add(a: Array, b: Array, y: Array) -> None:
    for i in range(len(y)):
        y[i] = a[i] + b[i]


@inner
def _copy(x: Array, y: Array) -> None:
    for i in range(len(x)):
        y[i] = x[i]


@inner
def _forward(
    program: Array,
    packed: Array,
    first: int,
    ids: Array,
    x: Array,
    memory: Array,
    seen: Array,
    spare: Array,
    levels: Array,
    out: Array,
) -> int:
    """Pass one step from layer `first` on into `out`; return 0 if a window is still filling."""
    for layer in range(first, len(program)):
        op = program[layer]
        n, weights, own = op.outputs, packed[op.weights :], memory[op.memory :]
        y = own[:n]
        if op.kind == LOOKUP:
            _look_up(op.exact, weights, op.inputs, ids, y)
        elif op.kind == LINEAR:
            _affine(op.exact, weights, x, y, levels)
            _activate(op.mode, y)
        elif op.kind == ELMAN:
            _affine(op.exact, packed[op.recurrent :], y, spare[:n], levels)
            _add(x, spare, y)
            _activate(op.mode, y)
        elif op.kind == GRU:
            from_input, from_state = spare[: 3 * n], spare[3 * n + TILE : 6 * n + TILE]
            _affine(op.exact, weights, x, from_input, levels)
            _affine(op.exact, packed[op.recurrent :], y, from_state, levels)
            _gate(from_input, from_state, y)
            if op.mode:
                h, y = y, own[n : 2 * n]
                _add(x, h, y)
        elif op.kind == NORM:
            _normalise(x, weights.view(np.float32), y)
        else:
            _copy(y[len(x) :], y)
            _copy(x, y[n - len(x) :])
            seen[layer] += 1
            if seen[layer] <= op.mode:
                return 0
        x = y
    _copy(x, out)
    return 1


@kernel
def run(
    program: Array, packed: Array, ids: Array, rows: Array, ends: Array, state: Array, out: Array
) -> int:
    """Take `ids` or `rows` (the other has no columns); fill `out` and return how much of it.

    `state` holds int64 counters (the steps so far, then one for each layer), then float32 memory.
    """
    counters = state[: 2 * (len(program) + 1)].view(np.int64)
    seen, memory = counters[1:], state[2 * len(counters) :]
    widest = rows.shape[1]
    for layer in range(len(program)):
        widest = max(widest, program[layer].outputs)
    spare = np.empty(6 * widest + 2 * TILE, np.float32)
    levels = np.empty(widest + GROUP, np.uint8)
    return _run(program, packed, ids, rows, ends, counters, seen, memory, spare, levels, out)


@inner
def _run(
    program: Array,
    packed: Array,
    ids: Array,
    rows: Array,
    ends: Array,
    counters: Array,
    seen: Array,
    memory: Array,
    spare: Array,
    levels: Array,
    out: Array,
) -> int:
    made = ended = 0
    count = max(len(ids), len(rows))
    for t in range(count + 1):
        while ended < len(ends) and ends[ended] <= counters[0]:
            ended += 1
            for layer in range(len(program)):
                for _ in range(program[layer].mode if program[layer].kind == WINDOW else 0):
                    nothing = spare[: program[layer].inputs]
                    for i in range(len(nothing)):
                        nothing[i] = 0
                    made += _forward(
                        program,
                        packed,
                        layer,
                        ids[0],
                        nothing,
                        memory,
                        seen,
                        spare,
                        levels,
                        out[made],
                    )
                seen[layer] = 0
            for i in range(len(memory)):
                memory[i] = 0
        if t < count:
            counters[0] += 1
            made += _forward(
                program,
                packed,
                np.int64(0),
                ids[t],
                rows[t],
                memory,
                seen,
                spare,
                levels,
                out[made],
            )
    return made
