"""From a grammar to the junctions of a word graph.

The search needs only the words, so sentences that begin or end alike share their junctions,
whatever they mean. Each list is laid out once. Beside them all runs "<unk>", for other speech.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tagstream.decode.grammar import BIGRAM, Junction
from tagstream.errors import TagstreamError
from tagstream.ngram import MARKERS, UNKNOWN
from tagstream_plugins.tasks.speech.commands.grammar import WILDCARD, Grammar

_OTHER = 2  # the junction of other speech; FIRST, before it, is where an utterance begins
_RESERVED = 3


@dataclass(frozen=True)
class Costs:
    """Log scores of the ways between commands and other speech; -inf closes one."""

    unknown: float  # each unit of other speech
    opening: float  # other speech at the start of an utterance
    leaving: float  # from a command to other speech
    entering: float  # from other speech to a command
    onward: float  # from one command straight to the next
    wildcard: float = -10.0  # into dictation
    polite: float = -7.0  # words that mean nothing, such as "please"
    rival: float = -2.0  # a word that no sentence has there
    choice: float = 1.0  # the weight of a word's log probability among those that may come


@dataclass(frozen=True)
class Pauses:
    """The silent steps that end an utterance. People hesitate, so it depends on what was said."""

    complete: int  # after a command that cannot go on
    open: int  # after one that can
    incomplete: int
    other: int  # after other speech


class _Fork(NamedTuple):
    words: tuple[tuple[str, int], ...]
    lists: tuple[tuple[int, int], ...]  # the junction at which a list begins, and the one after it
    can_end: bool
    in_list: bool


class Layout:
    """The smallest deterministic automaton, in which a whole list counts as one symbol."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.forks: dict[_Fork, int] = {}
        self._met: dict[frozenset[int], int | None] = {}
        self._polite: set[int] = set()
        start = self._junction([grammar.start], False)
        if start is None or not any(list(self.forks)[start - _RESERVED][:2]):
            raise TagstreamError("The grammar has no sentence that can be said.")
        self.start = start
        self.words = sorted({word for fork in self.forks for word, _ in fork.words})
        self.dictates = any(first == BIGRAM for fork in self.forks for first, _ in fork.lists)

    def _junction(self, nodes: Iterable[int], in_list: bool) -> int | None:
        """None if no sentence ends from there, as when a list is empty."""
        key = frozenset(nodes)
        if key not in self._met:
            fork = self._fork(key, in_list)
            alive = fork.words or fork.lists or fork.can_end
            number = self.forks.setdefault(fork, _RESERVED + len(self.forks)) if alive else None
            self._met[key] = number
        return self._met[key]

    def _fork(self, nodes: frozenset[int], in_list: bool) -> _Fork:
        words: dict[str, list[int]] = defaultdict(list)
        lists: dict[int, list[int]] = defaultdict(list)
        can_end = False
        self.grammar.spend(len(nodes))
        for onward in map(self.grammar.onward, nodes):
            can_end |= bool(onward.meanings)
            for word, after in onward.words.items():
                words[word] += after
            for slot, then in onward.slots:
                first = BIGRAM if slot.start == WILDCARD else self._junction([slot.start], True)
                if first is not None:
                    lists[first].append(then)
                    self._polite.update([first] * (slot.name is None))
        by_word = ((word, self._junction(words[word], in_list)) for word in sorted(words))
        by_list = ((first, self._junction(lists[first], in_list)) for first in sorted(lists))
        return _Fork(
            tuple((word, to) for word, to in by_word if to is not None),
            tuple((first, to) for first, to in by_list if to is not None),
            can_end,
            in_list,
        )

    def junctions(
        self,
        costs: Costs,
        pauses: Pauses,
        rivals_of: Callable[[str], list[str]],
        negations: Sequence[str],
    ) -> list[Junction]:
        """A word's rivals may stand in its place, and `negations` before any command."""

        def lists_of(fork: _Fork, score: float) -> list[tuple[int, int, float]]:
            extra = dict.fromkeys(self._polite, costs.polite) | {BIGRAM: costs.wildcard}
            return [(at, to, score + extra.get(at, 0.0)) for at, to in fork.lists]

        def choice(fork: _Fork) -> float:
            return -costs.choice * math.log(max(len(fork.words) + len(fork.lists), 1))

        def to_commands(score: float) -> list[tuple[int, int, float]]:
            links = [(self.start, 0, score), *lists_of(first, score + choice(first))]
            return links if score > -math.inf else []

        first = list(self.forks)[self.start - _RESERVED]
        openers = {word for word, _ in first.words}
        denials = [(word, self.start, costs.rival) for word in negations if word not in openers]
        opening = [*to_commands(0), (_OTHER, 0, costs.opening)]
        if self.dictates:  # a wildcard fits any speech, so it must beat dictation of the whole
            opening.append((BIGRAM, _OTHER, 0.0))
        unknown = [(MARKERS[UNKNOWN], _OTHER, costs.unknown)]
        junctions = [
            Junction(exit=0.0, pause=pauses.open),
            Junction(denials, opening, 0.0, pauses.complete),
            Junction(unknown, to_commands(costs.entering), 0.0, pauses.other),
        ]
        for fork in self.forks:
            score = choice(fork)
            rivals = {r: (to, score + costs.rival) for w, to in fork.words for r in rivals_of(w)}
            arcs = rivals | {word: (to, score) for word, to in fork.words}
            links = [] if fork.in_list else [*lists_of(fork, score), (_OTHER, 0, costs.leaving)]
            ending, pause = -math.inf, pauses.incomplete
            if fork.can_end:
                goes_on = fork.words or any(at not in self._polite for at, _ in fork.lists)
                ending, pause = 0.0, pauses.open if goes_on else pauses.complete
                links += [] if fork.in_list else to_commands(costs.onward)
            junctions.append(Junction([(w, *arc) for w, arc in arcs.items()], links, ending, pause))
        return junctions
