"""How every kernel is compiled: without the GIL, and cached where anything is writable."""

from collections.abc import Callable
from typing import Any

import numba
import numba.extending

from tagstream.native import internals

# Untyped: Numba's hints lack some flags, and count the typing context among a call's arguments.
_njit: Any = numba.njit
intrinsic: Any = numba.extending.intrinsic
# Lets sums vectorise. Plain `fastmath=True` would also break infinities and NaN.
FAST = {"reassoc", "contract", "nsz", "arcp"}
# An explicit fastmath stops a callee from inheriting its caller's.
_USUAL = {"fastmath": False, "error_model": "numpy"}


def kernel(
    function: Callable[..., Any] | None = None, /, allocates: bool = True, **flags: Any
) -> Any:
    """Decorate a kernel that Python calls, as `@kernel` or `@kernel(fastmath=FAST)`."""
    if function is None:
        return lambda function: kernel(function, allocates, **flags)
    lean = internals.lean_flags(allocates, from_python=True)
    compiled = _njit(function, **(_USUAL | lean | {"nogil": True} | flags))
    internals.add_cache(compiled)
    return compiled


def inner(
    function: Callable[..., Any] | None = None, /, allocates: bool = False, **flags: Any
) -> Any:
    """Decorate a compiled step, or a helper that only compiled code calls."""
    if function is None:
        return lambda function: inner(function, allocates, **flags)
    lean = internals.lean_flags(allocates, from_python=False) | internals.helper_flags()
    return _njit(function, **(_USUAL | lean | flags))
