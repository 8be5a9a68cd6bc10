"""Lets one kernel call another by its address.

A plain call would compile the callee again, into its caller. Nothing checks that the arguments at
the call have the types that the address was compiled for, so keep the two side by side.
"""

from typing import Any

import numba
from numba import types
from numba.core import cgutils

from tagstream.jit import intrinsic


def address_of(kernel: Any, *examples: Any) -> int:
    """Where the kernel's machine code is, for arguments like these."""
    signature = tuple(map(numba.typeof, examples))
    kernel.compile(signature)
    compiled = kernel.overloads[signature]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


@intrinsic
def call(typing: Any, address: Any, result: Any, arguments: Any) -> Any:
    """Call with a tuple of arguments. `result` is any value of the type that the kernel returns."""
    returned, kinds = types.unliteral(result), [types.unliteral(kind) for kind in arguments]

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
