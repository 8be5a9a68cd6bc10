"""Gives every compiled step the same C signature, so that the driver can call it by address.

    int64 step(int64 block, int64 cells)

`block` is the address of a `BLOCK`. `cells` is that of the step's own arguments: for an array its
address (or, if it is state, its place in the stream's memory) and shape; for a number, itself.
The function that unpacks them is written from the arguments themselves, so the two always agree.
"""

import gc
import hashlib
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numba import types

from tagstream.native import internals
from tagstream.native.addresses import array_at, record_at
from tagstream.native.block import BLOCK, FAILED
from tagstream.native.forking import share_out

_TEMPLATE = """
def {name}(at, address):
    block = record_at(at, BLOCK)
    cells = array_at(address, ({cells},), INT)
    {unpacking}
    try:
        return function(block, {arguments})
    except Exception:
        return FAILED
"""
_lock = threading.Lock()
_SIGNATURE = types.int64(types.int64, types.int64)


class Entry:
    """The C function that unpacks a step's arguments and calls `home`."""

    def __init__(self, function: Any, home: Any) -> None:
        self.function, self.home = function, home
        self.compiled: Any = None

    def is_ready(self) -> bool:
        return bool(self.compiled) or internals.is_cached(self.function, _SIGNATURE, self.home)

    def compile(self) -> Any:
        with _lock:  # one copy, as its code lasts only as long as it does
            self.compiled = self.compiled or internals.cached_cfunc(
                self.function, _SIGNATURE, self.home
            )
        return self.compiled


def describe(
    function: Any,
    takes: np.dtype,
    gives: np.dtype,
    tables: Sequence[Any],
    state: Sequence[tuple[int, np.ndarray]],
) -> tuple[Entry, np.ndarray]:
    """The step's entry and its cells. `state` has the place of each array, and one like it."""
    arguments = _Arguments()
    values = [
        arguments.array("block.rows", takes.base, "block.count", *["block.width"] * takes.ndim),
        arguments.array("block.out", gives.base, "block.space", *map(arguments.cell, gives.shape)),
        *map(arguments.table, tables),
        *(arguments.like(array, f"block.memory + {arguments.cell(at)}") for at, array in state),
    ]
    entry = _entry(function, tuple(values), tuple(arguments.kinds), len(arguments.cells))
    return entry, np.array(arguments.cells, np.int64)


def address(array: np.ndarray) -> int:
    return array.__array_interface__["data"][0]  # `ctypes` leaves strings in Python's caches


def link(entries: Sequence[Entry]) -> list[int]:
    """Their addresses."""
    waiting = [entry for entry in dict.fromkeys(entries) if not entry.is_ready()]
    if waiting:
        collecting = gc.isenabled()
        gc.disable()  # searching the compiler's objects for garbage would add a tenth
        try:
            internals.prepare_to_compile()
            share_out([entry.compile for entry in waiting])
        finally:
            if collecting:
                gc.enable()
    return [entry.compile().address for entry in entries]


class _Arguments:
    """Each method notes a value in the cells, and gives the expression that reads it back."""

    def __init__(self) -> None:
        self.cells: list[Any] = []
        self.kinds: list[Any] = []

    def cell(self, value: Any) -> str:
        self.cells.append(value)
        return f"cells[{len(self.cells) - 1}]"

    def kind(self, kind: Any) -> str:
        self.kinds.append(kind)
        return f"kind{len(self.kinds) - 1}"

    def array(self, at: str, dtype: np.dtype, *shape: str) -> str:
        return f"array_at({at}, ({', '.join(shape)},), {self.kind(dtype)})"

    def like(self, array: np.ndarray, at: str) -> str:
        return self.array(at, array.dtype, *map(self.cell, array.shape))

    def table(self, table: Any) -> str:
        if table is None:
            return "None"
        if isinstance(table, np.ndarray):
            return self.like(table, self.cell(address(table)))
        if isinstance(table, tuple):
            return f"{self.kind(type(table))}({', '.join(map(self.table, table))})"
        if isinstance(table, float | np.floating):
            self.cell(np.float64(table).view(np.int64))
            return f"{self.array('address', np.dtype(float), str(len(self.cells)))}[-1]"
        return self.cell(table) + " != 0" * isinstance(table, bool | np.bool_)


@cache
def _entry(function: Any, values: tuple[str, ...], kinds: tuple[Any, ...], cells: int) -> Entry:
    home = function.py_func
    # All machine code in a process shares one table of names, so each variant needs its own.
    variant = repr((home.__module__, home.__qualname__, values, kinds, _enclosed(home)))
    name = f"{home.__name__}_{hashlib.sha256(variant.encode()).hexdigest()[:12]}"
    source = _TEMPLATE.format(
        name=name,
        cells=cells,
        unpacking="; ".join(f"x{i} = {value}" for i, value in enumerate(values)),
        arguments=", ".join(f"x{i}" for i in range(len(values))),
    )
    names = {f"kind{i}": kind for i, kind in enumerate(kinds)} | {
        **{
            "__name__": __name__,
            "function": function,
            "array_at": array_at,
            "record_at": record_at,
        },
        **{"BLOCK": BLOCK, "FAILED": FAILED, "INT": np.int64},
    }
    exec(compile(source, __file__, "exec"), names)
    return Entry(names[name], home)


def _enclosed(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]
