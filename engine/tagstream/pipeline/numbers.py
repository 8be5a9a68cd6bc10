"""Steps of numbers, for any tokenizer whose offsets count its steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tagstream.pipeline.part import NO_ENDS, State, Steps

_AHEAD = 256  # spans that are made at a time: slicing is ten times quicker than making
_STEP = np.array([0, 1])


class NumberSteps(Steps, gc=False):
    """`data` is for the next stage. The `values` fed and their `times` are for the labeller."""

    values: Any = None
    times: Sequence[Any] | None = None


class Numbering(State):
    """A tokenizer's state that numbers its steps."""

    def __init__(self) -> None:
        self.spans = np.empty((0, 2), np.int64)

    def steps(self, data: Any, values: Any, times: Any, flush: bool) -> NumberSteps:
        first, count, spans = self.settled, len(data), self.spans
        if count > len(spans):
            spans = np.arange(first, first + count + _AHEAD)[:, None] + _STEP
        self.spans = spans[count:] if count <= _AHEAD else spans[count:].copy()
        end = self.settled = first + count
        ends = np.array([end]) if flush else NO_ENDS
        return NumberSteps(spans[:count], data, end, ends, flush, values, times)
