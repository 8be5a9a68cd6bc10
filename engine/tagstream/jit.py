"""How every kernel is compiled: without the GIL, and cached where anything is writable."""

from collections.abc import Callable
from typing import Any

import numba

# Lets sums vectorise. Plain `fastmath=True` would also break infinities and NaN.
FAST = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Callable[..., Any] | None = None, /, **flags: Any) -> Any:
    """Decorate a kernel, as `@kernel` or `@kernel(fastmath=FAST)`."""
    if function is None:
        return lambda function: kernel(function, **flags)
    # An explicit fastmath stops a callee from inheriting its caller's.
    flags = {"nogil": True, "fastmath": False, "error_model": "numpy", **flags}
    try:
        return numba.njit(function, cache=True, no_cfunc_wrapper=True, **flags)
    except RuntimeError:  # Numba found nowhere to write its cache
        return numba.njit(function, no_cfunc_wrapper=True, **flags)


def inner(function: Callable[..., Any] | None = None, /, **flags: Any) -> Any:
    """Decorate a helper that only kernels call and that allocates nothing.

    Without a Python entry point it compiles sooner, and without reference counts slices are free.
    """
    if function is None:
        return lambda function: inner(function, **flags)
    flags = {"fastmath": False, "error_model": "numpy", "_nrt": False, **flags}
    return numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **flags)
