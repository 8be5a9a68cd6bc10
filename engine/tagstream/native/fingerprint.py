"""A digest of all that a kernel's machine code depends on: its sources and its constants."""

import hashlib
import inspect
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"builtins", "collections", "llvmlite", "math", "numba", "numpy", "operator", "typing"}


def fingerprint(function: Any) -> bytes:
    """It follows contents, not file times or paths, so a copied install keeps its cache."""
    return hashlib.sha256(b"\0".join(_contents(function, (), set()))).digest()


def _contents(value: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[bytes]:
    """`names` are those that the code which mentions `value` might look up in it."""
    value = value if isinstance(value, ModuleType) else inspect.unwrap(value)
    if isinstance(value, ModuleType):
        if not _is_library(value.__name__):
            for name in sorted(vars(value).keys() & names):
                yield from _contents(vars(value)[name], tuple(set(names) - {name}), seen)
    elif inspect.isfunction(value):
        if id(value) not in seen and not _is_library(value.__module__):
            seen.add(id(value))
            yield _source(value.__code__.co_filename)
            names = tuple(_names(value.__code__))
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            yield from _contents((*used, *enclosed, value.__defaults__), names, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _contents(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, int | float | str | bytes | np.generic | np.dtype):
        yield repr(value).encode()
    elif isinstance(value, type):
        yield f"{value.__qualname__}{getattr(value, '_fields', '')}".encode()


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _source(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
