"""Runs consecutive compiled steps in one call from Python. It knows no stage.

`scratch` is the address of a `BLOCK` and, after it, of `room` rows for each step's output. Each
entry point returns how many rows the last step gave, or `FULL` or `FAILED`, and `settled`.
"""

import numpy as np

from tagstream.native.addresses import address_of, call, record_at
from tagstream.native.block import BLOCK, FAILED
from tagstream.native.compiling import inner, kernel

# A plan has a row for each step, and a last one without a function. A step's output starts
# `room` times its `offset` bytes after the block, and has space for `room` times `times` rows.
# A tokenizer's ends follow its spans.
STAGE = np.dtype([(name, "i8") for name in ("function", "cells", "offset", "times", "width")])
HEAD, WORD, _STAGE_SIZE = BLOCK.itemsize, 8, STAGE.itemsize  # bytes
UNCUT = -1  # as a block's steps: the first stage is the tokenizer


@kernel(allocates=False)
def locate(array: np.ndarray) -> int:
    return address_of(array)  # several times quicker than `array.ctypes.data`


@inner(forceinline=True)
def _run(plan: int, memory: int, scratch: int) -> tuple[int, int]:
    block = record_at(scratch, BLOCK)
    block.memory = memory
    while True:
        stage = record_at(plan + block.stage * _STAGE_SIZE, STAGE)
        if not stage.function:
            return block.count, block.settled
        block.out = scratch + HEAD + block.room * stage.offset
        block.space = block.room * stage.times
        made = call(stage.function, scratch, stage.cells)
        if not 0 <= made <= block.space:
            return made if made < 0 else FAILED, block.settled
        if block.steps == UNCUT:
            block.spans, block.steps, block.columns = block.out, made, stage.width
        block.rows, block.count, block.width = block.out, made, stage.width
        block.stage += 1


@kernel(allocates=False)
def from_text(
    plan: int, memory: int, scratch: int, room: int, codes: bytes, base: int, flush: bool
) -> tuple[int, int]:
    """`codes` is UTF-32, after its byte-order mark."""
    block = record_at(scratch, BLOCK)
    block.codes = block.rows = address_of(codes) + 4
    block.length = block.count = len(codes) // 4 - 1
    block.base, block.settled, block.flush, block.steps = base, base, flush, UNCUT
    block.room, block.ended, block.stage = room, 0, 0
    tokenizer = record_at(plan, STAGE)
    block.ends = (
        scratch + HEAD + room * (tokenizer.offset + WORD * tokenizer.width * tokenizer.times)
    )
    return _run(plan, memory, scratch)


@kernel(allocates=False)
def from_rows(
    plan: int, memory: int, scratch: int, room: int, codes: bytes, base: int, flush: bool,
    settled: int, spans: bytes, columns: int, ends: bytes, rows: bytes, count: int, width: int,
) -> tuple[int, int]:  # fmt: skip
    block = record_at(scratch, BLOCK)
    block.codes, block.length = address_of(codes), len(codes) // 4
    block.spans, block.columns = address_of(spans), columns
    block.steps = len(spans) // (WORD * columns)
    block.ends, block.ended = address_of(ends), len(ends) // WORD
    block.rows, block.count, block.width = address_of(rows), count, width
    block.base, block.settled, block.flush = base, settled, flush
    block.room, block.stage = room, 0
    return _run(plan, memory, scratch)


@kernel(allocates=False)
def resume(plan: int, memory: int, scratch: int) -> tuple[int, int]:
    """Go on from the step that was `FULL`."""
    return _run(plan, memory, scratch)
