"""The scorer of an HMM tagger: counted emissions, kept sparse."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from tagstream.jit import CompiledStep, inner
from tagstream.pipeline.part import Part

Array = np.ndarray
MAX_ROWS = 1 << 26
NEVER = 1e-20  # stands for a count of 0, so that an unsmoothed model still finds a path


class Emissions(Part):
    """A state emits each of a step's ids (word, suffix, shape...) from a table of its own.

    `counts` lists (column, id, state, times), in order. Each id, seen or not, is taken to have come
    `extra[column, state]` more times. A step's score is the sum of its ids' log probabilities,
    each times its column's weight: `weights[0]` if the first id, the word, was seen in training,
    and `weights[1]` if it was not.
    """

    name = "counted-emissions"
    stage = "scorer"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        ids: Annotated[int, msgspec.Meta(ge=1)]

    def prepare(self) -> None:
        self.extra = self.array("extra", np.float64, None, None)
        self.columns, self.gives = columns, states = self.extra.shape
        self.takes = ids = self.config.ids
        self.require(0 < columns * ids <= MAX_ROWS and states, "its tables have a wrong size")
        self.weights = self.array("weights", np.float32, 2, columns)
        moderate = (np.abs(self.weights) < 100).all() and (self.extra < 1e9).all()
        self.require(moderate and (self.extra >= 0).all(), "its weights are out of range")
        counts = self.array("counts", np.int32, None, 4)
        inside = (counts >= [0, 0, 0, 1]).all() and (counts[:, :3] < [columns, ids, states]).all()
        self.require(inside, "it counts an id or a state that does not exist")
        column, value, self.states, self.times = counts.T.copy()
        row = column * ids + value
        self.require((np.diff(row) >= 0).all(), "its counts are out of order")
        self.starts = np.searchsorted(row, np.arange(columns * ids + 1)).astype(np.int32)

        different = (np.diff(self.starts).reshape(columns, ids) > 0).sum(axis=1, keepdims=True)
        self.totals = self.extra * (different + 1)  # all unseen ids count as one more
        np.add.at(self.totals, (column, self.states), self.times)
        self.totals[self.totals == 0] = 1
        floor = self.extra.clip(NEVER)
        self.unseen = (self.weights @ np.log(floor / self.totals)).astype(np.float32)
        self.gains = np.log1p(self.times / floor[column, self.states]).astype(np.float32)

    def probabilities(self, value: int, column: int = 0) -> Array:
        """P(id | state) for each state. The id -1 stands for all that were never seen."""
        times, row = self.extra[column].copy(), column * self.config.ids + value
        if value >= 0:
            listed = slice(self.starts[row], self.starts[row + 1])
            times[self.states[listed]] += self.times[listed]
        return times / self.totals[column]

    def start(self, options: Any = None) -> CompiledStep:
        tables = self.starts, self.states, self.gains, self.weights, self.unseen
        return CompiledStep(emit, (np.int32, (self.columns,)), (np.float32, (self.gives,)), tables)


@inner
def emit(
    block: Any, ids: Array, out: Array,
    starts: Array, states: Array, gains: Array, weights: Array, unseen: Array,
) -> int:  # fmt: skip
    """Score each step as if none of its ids had been seen, then add what each count gains."""
    size = (len(starts) - 1) // ids.shape[1]
    for step in range(len(ids)):
        word, scores = ids[step, 0], out[step]
        new = 0 if 0 <= word < size and starts[word] < starts[word + 1] else 1
        for state in range(len(scores)):
            scores[state] = unseen[new, state]
        for column in range(ids.shape[1]):
            if 0 <= ids[step, column] < size:
                row, weight = column * size + ids[step, column], weights[new, column]
                for at in range(starts[row], starts[row + 1]):
                    scores[states[at]] += weight * gains[at]
    return len(ids)
