"""Eight float32 values as one value in a kernel, and the int8 matrix product.

Numba's own vectoriser adds overlap checks and remainder loops that cost more than a small layer's
arithmetic, and no plain loop compiles to the byte multiply-add. LLVM turns these into whatever
vector instructions the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from tagstream.native.compiling import intrinsic
from tagstream.native.emitting import call, loop, variable
from tagstream.native.internals import processor_features

LANES = 8
# An int8 matrix is packed in tiles of 32 rows: their float32 scales, sums and biases, then the
# weights, four columns at a time.
TILE, GROUP, TILE_HEADER = 32, 4, 3 * 32 * 4
CACHE_LINE, _HUGE_PAGE = 64, 1 << 21

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
FLOATS, INTS, BYTES = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), I32, I8))


def round_up(value: int, unit: int) -> int:
    return value + -value % unit


def aligned_zeros(size: int) -> np.ndarray:
    """So many bytes, from the start of a cache line.

    A large table starts a huge page, which NumPy asks Linux for: reading at random is then quicker.
    """
    unit = _HUGE_PAGE if size >= _HUGE_PAGE else CACHE_LINE
    room = np.zeros(size + 2 * unit, np.int8)
    return room[-room.ctypes.data % unit :][:size]


class Vector(types.Type):
    pass


vector = Vector("vector")
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _pick(builder: Any, value: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(value, value, ir.VectorType(I32, len(lanes))(list(lanes)))


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    return _pick(builder, builder.insert_element(kind(None), value, I32(0)), [0] * kind.count)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == vector:
        return value
    return _spread(builder, context.cast(builder, value, kind, types.float32), FLOATS)


def _address(context: Any, builder: Any, kind: Any, place: Any, target: Any) -> Any:
    """`place` is an array and an index into it."""
    array, at = place
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), target.as_pointer())


def _choose(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _define(operation: Any, emit: Callable[..., Any]) -> None:
    """Let `operation` take two vectors, or a vector and a number."""

    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda a, b: vector if vector in (a, b) else None

    @lower_builtin(operation, Vector, Vector)
    @lower_builtin(operation, Vector, types.Number)
    @lower_builtin(operation, types.Number, Vector)
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))


def larger(a: Any, b: Any) -> Any:
    """Lane by lane; only in kernels."""


def smaller(a: Any, b: Any) -> Any:
    """Lane by lane; only in kernels."""


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(larger, _choose(">"))
_define(smaller, _choose("<"))


def _across(emit: Callable[..., Any]) -> Any:
    def across(typing: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = values[0]
            for distance in (4, 2, 1):
                others = _pick(builder, value, [lane ^ distance for lane in range(LANES)])
                value = emit(builder, value, others)
            return builder.extract_element(value, I32(0))

        return types.float32(vector), generate

    return intrinsic(across)


largest, smallest, total = map(_across, (_choose(">"), _choose("<"), ir.IRBuilder.fadd))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], signature.args[0])

    return vector(number), generate


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """The eight floats that begin at `array[at]`, whatever the array's own type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, FLOATS), align=1)

    return vector(array, types.int64), generate


@intrinsic
def load_bytes(typing: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        octets = builder.load(_address(context, builder, array, values, BYTES), align=1)
        return builder.sitofp(octets, FLOATS)

    return vector(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """As floats or, into an array of bytes, rounded down."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = values[2]
        if array.dtype == types.uint8:
            value = builder.trunc(builder.fptosi(value, INTS), BYTES)
        builder.store(value, _address(context, builder, array, values[:2], value.type), align=1)

    return types.void(array, types.int64, vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start bringing `array.flat[at]` into the cache. It is safe at any index."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arguments = [_address(context, builder, array, values, I8), I32(0), I32(3), I32(1)]
        call(builder, "llvm.prefetch.p0", ir.VoidType(), *arguments)

    return types.void(array, types.int64), generate


def _has_vnni(features: list[str]) -> bool:
    return "+avx512vnni" in features and "+avx512vl" in features


def _sums_of_four(features: list[str], builder: Any, inputs: Any, weights: Any) -> Any:
    """Byte products, summed in fours. With inputs under 128, pairs cannot overflow 16 bits."""
    shorts, wide = ir.VectorType(I16, 16), ir.VectorType(I16, 32)
    if _has_vnni(features):
        # From zero: adding to the running sum here would make each step wait for the last.
        ints = ir.VectorType(I32, inputs.type.count // GROUP)
        fours = (builder.bitcast(octets, ints) for octets in (inputs, weights))
        return call(
            builder, f"llvm.x86.avx512.vpdpbusd.{32 * ints.count}", ints, ints(None), *fours
        )
    if "+avx2" in features:
        pairs = call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, inputs, weights)
        return call(builder, "llvm.x86.avx2.pmadd.wd", INTS, pairs, shorts([1] * 16))
    products = builder.mul(builder.zext(inputs, wide), builder.sext(weights, wide))
    pairs = builder.add(*(_pick(builder, products, range(i, 32, 2)) for i in (0, 1)))
    return builder.add(
        *(builder.sext(_pick(builder, pairs, range(i, 16, 2)), INTS) for i in (0, 1))
    )


@intrinsic(prefer_literal=True)
def multiply_tile(
    typing: Any, rows: Any, packed: Any, at: Any, x: Any, groups: Any, step: Any, low: Any,
    y: Any, to: Any,
) -> Any:  # fmt: skip
    """y[to : to + rows] = scales * (step * (weights · x) + low * sums) + biases."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        features, values = processor_features(context), values[1:]
        lanes = min(rows.literal_value, 2 * LANES if _has_vnni(features) else LANES)
        floats, ints = ir.VectorType(ir.FloatType(), lanes), ir.VectorType(I32, lanes)
        octets, parts = ir.VectorType(I8, GROUP * lanes), TILE // lanes
        header = _address(context, builder, packed, values[:2], floats)
        body = builder.bitcast(builder.gep(header, [I64(3 * parts)]), octets.as_pointer())
        fours = _address(context, builder, x, (values[2], I64(0)), I32)
        out = _address(context, builder, y, values[6:], floats)
        sums = [variable(builder, ints(None)) for _ in range(rows.literal_value // lanes)]
        with loop(builder, values[3]) as group:
            four = builder.load(builder.gep(fours, [group]), align=1)
            inputs = builder.bitcast(_spread(builder, four, ints), octets)
            column = builder.gep(body, [builder.mul(group, I64(parts))])
            for part, running in enumerate(sums):
                weights = builder.load(builder.gep(column, [I64(part)]), align=1)
                more = _sums_of_four(features, builder, inputs, weights)
                builder.store(builder.add(builder.load(running), more), running)
        steps, lows = (_spread(builder, value, floats) for value in values[4:6])
        for part, running in enumerate(sums):
            scales, row_sums, biases = (
                builder.load(builder.gep(header, [I64(parts * row + part)]), align=1)
                for row in range(3)
            )
            dots = builder.fmul(builder.sitofp(builder.load(running), floats), steps)
            scaled = builder.fmul(builder.fadd(dots, builder.fmul(row_sums, lows)), scales)
            builder.store(builder.fadd(scaled, biases), builder.gep(out, [I64(part)]), align=1)

    whole, real = types.int64, types.float32
    return types.void(rows, packed, whole, x, whole, real, real, y, whole), generate
