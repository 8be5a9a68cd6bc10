"""The instructions of the int8 matrix product. No plain loop compiles to the byte multiply-add.

A matrix is packed in tiles of 32 rows: their float32 scales, sums and biases, then the weights,
four columns at a time. An input is its low and step and then, from `LEVELS`, a byte for each value.
"""

from typing import Any

from llvmlite import ir
from numba import types

from tagstream.native.compiling import intrinsic
from tagstream.native.emitting import call, loop, variable
from tagstream.native.internals import processor_features
from tagstream.native.vectors import BYTES, I8, I16, I32, I64, INTS, address, pick, repeat, vector

TILE, GROUP, HEADER, LEVELS = 32, 4, 3 * 32 * 4, 4
TOGETHER = 4  # inputs; with two vectors of sums each, they fill AVX2's registers


@intrinsic
def store_levels(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """As bytes, rounded down."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        octets = builder.trunc(builder.fptosi(values[2], INTS), BYTES)
        builder.store(octets, address(context, builder, array, values[:2], BYTES), align=1)

    return types.void(array, types.int64, vector), generate


def _has_vnni(features: list[str]) -> bool:
    return "+avx512vnni" in features and "+avx512vl" in features


def _add_fours(features: list[str], builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    """Add byte products, in fours. With inputs under 128, pairs cannot overflow 16 bits."""
    shorts, wide, ints = ir.VectorType(I16, 16), ir.VectorType(I16, 32), sums.type
    if _has_vnni(features):
        fours = (builder.bitcast(octets, ints) for octets in (inputs, weights))
        return call(builder, "llvm.x86.avx512.vpdpbusd.512", ints, sums, *fours)
    if "+avx2" in features:
        pairs = call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, inputs, weights)
        fours = call(builder, "llvm.x86.avx2.pmadd.wd", ints, pairs, shorts([1] * 16))
        return builder.add(sums, fours)
    products = builder.mul(builder.zext(inputs, wide), builder.sext(weights, wide))
    pairs = builder.add(*(pick(builder, products, range(i, 32, 2)) for i in (0, 1)))
    even, odd = (builder.sext(pick(builder, pairs, range(i, 16, 2)), ints) for i in (0, 1))
    return builder.add(sums, builder.add(even, odd))


@intrinsic(prefer_literal=True)
def multiply_tile(
    typing: Any, count: Any, rows: Any, packed: Any, at: Any, groups: Any, work: Any, x: Any,
    pitch: Any, y: Any, stride: Any,
) -> Any:  # fmt: skip
    """y[:rows] = scales * (step * (weights · levels) + low * sums) + biases.

    It does so for `count` inputs that lie `pitch` apart in `work`; the results lie `stride` apart.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        features = processor_features(context)
        *tile, groups, array, x, pitch, y, stride = values[2:]
        lanes, is_alone = 16 if _has_vnni(features) else 8, count.literal_value == 1
        floats, ints = ir.VectorType(ir.FloatType(), lanes), ir.VectorType(I32, lanes)
        octets, width = ir.VectorType(I8, GROUP * lanes), TILE // lanes
        header = address(context, builder, packed, tile, floats)
        body = builder.bitcast(builder.gep(header, [I64(3 * width)]), octets.as_pointer())

        def each(start: Any, apart: Any, kind: Any) -> list[Any]:
            starts = (
                builder.add(start, builder.mul(apart, I64(n))) for n in range(count.literal_value)
            )
            return [address(context, builder, work, (array, at), kind) for at in starts]

        def read(pointer: Any, *indices: Any) -> Any:
            for index in indices:
                pointer = builder.gep(pointer, [I64(index) if type(index) is int else index])
            return builder.load(pointer, align=1)

        def emit(parts: range) -> None:
            sums = [{part: variable(builder, ints(None)) for part in parts} for _ in inputs]
            with loop(builder, groups) as group:
                weights = {p: read(body, builder.mul(group, I64(width)), p) for p in parts}
                for levels, own in zip(inputs, sums, strict=True):
                    four = builder.bitcast(
                        repeat(builder, read(levels, LEVELS, group), ints), octets
                    )
                    for part, running in own.items():
                        # An input alone adds from zero, or each group would wait for the last.
                        old = builder.load(running)
                        start = ints(None) if is_alone else old
                        new = _add_fours(features, builder, start, four, weights[part])
                        builder.store(builder.add(old, new) if is_alone else new, running)
            for scale, out, own in zip(each(x, pitch, floats.element), outputs, sums, strict=True):
                low, step = (repeat(builder, read(scale, i), floats) for i in (0, 1))
                for part, running in own.items():
                    scales, totals, biases = (read(header, width * i + part) for i in range(3))
                    dots = builder.fmul(builder.sitofp(builder.load(running), floats), step)
                    scaled = builder.fmul(builder.fadd(dots, builder.fmul(totals, low)), scales)
                    builder.store(
                        builder.fadd(scaled, biases), builder.gep(out, [I64(part)]), align=1
                    )

        inputs, outputs = each(x, pitch, I32), each(y, stride, floats)
        parts, most = range(rows.literal_value // lanes), width if is_alone else 2
        for start in parts[::most]:
            emit(parts[start : start + most])

    whole = types.int64
    return types.void(count, rows, packed, whole, whole, work, *[whole] * 4), generate
