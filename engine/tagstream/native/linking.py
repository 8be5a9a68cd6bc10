"""Makes calls into and between kernels cheap: by address, with arrays that are passed only once.

A plain call would compile the callee again, into its caller, and each array that Python passes
costs as much as a small stage's work. Nothing checks that what lies at an address has the type
that it is read as, so keep the two side by side.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tagstream.native.compiling import intrinsic


def entry(kernel: Any, *examples: Any) -> Any:
    """The kernel for arguments like these alone: it skips Numba's look at their types."""
    return kernel.compile(tuple(map(numba.typeof, examples)))


def address_of(kernel: Any, *examples: Any) -> int:
    """Where the kernel's machine code is, for arguments like these."""
    signature = tuple(map(numba.typeof, examples))
    kernel.compile(signature)
    compiled = kernel.overloads[signature]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


@intrinsic
def call(typing: Any, address: Any, result: Any, arguments: Any) -> Any:
    """Call with a tuple of arguments. `result` is the Numba type that the kernel returns."""
    returned, kinds = result.instance_type, [types.unliteral(kind) for kind in arguments]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention = context.call_conv
        pointer = convention.get_function_type(returned, kinds).as_pointer()
        status, value = convention.call_function(
            builder,
            builder.inttoptr(values[0], pointer),
            returned,
            kinds,
            cgutils.unpack_tuple(builder, values[2]),
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    return returned(types.int64, result, arguments), generate


class Pinned:
    """Arrays that a kernel can get back with `unpin(address, ...)`, for as long as this lives."""

    def __init__(self, *arrays: np.ndarray) -> None:
        self.arrays = arrays
        # Numba's own layout, with no owner and so no reference counts.
        fields = [(0, 0, a.size, a.itemsize, a.ctypes.data, *a.shape, *a.strides) for a in arrays]
        self._layout = np.concatenate(fields, dtype=np.intp)
        self.address = self._layout.ctypes.data


@intrinsic
def unpin(typing: Any, address: Any, kind: Any) -> Any:
    """`kind` is `numba.typeof` the tuple of arrays."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.inttoptr(values[0], pointer))

    return kind.instance_type(types.int64, kind), generate


@intrinsic
def carve(typing: Any, memory: Any, at: Any, dtype: Any, shape: Any) -> Any:
    """An array that lies in `memory` from index `at`, unchecked, and the index after it.

    It does not own its memory: see `keep`. Numba's `view` is slow to compile and to run.
    """
    kind, cell = types.Array(dtype.dtype, len(shape), "C"), memory.dtype.bitwidth // 8

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        from numba.np.arrayobj import populate_array  # slow to import, and needed only to compile

        whole = context.make_array(memory)(context, builder, values[0])
        part = context.make_array(kind)(context, builder)
        sizes = cgutils.unpack_tuple(builder, values[3])
        strides = [context.get_constant(types.intp, context.get_abi_sizeof(part.data.type.pointee))]
        for size in reversed(sizes[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.bitcast(builder.gep(whole.data, [values[1]]), part.data.type)
        populate_array(part, data, sizes, strides, strides[-1], None)
        size = builder.mul(strides[0], sizes[0])
        cells = builder.udiv(builder.add(size, size.type(cell - 1)), size.type(cell))
        end = builder.add(values[1], cells)
        return context.make_tuple(builder, signature.return_type, [part._getvalue(), end])

    sizes = types.UniTuple(types.int64, len(shape))
    return types.Tuple([kind, types.int64])(memory, types.int64, dtype, sizes), generate


@intrinsic
def keep(typing: Any, array: Any) -> Any:
    """Numba frees an array after its last mention. Put this after the last use of its pieces."""
    return types.void(array), lambda *_: None


@intrinsic
def code_point(typing: Any, string: Any, at: Any) -> Any:
    """`ord(string[at])`, which Numba would take seconds to compile. `at` is not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = cgutils.create_struct_proxy(string)(context, builder, values[0])
        code = cgutils.alloca_once_value(builder, ir.IntType(64)(0))
        for size in (1, 2, 4):  # bytes a character, as Python chose for this string
            with builder.if_then(builder.icmp_signed("==", fields.kind, fields.kind.type(size))):
                units = builder.bitcast(fields.data, ir.IntType(8 * size).as_pointer())
                unit = builder.load(builder.gep(units, [values[1]]))
                builder.store(builder.zext(unit, ir.IntType(64)), code)
        return builder.load(code)

    return types.int64(string, types.int64), generate
