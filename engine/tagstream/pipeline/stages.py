"""Passes each block from stage to stage, whether they are compiled or in Python."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tagstream.errors import Refused, TagstreamError
from tagstream.pipeline.compiled import CompiledStep, Program, Run
from tagstream.pipeline.labels import Labels, Spans
from tagstream.pipeline.part import Part, State, Steps, Text, count_filters

_LABELS = (Labels, Spans)


class Layout:
    """How a pipeline's streams start: consecutive compiled steps as one program."""

    def __init__(self, parts: Sequence[Part], options: Any) -> None:
        groups: list[Any] = []
        #: How many of the states, at the end, are filters.
        self.filters = 0
        for index, part in enumerate(parts):
            state, last = part.start(options), groups[-1] if groups else None
            if not isinstance(state, CompiledStep):
                groups.append(partial(part.start, options))
            elif isinstance(last, list) and state.follows(last[-1]):
                last.append(state)
                continue
            else:
                groups.append([state])
            self.filters += index >= len(parts) - count_filters(parts)
        stages: list[Any] = [
            Program(group) if isinstance(group, list) else group for group in groups
        ]
        self.programs = [stage for stage in stages if isinstance(stage, Program)]
        self.starters: list[Callable[[], State]] = [getattr(s, "start", s) for s in stages]
        #: The program, if one is the whole pipeline.
        self.whole = stages[0] if stages == self.programs[:1] and stages[0].tags else None

    def start(self) -> Any:
        """A stream's stages, as one state."""
        if self.whole:
            return self.whole.start()
        return Stages([start() for start in self.starters], self.filters)


class Stages(State):
    """A pipeline's states as one: chunks in, labels out. The last `filters` take labels."""

    def __init__(self, states: Sequence[State], filters: int = 0) -> None:
        self.first, *self.middle = states[: len(states) - filters]
        self.filters = states[len(states) - filters :]
        self.settled = states[-1].settled

    def push(self, chunk: Any, flush: bool) -> Labels:
        try:
            steps = self.first.push(chunk, flush)
        except TagstreamError as error:
            raise Refused(error) from None
        steps.flush = flush
        return self._pass_on(steps, steps)

    def read(self, text: str, base: int, flush: bool) -> Labels:
        """`text` begins at offset `base`, and holds all from the character before `settled`."""
        first = self.first
        if type(first) is Run:
            return self._pass_on(first.read(text, base, flush, True), first.steps)
        return self.push(Text.of(text, base), flush)

    def _pass_on(self, block: Any, steps: Steps) -> Labels:
        stage = self.first
        for stage in self.middle:
            block = stage.push(block, steps)
            if type(stage) is Run:
                steps.settled = stage.settled
        settled = stage.settled
        for stage in self.filters:
            stage.settled = steps.settled = settled  # unless it holds something back
            block = stage.push(block if type(block) in _LABELS else Labels(block), steps)
            settled = stage.settled
        self.settled = settled
        return block if type(block) in _LABELS else Labels(block)

    def copy(self) -> "Stages":
        states = self.first, *self.middle, *self.filters
        return Stages([state.copy() for state in states], len(self.filters))
