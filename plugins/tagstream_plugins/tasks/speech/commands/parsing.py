"""From the words heard to commands and their slots."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tagstream_plugins.tasks.speech.commands.grammar import WILDCARD, Onward, Slot, Value


class Filled(NamedTuple):
    slot: Slot
    value: Value
    start: int
    end: int


class Reading(NamedTuple):
    meaning: Any
    filled: tuple[Filled, ...] = ()

    def cost(self) -> tuple[int, int, int]:
        """The least dictation wins, then the longest value, then the fewest slots."""
        named = [one for one in self.filled if one.slot.name]
        dictated = sum(one.end - one.start for one in named if one.slot.start == WILDCARD)
        return dictated, -max((one.end - one.start for one in named), default=0), len(named)


class Parser:
    """For one row of words. `nodes` says what may follow at each node of the grammar."""

    def __init__(self, nodes: dict[int, Onward], start: int, words: Sequence[str]) -> None:
        self.nodes, self.start, self.words = nodes, start, words
        self.may_go_on = False  # whether some sentence that was tried wants more words
        self._found: dict[tuple[int, int], dict[int, Reading]] = {}

    def commands(self) -> list[tuple[int, int, Reading]]:
        """The start, end and reading of each: the fewest that cover the most words."""
        size = len(self.words)
        best: dict[int, tuple[int, list[tuple[int, int, Reading]]]] = {size: (0, [])}
        for at in reversed(range(size)):
            ways = [
                (best[end][0], [(at, end, reading), *best[end][1]])
                for end, reading in self.readings(self.start, at).items()
                if end > at
            ]
            ways.append((best[at + 1][0] + 1, best[at + 1][1]))
            best[at] = min(ways, key=lambda way: (way[0], len(way[1])))
        return best[0][1]

    def readings(self, node: int, at: int) -> dict[int, Reading]:
        """The best reading from this node and word, for each word before which one can end."""
        if (node, at) not in self._found:
            best: dict[int, Reading] = {}
            for end, reading in self._every_reading(self.nodes[node], at):
                if end not in best or reading.cost() < best[end].cost():
                    best[end] = reading
            self._found[node, at] = best
        return self._found[node, at]

    def _every_reading(self, onward: Onward, at: int) -> Iterator[tuple[int, Reading]]:
        yield from ((at, Reading(meaning)) for meaning in onward.meanings)
        if at == len(self.words):
            self.may_go_on |= bool(onward.words or onward.slots)
            return
        for then in onward.words.get(self.words[at], ()):
            yield from self.readings(then, at + 1).items()
        for slot, then in onward.slots:
            for after, value in self._values(slot, at):
                for end, rest in self.readings(then, after).items():
                    yield end, Reading(rest.meaning, (Filled(slot, value, at, after), *rest.filled))

    def _values(self, slot: Slot, at: int) -> list[tuple[int, Value]]:
        if slot.start != WILDCARD:
            found = self.readings(slot.start, at)
            return [(end, reading.meaning) for end, reading in found.items() if end > at]
        self.may_go_on = True
        return [(end, Value()) for end in range(at + 1, len(self.words) + 1)]
