"""A tagger's last stage: gathers the decoder's released steps into spans."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from tagstream.decode import RUN
from tagstream.jit import FULL, CompiledStep, codes_of, ends_of, hold, inner, queued, spans_of
from tagstream.pipeline.labels import SPAN, Label, Labels, Spans
from tagstream.pipeline.part import Part, State, Steps
from tagstream_plugins.tasks.tagging.scheme import Scheme

Array = np.ndarray
Moderate = Annotated[float, msgspec.Meta(ge=-100, le=100)]

MAX_SPAN, MAX_CHARACTERS = 64, 10_000  # steps, by default, and characters; a longer span is cut
# A stream's memory: the span still open, and how many steps' offsets wait for their runs.
START, END, TAG, LENGTH, DOUBT, FORCED, HELD, MEMORY = range(8)
_CERTAIN = 1 << 30  # doubt is kept as a whole number of these parts
_DOT, _A, _Z = b".az"
_INT = np.dtype(np.int64)


class SpanLabeller(Part):
    """A span's confidence is that of its least certain step, mapped by `calibration`: a slope and
    an offset on the log odds. With `unspaced`, white space always ends a span, and a web or
    e-mail address is a span alone."""

    name = "spans"
    stage = "labeller"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        scheme: Scheme
        unspaced: bool = False
        calibration: tuple[Moderate, Moderate] = (1.0, 0.0)
        max_steps: Annotated[int, msgspec.Meta(ge=1, le=MAX_CHARACTERS)] = MAX_SPAN

    @classmethod
    def of(cls, scheme: Scheme, unspaced: bool = False) -> Self:
        return cls(cls.Config(scheme, unspaced))

    def but(self, **changes: Any) -> Self:
        return type(self)(replace(self.config, **changes))

    def prepare(self) -> None:
        self.scheme = scheme = self.config.scheme
        self.takes, self.tags = len(scheme.states), scheme.tags
        self.require(self.tags, "it has no tags")
        numbers = {tag: number for number, tag in enumerate(self.tags)}
        self.roles = np.array([(numbers.get(t, -1), b, e) for t, b, e in scheme.states], _INT)
        self.unspaced, (self.slope, self.offset) = self.config.unspaced, self.config.calibration

    def start(self, options: Any) -> State:
        if getattr(options, "steps", False):
            return Marking(self, self.gathering(np.ones_like(self.roles), options))
        return self.gathering(self.roles, options)

    def gathering(self, roles: Array, options: Any) -> CompiledStep:
        """`roles` has each state's tag or -1, and whether it begins and ends a span."""
        waiting = getattr(options, "max_lag", 0) + 2 * MAX_SPAN
        return CompiledStep(
            gather,
            takes=RUN,
            gives=SPAN,
            tables=(
                roles,
                self.unspaced,
                float(self.slope),
                float(self.offset),
                self.config.max_steps,
            ),
            state=[np.zeros(MEMORY, _INT)],
            growing=[np.zeros((waiting, 2), _INT)],
            holds=1,
            tags=self.tags,
            failure="The decoder released a state or step that does not exist.",
        )

    def mark(self, state: int) -> str:
        """A state as `steps=True` shows it."""
        tag, _, ends = self.scheme.states[state]
        if not self.scheme.whole:
            return "0" if tag is None else "1"
        return str(int(ends)) if len(self.tags) == 1 else tag


class Marking(State):
    """One label a step. `extra["inside"]` is the probability that the step is in some span."""

    def __init__(self, labeller: SpanLabeller, each_alone: CompiledStep) -> None:
        self.labeller, self.each_alone = labeller, each_alone

    def push(self, runs: Array, steps: Steps) -> Labels:
        part, labels = self.labeller, []
        table = Spans.table_of(self.each_alone.push(runs, steps), ())
        self.settled = self.each_alone.settled
        whole, splits = part.scheme.whole, part.scheme.whole and len(part.tags) == 1
        for span, run in zip(table.tolist(), runs.tolist(), strict=True):
            start, end, (*_, state, confidence, background, forced) = span[0], span[1], run
            text, inside = steps.data.between(start, end), 1.0 if whole else 1.0 - background
            while splits and len(text) > 1 and text.isascii():  # a Latin run is one step
                labels.append(Label(text[0], "0", start, start + 1, extra={"inside": inside}))
                text, start = text[1:], start + 1
            labels.append(
                Label(text, part.mark(state), start, end, confidence, forced, {"inside": inside})
            )
        return Labels(labels)


@inner(forceinline=True)
def _is_address(step: Array) -> bool:
    """Whether a dot comes before two small letters, as in a domain name."""
    found = False
    for i in range(1, len(step) - 2):
        found |= step[i] == _DOT and _A <= step[i + 1] <= _Z and _A <= step[i + 2] <= _Z
    return found


@inner(forceinline=True)
def _lengthen(memory: Array, run: Any, tag: int, start: int, end: int) -> None:
    """Add a run to the open span, or open one with it."""
    if not memory[LENGTH]:
        memory[START], memory[TAG], memory[DOUBT], memory[FORCED] = start, tag, 0, 0
    memory[END] = end
    memory[LENGTH] += run.last - run.first + 1
    memory[DOUBT] = max(memory[DOUBT], int((1.0 - run.confidence) * _CERTAIN))
    memory[FORCED] |= run.forced


@inner(forceinline=True)
def _close(memory: Array, slope: float, offset: float, table: Array, made: int) -> int:
    """Add the open span, if there is one, to the `made` in `table`; return how many there are."""
    if not memory[LENGTH]:
        return made
    label, doubt = table[made], min(max(memory[DOUBT] / _CERTAIN, 1e-4), 1 - 1e-4)
    label.start, label.end, label.tag = memory[START], memory[END], memory[TAG]
    label.confidence = 1 / (1 + np.exp(slope * np.log(doubt / (1 - doubt)) - offset))
    label.forced = memory[FORCED] > 0
    memory[LENGTH] = 0
    return made + 1


@inner
def gather(
    block: Any, runs: Array, table: Array, roles: Array, unspaced: bool, slope: float,
    offset: float, max_steps: int, memory: Array, held: Array,
) -> int:  # fmt: skip
    spans, ends, waiting = spans_of(block), ends_of(block), memory[HELD]
    if waiting + len(spans) - len(runs) > len(held):
        return FULL
    made: Any = np.int64(0)  # a literal would compile each helper a second time
    taken, ended, left, right = made, 0, made, made + 1
    for run in runs:
        state, count = run.state, run.last - run.first + 1
        if not (0 <= state < len(roles) and 0 < count <= waiting + len(spans) - taken):
            raise IndexError
        tag, begins, closes = roles[state, 0], roles[state, 1] > 0, roles[state, 2] > 0
        start = queued(held, waiting, spans, taken, left)
        end = queued(held, waiting, spans, taken + count - 1, right)
        taken += count
        if unspaced and end - start > 3 and not (begins and closes):
            alone = _is_address(codes_of(block)[start - block.base : end - block.base])
            begins, closes = begins or alone, closes or alone
        while ended < len(ends) and ends[ended] <= run.first:
            ended, begins = ended + 1, True
        begins |= end - memory[START] > MAX_CHARACTERS  # a step can be long
        if begins or tag != memory[TAG] or (unspaced and start > memory[END]):
            made = _close(memory, slope, offset, table, made)
        if tag >= 0:
            _lengthen(memory, run, tag, start, end)
        if closes or memory[LENGTH] >= max_steps or end - memory[START] >= MAX_CHARACTERS:
            made = _close(memory, slope, offset, table, made)
    if ended < len(ends):
        made = _close(memory, slope, offset, table, made)

    memory[HELD] = hold(held, waiting, spans, taken)
    if memory[LENGTH] or memory[HELD]:
        block.settled = memory[START] if memory[LENGTH] else held[0, 0]
    return made
