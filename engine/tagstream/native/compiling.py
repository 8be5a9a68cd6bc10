"""How every kernel is compiled: without the GIL, and cached where anything is writable."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.extending import _Intrinsic

# Untyped: Numba's hints lack some flags, and count the typing context among a call's arguments.
_njit: Any = numba.njit
intrinsic: Any = numba.extending.intrinsic
# Lets sums vectorise. Plain `fastmath=True` would also break infinities and NaN.
FAST = {"reassoc", "contract", "nsz", "arcp"}
# An explicit fastmath stops a callee from inheriting its caller's.
_USUAL = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any] | None = None, /, **flags: Any) -> Any:
    """Decorate a kernel, as `@kernel` or `@kernel(fastmath=FAST)`."""
    if function is None:
        return lambda function: kernel(function, **flags)
    compiled = _njit(function, **(_USUAL | {"nogil": True} | flags))
    with suppress(RuntimeError):  # Numba found nowhere to write its cache
        compiled._cache = _Cache(function)
    return compiled


def inner(function: Callable[..., Any] | None = None, /, **flags: Any) -> Any:
    """Decorate a helper that only kernels call and that allocates nothing.

    Without a Python entry point it compiles sooner, and without reference counts slices are free.
    """
    if function is None:
        return lambda function: inner(function, **flags)
    return _njit(function, no_cpython_wrapper=True, **(_USUAL | {"_nrt": False} | flags))


class _Cache(FunctionCache):
    """Numba's cache, but quicker to load and never stale."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first imports the whole compiler, and SciPy: a third of a launch.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba notices changes only to the kernel's own file, not to those it imports helpers from.
        homes = sorted(_homes(self._py_func.__globals__, set()))
        stamps = [os.path.getmtime(sys.modules[home].__file__ or "") for home in homes]
        return super()._index_key(signature, codegen), tuple(stamps)


def _homes(names: dict[str, Any], found: set[str]) -> set[str]:
    """The modules of the kernels among `names`, and of those that they can call."""
    for helper in list(names.values()):
        if isinstance(helper, Dispatcher | _Intrinsic) and helper.__module__ not in found:
            found.add(helper.__module__)
            _homes(vars(sys.modules[helper.__module__]), found)
    return found
