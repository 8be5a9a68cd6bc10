"""What may be said, as an automaton without loops. Sentences are never listed one by one.

It is built from its ends towards its start, and equal nodes are made only once.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from tagstream.errors import TagstreamError

MAX_WORK = 3_000_000  # nodes made or visited; Home Assistant's English takes 4% of it
WILDCARD = -1


class Slot(NamedTuple):
    """Any value of the list that begins at the node `start`, or any words if that is WILDCARD."""

    name: str | None
    start: int


class Command(NamedTuple):
    """What a sentence means. A phrase keeps its `text` as written; an intent has `slots`."""

    tag: str
    text: str | None = None
    slots: dict[str, Any] | None = None


class Value(NamedTuple):
    """What a list's entry means. Without an `out`, it is the words heard."""

    out: Any = None
    written: str | None = None


class Onward(NamedTuple):
    """What may come next at a node between words: each leads to nodes, or ends here."""

    words: dict[str, list[int]]
    slots: list[tuple[Slot, int]]
    meanings: list[Any]


class _Word(NamedTuple):
    said: str


# An edge is labelled with written text, which may be part of a word; or with a word as it is said,
# a slot, or the number of a meaning.
_Edge = tuple[str | _Word | Slot | int, int]


class Grammar:
    """`split` turns a written word into those that are said for it."""

    def __init__(self, split: Callable[[str], list[str]]) -> None:
        self.start = 0
        self._split, self._work = split, 0
        self._edges: list[tuple[_Edge, ...]] = []
        self._nodes: dict[tuple[_Edge, ...], int] = {}
        self._meanings: list[Any] = []
        self._said: dict[str, list[str]] = {"": []}
        self.known: dict[int, Onward] = {}

    def spend(self, work: int = 1) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise TagstreamError("The grammar is too large. Shorten its permutations or its lists.")

    def _node(self, *edges: _Edge) -> int:
        self.spend()
        node = self._nodes.setdefault(edges, len(self._edges))
        if node == len(self._edges):
            self._edges.append(edges)
        return node

    def ending(self, meaning: Command | Value) -> int:
        self._meanings.append(meaning)
        return self._node((len(self._meanings) - 1, 0))

    def text(self, written: str, then: int) -> int:
        for piece in reversed(re.findall(r"\S+|\s", written)):
            then = self._node((piece if piece.strip() else " ", then))
        return then

    def words(self, said: Sequence[str], then: int) -> int:
        for word in reversed(said):
            then = self._node((_Word(word), then))
        return then

    def slot(self, slot: Slot, then: int) -> int:
        return self._node((slot, then))

    def any_of(self, nodes: Iterable[int]) -> int:
        return self._node(*(("", node) for node in nodes))

    def onward(self, node: int) -> Onward:
        if node not in self.known:
            self.known[node] = self._walk(node)
        return self.known[node]

    def _walk(self, start: int) -> Onward:
        """Gather text up to the next space, as in "light[s]" or "[un]lock"."""
        words: dict[str, list[int]] = defaultdict(list)
        slots, meanings, going, seen = [], [], [(start, "")], set()
        for node, written in going:
            self.spend()
            for label, then in self._edges[node]:
                if isinstance(label, str) and label != " ":
                    further = (then, written + label)
                elif said := self._say(written):
                    then = then if label == " " else self._node((label, then))
                    words[said[0]].append(self.words(said[1:], then))
                    continue
                elif isinstance(label, str):
                    further = (then, "")
                else:
                    if isinstance(label, _Word):
                        words[label.said].append(then)
                    elif isinstance(label, Slot):
                        slots.append((label, then))
                    else:
                        meanings.append(self._meanings[label])
                    continue
                if further not in seen:
                    seen.add(further)
                    going.append(further)
        return Onward(dict(words), slots, meanings)

    def _say(self, written: str) -> list[str]:
        if written not in self._said:
            self._said[written] = self._split(written)
        return self._said[written]
