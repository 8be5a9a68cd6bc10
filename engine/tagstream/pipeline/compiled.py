"""Stages that run in compiled code, and the programs that consecutive ones are joined into."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from operator import mul
from typing import Any, Self

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.native import driver
from tagstream.native.block import BLOCK, FULL
from tagstream.native.driver import HEAD, WORD
from tagstream.native.internals import entry
from tagstream.native.linking import address, describe, link
from tagstream.native.vectors import CACHE_LINE, round_up
from tagstream.pipeline.labels import NO_LABELS, SPAN, Labels, Spans
from tagstream.pipeline.part import NO_ENDS, NO_SPANS, Part, State, Steps, Text
from tagstream.plugins.options import Options

Array = np.ndarray

#: What the stage after a text tokenizer takes: where each step starts and ends.
OFFSETS = np.dtype((np.int64, (0,)))
_BYTE, _SPAN = np.dtype(np.uint8), SPAN.itemsize
_KEPT = 1 << 17  # bytes of scratch that a stream keeps between feeds
_STAGE, _STEPS, _ENDED = map((BLOCK.names or ()).index, ("stage", "steps", "ended"))


@dataclass(eq=False)
class CompiledStep(State):
    """What `Part.start` returns for a stage that runs in compiled code.

    `function(block, rows, out, *tables, *state, *growing)`, decorated with `tagstream.jit.inner`,
    reads the `rows` that the stage before gave, writes its own to `out`, and returns how many.
    """

    function: Any
    #: The type of a row, such as `RUN` or `(np.float32, 40)`. It may take a width of 0: any.
    takes: Any
    gives: Any
    #: Read-only arrays and numbers, or named tuples of them, which all streams share.
    tables: Sequence[Any] = ()
    #: Arrays as a stream starts. Each stream gets its own copies.
    state: Sequence[Array] = ()
    #: More state, to be laid twice end to end whenever the function returns `FULL`.
    growing: Sequence[Array] = ()
    #: The most rows that it may give beyond those it takes: what it held back before.
    holds: int = 0
    #: The most rows that it gives for each one that it takes or held.
    yields: int = 1
    #: If it gives `SPAN`, or takes it from a Python stage: what their `tag` is an index into.
    tags: Sequence[str] | None = None
    #: What users are told if the function raises an exception.
    failure: str = ""

    def __post_init__(self) -> None:
        self.takes, self.gives = np.dtype(self.takes), np.dtype(self.gives)
        self.tables = list(map(_contiguous, self.tables))

    def follows(self, other: CompiledStep) -> bool:
        rows = other.gives
        wanted = rows.shape if self.takes.shape == (0,) and rows.ndim == 1 else self.takes.shape
        same_tags = rows != SPAN or list(self.tags or ()) in ([], list(other.tags or ()))
        return rows.base == self.takes.base and rows.shape == wanted and same_tags

    @cached_property
    def alone(self) -> Run:
        """Its state when it is used by itself, as a Python stage might use it."""
        return Program([replace(self)]).start()  # a twin, so that no cycle troubles a pickle

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.alone = self.alone.copy()
        return twin

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def push(self, block: Any, steps: Any) -> Any:
        given = self.alone.push(block, steps)
        self.settled = self.alone.settled
        return given

    def advance(self, rows: Any, ends: Array = NO_ENDS) -> Any:
        """`push`, for a stage that needs only the rows and where sentences end."""
        return self.alone.push(rows, Steps(NO_SPANS, None, 0, ends))


class Program:
    """Consecutive compiled steps, laid out for the driver. Read-only, so streams share it."""

    def __init__(self, steps: Sequence[CompiledStep]) -> None:
        self.steps, self.takes, self.gives = steps, steps[0].takes, steps[-1].gives
        self.holds = 1 + sum(step.holds for step in steps)
        tags = [step.tags for step in steps if step.tags is not None]
        self.tags: Any = tags[-1] if tags and self.gives == SPAN else None
        if self.gives == SPAN and not tags:
            raise TagstreamError(
                f"The step {steps[-1].function.__name__!r} must be given its tags."
            )
        self.needs_text = bool(self.tags) or self.takes == OFFSETS
        times = list(accumulate((step.yields for step in steps), mul))
        sizes = [
            round_up(step.gives.itemsize, WORD) * n for step, n in zip(steps, times, strict=True)
        ]
        self.yields, self.kind, self.shape = times[-1], self.takes.base, self.takes.shape
        sizes[0] += WORD  # for a tokenizer's ends
        # The last output comes first, where it is quickest to find.
        self.row_size, *offsets = reversed([0, *accumulate(reversed(sizes))])
        self.spans_offset = offsets[0]
        self.size = 0
        self.places = [[(self._reserve(x), x) for x in (*s.state, *s.growing)] for s in steps]
        # The plan holds only addresses, so what lies at them is kept here.
        self.entries, self.cells = zip(*(
            describe(step.function, step.takes, step.gives, step.tables, state)
            for step, state in zip(steps, self.places, strict=True)
        ), strict=True)  # fmt: skip
        cells, widths = map(address, self.cells), [sum(s.gives.shape) for s in steps]
        rows = zip(link(self.entries), cells, offsets, times, widths, strict=True)
        self.plan = np.array([*rows, (0,) * 5], driver.STAGE)
        every = [(at, like.ravel().view(_BYTE)) for state in self.places for at, like in state]
        self.filled = [(at, values) for at, values in every if np.count_nonzero(values)]
        self.address = address(self.plan)
        self._idle: list[tuple[Run, memoryview, bytes]] = []

    def _reserve(self, like: Array) -> int:
        at, self.size = self.size, self.size + round_up(like.nbytes, CACHE_LINE)
        return at

    @cached_property
    def from_text(self) -> Any:
        return _entry(driver.from_text, 0, 0, 0, 0, b"", 0, False)

    @cached_property
    def from_rows(self) -> Any:
        return _entry(driver.from_rows, 0, 0, 0, 0, b"", 0, False, 0, b"", 0, b"", b"", 0, 0)

    def start(self) -> Run:
        memory = np.zeros(self.size, _BYTE)
        for at, values in self.filled:
            memory[at : at + len(values)] = values
        return Run(self, memory)

    def tag(self, text: str) -> Labels:
        """All of a short text. It reuses a run, as making one takes as long as a few words."""
        try:
            run, memory, unused = idle = self._idle.pop()
        except IndexError:
            run = self.start()
            run, memory, unused = idle = run, run.memory.data, run.memory.tobytes()
        labels = run.read(text, 0, True)
        if run.program is self:
            memory[:] = unused
            self._idle.append(idle)
        return labels

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.steps,)

    def __deepcopy__(self, memo: Any) -> Program:
        return self


class Run(State):
    """One stream's pass through a program. All its steps' state lies in `memory`."""

    room = 0
    #: What a tokenizer in this program last cut, if Python stages follow that need it.
    steps: Any = None

    def __init__(self, program: Program, memory: Array, settled: Any = 0) -> None:
        self.program, self.memory, self.settled = program, memory, settled
        self.at = _locate()(memory)

    def read(self, text: str, base: int, flush: bool, keep_steps: bool = False) -> Any:
        """For a program that begins with the tokenizer: `text` begins at the offset `base`."""
        program = self.program
        room, codes = len(text) + program.holds, text.encode("utf-32", "surrogatepass")
        scratch, at, out = self.scratch if room <= self.room else self._allocate(room)
        made, self.settled = program.from_text(
            program.address, self.at, at, room, codes, base, flush
        )
        if made < 0:
            made, self.settled = self._recover(made, scratch, at)
        if keep_steps:
            self.steps = self._steps(scratch, room, text, base, codes, flush)
        if not (tags := program.tags):
            return self.steps if len(program.steps) == 1 else out[:made].copy()
        if not made:
            return NO_LABELS
        return Spans(scratch[HEAD : HEAD + made * _SPAN].tobytes(), tags, text, base)

    def push(self, block: Any, steps: Any) -> Any:
        if type(block) is Text:
            return self.read(block.string, block.base, steps, True)
        program, text = self.program, steps.data
        rows = text if block is steps else block
        if not (
            type(rows) is Array
            and rows.dtype is program.kind
            and rows.ndim
            and rows.shape[1:] == program.shape
        ):
            rows = self._taken(block, steps)
        ends = np.asarray(steps.ends, np.int64).tobytes() if len(steps.ends) else b""
        codes, spans, columns = b"", b"", 2
        count, base, settled, room = len(rows), 0, 0, len(rows) + program.holds
        if of_text := type(text) is Text:
            codes, base, settled = text.codes.tobytes(), text.base, steps.settled
            spans, room = np.asarray(steps.spans, np.int64).tobytes(), room + len(steps.spans)
            if steps.spans.ndim != 2 or (columns := steps.spans.shape[1]) < 2:
                raise TagstreamError("A tokenizer must give a start and an end for each step.")
        elif program.needs_text:
            raise TagstreamError("This model's stages need the steps of a text tokenizer.")
        scratch, at, out = self.scratch if room <= self.room else self._allocate(room)
        values, width = rows.tobytes(), rows.shape[-1]
        made, settled = program.from_rows(
            program.address, self.at, at, room, codes, base, steps.flush,
            settled, spans, columns, ends, values, count, width,
        )  # fmt: skip
        if made < 0:
            made, settled = self._recover(made, scratch, at)
        self.settled = settled if of_text else steps.settled
        if not program.tags:
            return out[:made].copy()
        table = scratch[HEAD : HEAD + made * _SPAN].tobytes()
        return Spans(table, program.tags, text.string, text.base) if made else NO_LABELS

    def _taken(self, block: Any, steps: Steps) -> Array:
        """What a Python stage gave, as the rows that the first step takes."""
        takes, first = self.program.takes, self.program.steps[0]
        if block is steps:
            block = steps.spans if type(steps.data) is Text else steps.data
        elif takes == SPAN:
            block = Spans.table_of(block, first.tags or ())
        rows = np.asarray(block)
        if rows.dtype != takes.base and not (rows.dtype.names or takes.names):
            rows = rows.astype(takes.base)
        shape = rows.shape[1:]
        fits = shape == takes.shape or (takes.shape == (0,) and len(shape) == 1)
        if not fits or not rows.ndim or rows.dtype != takes.base:
            raise TagstreamError(
                f"The stage {first.function.__name__!r} takes rows of the shape "
                f"{_describe(takes)}, not {_describe(np.dtype((rows.dtype, shape)))}."
            )
        return rows

    def _steps(
        self, scratch: memoryview, room: int, text: str, base: int, codes: bytes, flush: bool
    ) -> Steps:
        counts, at = scratch[:HEAD].cast("q"), HEAD + room * self.program.spans_offset
        row, ends = self.program.steps[0].gives, NO_ENDS
        size = row.itemsize * self.program.steps[0].yields
        spans = np.ndarray(counts[_STEPS], row, scratch, at).copy()
        if counts[_ENDED]:
            ends = np.ndarray(counts[_ENDED], np.int64, scratch, at + room * size).copy()
        held = Text(text, base, np.frombuffer(codes, np.uint32, -1, 4))
        return Steps(spans, held, self.settled, ends, flush)

    def _allocate(self, room: int) -> tuple[memoryview, int, Array]:
        """Scratch for so many rows, its address, and the last step's output in it."""
        program = self.program
        room += room // 4 + 16
        scratch = np.empty(HEAD + room * program.row_size, _BYTE)
        out = np.ndarray(room * program.yields, program.gives, scratch, HEAD)
        located = scratch.data, _locate()(scratch), out
        if len(scratch) <= _KEPT:
            self.room, self.scratch = room, located
        return located

    def _recover(self, made: int, scratch: memoryview, at: int) -> tuple[int, int]:
        while made < 0:
            index = scratch[:HEAD].cast("q")[_STAGE]
            step = self.program.steps[index]
            if made != FULL or not any(map(len, step.growing)):
                name = step.function.__name__
                raise TagstreamError(step.failure or f"The compiled step {name!r} failed.")
            self._grow(index)
            made, settled = driver.resume(self.program.address, self.at, at)
        return made, settled

    def arrays(self, index: int) -> list[Array]:
        """The present state of one of the program's steps, growing arrays last."""
        places = self.program.places[index]
        return [np.ndarray(like.shape, like.dtype, self.memory, at) for at, like in places]

    def _grow(self, index: int) -> None:
        steps, held = (
            list(self.program.steps),
            list(map(self.arrays, range(len(self.program.steps)))),
        )
        fixed = len(steps[index].state)
        # A ring laid twice end to end holds every item at its place in the longer ring.
        held[index][fixed:] = [np.concatenate([x, x], dtype=x.dtype) for x in held[index][fixed:]]
        steps[index] = replace(steps[index], growing=held[index][fixed:])
        grown = Program(steps).start()
        for number, arrays in enumerate(held):
            for target, array in zip(grown.arrays(number), arrays, strict=True):
                target[...] = array
        self.program, self.memory, self.at = grown.program, grown.memory, grown.at

    def copy(self) -> Run:
        return Run(self.program, self.memory.copy(), self.settled)

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.program, self.memory, self.settled)


def fresh(part: Part) -> Any:
    """A part's state with the usual options, for running it alone on many short inputs.

    Copying a compiled step is much quicker than laying it out again.
    """
    first = _first_state(part)
    return first.copy() if isinstance(first, CompiledStep) else part.start(Options())


@lru_cache(maxsize=8)
def _first_state(part: Part) -> State:
    return part.start(Options())


_entry = cache(entry)


@cache
def _locate() -> Any:
    return entry(driver.locate, np.empty(0, _BYTE))


def _contiguous(table: Any) -> Any:
    if isinstance(table, tuple):
        return type(table)(*map(_contiguous, table))
    return np.require(table, requirements=["C", "A"]) if isinstance(table, Array) else table


def _describe(row: np.dtype) -> str:
    return ", ".join(row.names) if row.names else f"{row.base}{list(row.shape) or ''}"
