"""Sixteen float32 values as one value in a kernel.

Numba's own vectoriser adds overlap checks and remainder loops that cost more than a small layer's
arithmetic. LLVM turns these into whatever vector instructions the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from tagstream.native.compiling import inner, intrinsic
from tagstream.native.emitting import call

LANES = 16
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


def pick(builder: Any, value: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(value, value, ir.VectorType(I32, len(lanes))(list(lanes)))


def repeat(builder: Any, value: Any, kind: Any) -> Any:
    return pick(builder, builder.insert_element(kind(None), value, I32(0)), [0] * kind.count)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == vector:
        return value
    return repeat(builder, context.cast(builder, value, kind, types.float32), FLOATS)


def address(context: Any, builder: Any, kind: Any, place: Any, target: Any) -> Any:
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
            for distance in (8, 4, 2, 1):
                others = pick(builder, value, [lane ^ distance for lane in range(LANES)])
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
def first(typing: Any, value: Any, count: Any) -> Any:
    """With zeros in place of all but so many lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        count = repeat(builder, builder.trunc(values[1], I32), INTS)
        is_kept = builder.icmp_signed("<", INTS(list(range(LANES))), count)
        return builder.select(is_kept, values[0], FLOATS(None))

    return vector(vector, types.int64), generate


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """The floats that begin at `array[at]`, whatever the array's own type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address(context, builder, array, values, FLOATS), align=1)

    return vector(array, types.int64), generate


@intrinsic
def load_bytes(typing: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        octets = builder.load(address(context, builder, array, values, BYTES), align=1)
        return builder.sitofp(octets, FLOATS)

    return vector(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], address(context, builder, array, values[:2], FLOATS), align=1)

    return types.void(array, types.int64, vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start bringing `array.flat[at]` into the cache. It is safe at any index."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arguments = [address(context, builder, array, values, I8), I32(0), I32(3), I32(1)]
        call(builder, "llvm.prefetch.p0", ir.VoidType(), *arguments)

    return types.void(array, types.int64), generate


@inner(forceinline=True)
def copy(source: np.ndarray, at: int, target: np.ndarray, to: int, size: int) -> None:
    for i in range(0, size - LANES + 1, LANES):
        store(target, to + i, load(source, at + i))
    for i in range(size & -LANES, size):
        target[np.uint64(to + i)] = source[np.uint64(at + i)]
