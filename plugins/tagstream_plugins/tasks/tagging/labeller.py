"""A tagger's last stage: gathers the decoder's released steps into spans."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from tagstream.decode import RUN
from tagstream.errors import TagstreamError
from tagstream.jit import inner, kernel
from tagstream.pipeline.labels import NO_LABELS, SPAN, Label, Labels, Spans
from tagstream.pipeline.part import Part, State, Steps, Text
from tagstream_plugins.tasks.tagging.scheme import Scheme

Array = np.ndarray
Moderate = Annotated[float, msgspec.Meta(ge=-100, le=100)]

MAX_SPAN = 64  # steps; a longer span is cut
# A stream's memory: the span still open, then the offsets of the steps not yet decoded.
START, END, TAG, LENGTH, DOUBT, FORCED, SETTLED, HELD, WAITING = range(9)
_CERTAIN = 1 << 30  # doubt is kept as a whole number of these parts
_INT = np.dtype(np.int64)


class SpanLabeller(Part):
    """A span's confidence is that of its least certain step, mapped by `calibration`: a slope and
    an offset on the log odds. With `unspaced`, white space always ends a span."""

    name = "spans"
    stage = "labeller"
    forgets = True
    #: If not negative, the best path no longer decides which steps are in spans: those this likely
    #: to be, and forced ones, are. One that the best path left out takes the last of `roles`.
    suspicion = -1.0

    @dataclass(frozen=True)
    class Config:
        scheme: Scheme
        unspaced: bool = False
        calibration: tuple[Moderate, Moderate] = (1.0, 0.0)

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

    def start(self, options: Any) -> "Gathering":
        return Marking(self) if getattr(options, "steps", False) else Gathering(self)

    def mark(self, state: int) -> str:
        """A state as `steps=True` shows it."""
        tag, _, ends = self.scheme.states[state]
        if not self.scheme.whole:
            return "0" if tag is None else "1"
        return str(int(ends)) if len(self.tags) == 1 else tag


class Gathering(State):
    def __init__(self, labeller: SpanLabeller) -> None:
        self.labeller = labeller
        self.memory = np.zeros(WAITING + 2 * 24, _INT)

    def push(self, runs: Array, steps: Steps) -> Labels:
        table = self.gather(runs, steps, self.labeller.roles)
        if not len(table):
            return NO_LABELS
        return Spans(table, self.labeller.tags, steps.data.string, steps.data.base)

    def gather(self, runs: Array, steps: Steps, roles: Array) -> Array:
        part, memory, spans = self.labeller, self.memory, steps.spans
        of_text = type(steps.data) is Text and spans.shape[1:] == (2,)
        if getattr(runs, "dtype", None) != RUN or not of_text:
            raise TagstreamError(
                "The span labeller needs a text tokenizer and a decoder before it."
            )
        room = WAITING + 2 * (memory.item(HELD) + len(spans) - len(runs))
        if room > len(memory):
            self.memory = memory = np.resize(memory, 2 * room)
        table = np.empty(len(runs) + 1, SPAN)
        made = gather(
            runs, spans, steps.ends, steps.settled,
            roles, part.unspaced, part.slope, part.offset, part.suspicion, memory, table,
        )  # fmt: skip
        self.settled = memory.item(SETTLED)
        return table[:made]


class Marking(Gathering):
    """One label a step. `extra["inside"]` is the probability that the step is in some span."""

    def push(self, runs: Array, steps: Steps) -> Labels:
        part, labels = self.labeller, []
        each_alone = np.ones_like(part.roles)
        table = self.gather(runs, steps, each_alone)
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
def _offset(memory: Array, spans: Array, step: int, side: int) -> int:
    """The start (side 0) or end (1) of a step not yet decoded: those held, then `spans`."""
    held = memory[HELD]
    return memory[WAITING + 2 * step + side] if step < held else spans[step - held, side]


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


@kernel(_nrt=False)
def gather(
    runs: Array,
    spans: Array,
    ends: Array,
    settled: int,
    roles: Array,
    unspaced: bool,
    slope: float,
    offset: float,
    suspicion: float,
    memory: Array,
    table: Array,
) -> int:
    """Fill `table`, which needs room for one more than `runs`, and return how much of it."""
    made: Any = np.int64(0)  # a literal would compile each helper a second time
    taken, ended, total = made, 0, memory[HELD] + len(spans)
    for run in runs:
        state, count = run.state, run.last - run.first + 1
        if not (0 <= state < len(roles) and 0 < count <= total - taken):
            raise ValueError("The decoder released a state or step that does not exist.")
        if suspicion >= 0:
            suspect = run.forced or run.background <= 1.0 - suspicion
            state = (state or len(roles) - 1) if suspect else 0
        tag, begins, closes = roles[state, 0], roles[state, 1] > 0, roles[state, 2] > 0
        start, end = _offset(memory, spans, taken, 0), _offset(memory, spans, taken + count - 1, 1)
        taken += count
        while ended < len(ends) and ends[ended] <= run.first:
            ended, begins = ended + 1, True
        if begins or tag != memory[TAG] or (unspaced and start > memory[END]):
            made = _close(memory, slope, offset, table, made)
        if tag >= 0:
            _lengthen(memory, run, tag, start, end)
        if closes or memory[LENGTH] >= MAX_SPAN:
            made = _close(memory, slope, offset, table, made)
    if ended < len(ends):
        made = _close(memory, slope, offset, table, made)

    for step in range(taken, total):
        for side in range(2):
            memory[WAITING + 2 * (step - taken) + side] = _offset(memory, spans, step, side)
    memory[HELD] = total - taken
    waiting = memory[WAITING] if total > taken else settled
    memory[SETTLED] = memory[START] if memory[LENGTH] else waiting
    return made
