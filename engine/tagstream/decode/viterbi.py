"""Online Viterbi over a dense table of transitions."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from tagstream.decode import dense
from tagstream.decode.paths import RUN
from tagstream.jit import CompiledStep
from tagstream.pipeline.part import Part


class Viterbi(Part):
    """A decoder, from log scores: start[j], transitions[i, j] and end[i]. -inf forbids.

    Without a `beam` the search is exact. With one, paths that far behind the best are dropped,
    so the rest agree sooner. A step's confidence is its state's posterior probability, given
    the input up to the step that releases it.
    """

    name = "viterbi"
    stage = "decoder"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        beam: Annotated[float, msgspec.Meta(ge=0.001)] | None = None

    @classmethod
    def of(
        cls, transitions: Any, start: Any = None, end: Any = None, beam: float | None = None
    ) -> Self:
        free = np.zeros(len(transitions))
        arrays = {
            "transitions": transitions,
            "start": free if start is None else start,
            "end": free if end is None else end,
        }
        return cls({"beam": beam}, {k: np.array(v, np.float64) for k, v in arrays.items()})

    def prepare(self) -> None:
        start = self.array("start", np.float64, None)
        self.takes = self.gives = self.states = states = len(start)
        moves = self.array("transitions", np.float64, states, states)
        logs = np.vstack([moves, start, self.array("end", np.float64, states)])
        self.require((logs < 100).all(), "its scores must be numbers under 100, or -inf")
        # A path must always be able to go on, and in time to end.
        allowed, can_end = moves > -np.inf, logs[-1] > -np.inf
        self.require(allowed.any(axis=1).all(), "each state needs a transition out of it")
        while (wider := can_end | (allowed @ can_end)).sum() > can_end.sum():
            can_end = wider
        self.require((can_end & (start > -np.inf)).any(), "no path leads from a start to an end")
        logs[:-1, ~can_end] = -np.inf
        self.table = np.stack([logs, np.exp(logs)])
        self.beam = self.config.beam or math.inf
        self.slots = 1 << (states - 1).bit_length()

    def start(self, options: Any) -> CompiledStep:
        ring, states = 1 << (options.max_lag + 1).bit_length(), self.states
        ints = np.zeros(dense.COUNTERS + states + ring * self.slots, np.int64)
        return CompiledStep(
            dense.viterbi,
            takes=(np.float32, (states,)),
            gives=RUN,
            tables=(self.table, float(self.beam), options.max_lag),
            state=(ints, np.zeros((dense.RINGS + 2 * ring, states))),
            holds=options.max_lag + 1,
        )
