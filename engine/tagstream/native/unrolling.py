"""What lets kernels over a few states compile well.

A kernel's `size` is `unrolled(states)`. A tuple's length is part of its type, so with few states
each count gets its own machine code, without loops.
"""

from typing import Any

from llvmlite import ir
from numba import types

from tagstream.native.compiling import intrinsic

Size = tuple[int, ...]
FEW = 4


def unrolled(states: int) -> Size:
    return (0,) * states if states <= FEW else ()


@intrinsic
def more(typing_context: Any, one: Any, other: Any) -> Any:
    """The larger of two floats that are not NaN. Unlike `max`, it lets a loop vectorise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = arguments[0].type
        kind = ir.FunctionType(double, [double, double])
        larger = builder.module.declare_intrinsic("llvm.maxnum", [double], kind)
        return builder.call(larger, arguments, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), generate


@intrinsic
def registers(typing_context: Any) -> Any:
    """Room for FEW² floats on the stack, which the compiler can keep in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(ir.DoubleType(), FEW * FEW)

    return types.CPointer(types.float64)(), generate


@intrinsic
def trailing_zeros(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.uint64), generate
