"""The only uses of Numba's private names. Each is for speed, and has a slower way without it."""

import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import llvmlite
import numba

from tagstream.errors import TagstreamError
from tagstream.native import cache
from tagstream.native.fingerprint import fingerprint

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise TagstreamError("tagstream's kernels run only when compiled; unset NUMBA_DISABLE_JIT.")

_STUDIED = [["0", "68"]]  # the releases whose compiler `helper_flags` is known to fit
#: Each is called when a kernel is not in the cache, and so is about to be compiled.
on_compile: list[Callable[[], None]] = []
#: The kernels that were compiled but could not be cached.
uncached: list[str] = []


def lean_flags(counts_references: bool, from_python: bool) -> dict[str, bool]:
    """Without reference counts slices are free, and without entry points it compiles sooner."""
    flags = {"no_cfunc_wrapper": True, "no_cpython_wrapper": not from_python}
    flags |= {} if counts_references else {"_nrt": False}
    with suppress(ImportError):
        from numba.core.cpu import CPUTargetOptions

        return {name: value for name, value in flags.items() if hasattr(CPUTargetOptions, name)}
    return {}


@functools.cache
def helper_flags() -> dict[str, Any]:
    """Numba optimises and assembles each helper alone, and then again inside each caller, which is
    most of a first launch. With these it does so only once, for the whole kernel."""
    if numba.__version__.split(".")[:2] not in _STUDIED:
        return {}
    with suppress(ImportError):
        from numba.core.codegen import JITCodeLibrary
        from numba.core.compiler import Compiler

        class Unassembled(JITCodeLibrary):
            def _optimize_functions(self, module: Any) -> None:
                module.data_layout = self._codegen._data_layout

            def _optimize_final_module(self) -> None:
                pass

            def _finalize_final_module(self) -> None:
                self._finalized = True

        class ForLinking(Compiler):
            def compile_extra(self, function: Any) -> Any:
                state = self.state
                state.library = Unassembled(state.targetctx.codegen(), function.__qualname__)
                # In place of an entry point, which Numba also uses as a key: any new built-in.
                state.targetctx = state.targetctx.subtarget(get_executable=lambda *_: [].clear)
                return super().compile_extra(function)

        return {"pipeline_class": ForLinking}
    return {}


def processor_features(context: Any) -> list[str]:
    """Of the processor that Numba compiles for, such as "+avx2"."""
    with suppress(AttributeError):
        return context.codegen().magic_tuple()[2].split(",")
    return []


def entry(kernel: Any, *examples: Any) -> Any:
    """The kernel for arguments like these alone: it skips Numba's look at their types."""
    with suppress(AttributeError):
        return kernel.compile(tuple(map(numba.typeof, examples))) or kernel
    return kernel


def add_cache(kernel: Any) -> None:
    kernel._cache = _Cache(kernel.py_func, kernel.py_func)


def prepare_to_compile() -> None:
    """Load the compiler now, so that forked copies need not each do so."""
    _announce()
    with suppress(ImportError, AttributeError):
        from numba.core.registry import cpu_target

        cpu_target.typing_context.refresh()
        cpu_target.target_context.refresh()


def is_cached(function: Any, signature: Any, home: Any) -> bool:
    with suppress(Exception):
        from numba.core.registry import cpu_target

        return bool(_Cache(function, home).saved(signature, cpu_target.target_context))
    return True  # without a cache there is no use in sharing the work out


def _announce() -> None:
    for listener in on_compile:
        listener()


def cached_cfunc(function: Any, signature: Any, home: Any) -> Any:
    """`numba.cfunc`, cached beside the function `home`, which it calls."""
    with suppress(ImportError, AttributeError, TypeError):
        from numba.core.ccallback import CFunc

        compiled: Any = CFunc(function, (signature.args, signature.return_type), {}, {})
        compiled._cache = _Cache(function, home)
        compiled.compile()
        return compiled
    return numba.cfunc(signature)(function)


class _Cache:
    """In place of Numba's own, which misses changes in other files, fails on a damaged file or a
    full disk, and imports the whole compiler before it loads anything."""

    cache_path = None

    def __init__(self, function: Any, home: Any) -> None:
        self.function, self.source = function, home.__code__.co_filename

    def saved(self, signature: Any, context: Any) -> bytes | None:
        return cache.read(*self._place(signature, context))

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            from numba.core.compiler import CompileResult
            from numba.core.runtime import rtsys

            if saved := self.saved(signature, context):
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *pickle.loads(saved))
        _announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            from numba.core.serialize import dumps

            place = self._place(signature, result.target_context)
            movable = not result.library.has_dynamic_globals
            if movable and cache.write(*place, dumps(result._reduce())):
                return
        uncached.append(self.function.__qualname__)

    def _place(self, signature: Any, context: Any) -> tuple[str, str, bytes]:
        function, config = self.function, cast(Any, numba.config)
        tools = sys.version, numba.__version__, llvmlite.__version__, config.OPT, config.BOUNDSCHECK
        variant = repr((function.__qualname__, signature, context.codegen().magic_tuple(), tools))
        name = f"{function.__module__}.{function.__name__}-"
        name += hashlib.sha256(variant.encode()).hexdigest()[:16] + ".nbc"
        return self.source, name, _fingerprint(function)


@functools.cache
def _fingerprint(function: Any) -> bytes:
    return fingerprint((function, lean_flags))  # this file's flags shape the code too
