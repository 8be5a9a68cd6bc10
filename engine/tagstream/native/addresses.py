"""Between arrays or functions and their addresses. Nothing checks what lies at an address."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types

from tagstream.native.compiling import intrinsic

WORD = ir.IntType(64)


def build_array(context: Any, builder: Any, kind: Any, address: Any, shape: Sequence[Any]) -> Any:
    """For intrinsics: an array of the type `kind` that lies at an address, and owns nothing."""
    array = context.make_array(kind)(context, builder)
    strides = [WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for size in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], size))
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


@intrinsic
def array_at(typing: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """As `numba.carray`, which is compiled anew for each type of array."""
    kind = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sizes = [builder.extract_value(values[1], axis) for axis in range(kind.ndim)]
        return build_array(context, builder, kind, values[0], sizes)

    return kind(types.int64, types.UniTuple(types.int64, kind.ndim), dtype), generate


@intrinsic
def record_at(typing: Any, address: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return dtype.dtype(types.int64, dtype), generate


@intrinsic
def address_of(typing: Any, buffer: Any) -> Any:
    """Of the first item of an array or of `bytes`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ptrtoint(context.make_array(buffer)(context, builder, values[0]).data, WORD)

    return types.int64(buffer), generate


@intrinsic
def call(typing: Any, address: Any, first: Any, second: Any) -> Any:
    """Call the C function `int64 (int64, int64)` that lies at `address`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(WORD, [WORD, WORD]).as_pointer()
        return builder.call(builder.inttoptr(values[0], kind), values[1:])

    return types.int64(types.int64, types.int64, types.int64), generate
