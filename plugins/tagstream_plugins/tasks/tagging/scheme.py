"""A tag scheme: the states a step can be in, and which may follow which.

Names, parts of speech and segmentation differ only here. A step is outside every span, or it has
a span's tag and may begin that span, end it, or both.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagstream.decode import Viterbi
from tagstream.training import IGNORED


class Role(NamedTuple):
    tag: str | None
    begins: bool
    ends: bool


OUTSIDE = Role(None, True, True)


def roles(
    steps: np.ndarray, spans: Iterable[tuple[int, int, str]], whole: bool
) -> list[Role | None]:
    """Each step's role under the gold spans, or None where the two do not line up.

    With `whole`, every step should be in a span, as with words.
    """
    found: list[Role | None] = [None if whole else OUTSIDE] * len(steps)
    starts = {start: index for index, start in enumerate(steps[:, 0].tolist())}
    ends = {end: index for index, end in enumerate(steps[:, 1].tolist())}
    for start, end, tag in spans:
        if start in starts and end in ends:
            first, last = starts[start], ends[end]
            for index in range(first, last + 1):
                found[index] = Role(tag, index == first, index == last)
        else:
            for index in np.flatnonzero((steps[:, 0] < end) & (steps[:, 1] > start)).tolist():
                found[index] = None
    return found


@dataclass(frozen=True)
class Scheme:
    """`states[0]` is OUTSIDE if any state is. A `binary` scheme has just the marks 0 and 1."""

    states: tuple[Role, ...]
    binary: bool = False

    @classmethod
    def of(cls, tags: Iterable[str], whole: bool, joinable: Iterable[str]) -> "Scheme":
        """The states for these tags. Only `joinable` tags can cover more than one step."""
        states = [] if whole else [OUTSIDE]
        states += [Role(tag, True, True) for tag in sorted(set(tags))]
        for tag in sorted(set(joinable)):
            states += [Role(tag, True, False), Role(tag, False, False), Role(tag, False, True)]
        return cls(tuple(states))

    @classmethod
    def of_marks(cls, tag: str, whole: bool) -> "Scheme":
        """Words: 0 goes on and 1 ends. Otherwise 0 is outside and 1 inside."""
        inside = Role(tag, False, False)
        return cls((inside, Role(tag, False, True)) if whole else (OUTSIDE, inside), binary=True)

    def with_tags_of(self, other: "Scheme", kept: Container[str]) -> "Scheme":
        """These states, and those that `other` has for the `kept` tags."""
        if other.binary and self.tags == other.tags and other.tags[0] in kept:
            return other
        states = [*self.states, *(state for state in other.states if state.tag in kept)]
        tagged = [(state.tag, state.ends) for state in states if state.tag is not None]
        joinable = [tag for tag, ends in tagged if not ends]
        return self.of([tag for tag, _ in tagged], self.whole, joinable)

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(state.tag for state in self.states if state.tag is not None))

    @property
    def whole(self) -> bool:
        return self.states[0].tag is not None

    def encode(self, found: Sequence[Role | None]) -> np.ndarray:
        """The state of each role; IGNORED for a step that a gold span cuts through."""
        if self.binary:
            marks = [role and (role.ends if self.whole else role != OUTSIDE) for role in found]
            return np.array([IGNORED if mark is None else mark for mark in marks], np.int64)
        numbers: dict[Role | None, int] = {state: i for i, state in enumerate(self.states)}
        return np.array([numbers.get(role, IGNORED) for role in found], np.int64)

    def allowed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Log scores, 0 or -inf: of each transition, of starting in a state, and of ending."""
        tags, begins, ends = (np.array(column) for column in zip(*self.states, strict=True))
        if self.binary:
            legal = (np.ones((2, 2), bool), np.ones(2, bool), ends | (not self.whole))
        else:
            goes_on = ~ends[:, None] & ~begins & (tags[:, None] == tags)
            legal = ((ends[:, None] & begins) | goes_on, begins, ends)
        moves, start, end = (np.where(mask, 0.0, -np.inf) for mask in legal)
        return moves, start, end

    def decoder(self, beam: float | None = None) -> Viterbi:
        return Viterbi.of(*self.allowed(), beam=beam)
