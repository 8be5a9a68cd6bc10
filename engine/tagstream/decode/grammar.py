"""A word graph in which a grammar, not a bigram, says which word may follow which."""

import math
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tagstream.decode.graph import WordGraph, WordSearch
from tagstream.decode.records import ARC, JUNCTION, LINK
from tagstream.decode.releasing import EVEN_STRAIN
from tagstream.decode.tree import prefix_trees
from tagstream.ngram import UNKNOWN

BIGRAM, FIRST = 0, 1  # the junction that takes dictation, and the one where utterances begin


class Junction(NamedTuple):
    """A point between words.

    words: (word, the junction after it, score).
    links: (junction, back, score), to borrow another junction's words. With a `back` those begin
           a list, which many links may share, and from whose exits the path returns to `back`.
    exit:  the score for ending the utterance here, or the list.
    pause: how many silent steps end the utterance here.
    """

    words: Sequence[tuple[str, int, float]] = ()
    links: Sequence[tuple[int, int, float]] = ()
    exit: float = -math.inf
    pause: int = 0


class GrammarGraph(WordGraph):
    """Its runs are words, and "</s>" after each utterance that held any.

    A run's `background` tells its strain: the most by which the path, over any stretch that ends
    in the word or the gap before it, fell short of the best units by more than `slack` a step.
    A step in which silence falls `hush` short is no part of a pause. A word may wait `look_ahead`
    steps beyond `max_lag`. It is made for a stream's options, and never saved.
    """

    name = "grammar-graph"

    def __init__(
        self,
        config: Any,
        arrays: Mapping[str, np.ndarray],
        junctions: Sequence[Junction],
        *,
        slack: float = 0.0,
        hush: float = math.inf,
        look_ahead: int = 0,
    ) -> None:
        self._junctions, self.look_ahead = junctions, look_ahead
        super().__init__(config, arrays)
        del self._junctions
        self.rules["start"], self.rules["slack"], self.rules["hush"] = FIRST, slack, hush

    def _trees(
        self, units: np.ndarray, sizes: np.ndarray, arcs: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        junctions, links = self._join()
        ids = self.words.ids
        own = [junction.words for junction in self._junctions]
        wanted = np.array([(ids[w], to, score) for words in own for w, to, score in words], ARC)
        # Each arc once for each of its word's spellings, and dictation's only if a link wants it.
        order = np.argsort(arcs["word"], kind="stable")
        first, end = np.searchsorted(arcs["word"][order], [wanted["word"], wanted["word"] + 1])
        dictates = (links["junction"][1:] == BIGRAM).any()
        dictated = np.flatnonzero((arcs["word"] != UNKNOWN) & dictates)
        spelt = np.append(dictated, order[_ranges(first, end - first)])
        roots = np.repeat(np.arange(len(own)), list(map(len, own))).repeat(end - first)
        places, arcs = prefix_trees(
            units[_ranges((np.cumsum(sizes) - sizes)[spelt], sizes[spelt])],
            sizes[spelt],
            np.append(np.full(len(dictated), BIGRAM), roots),
            np.append(arcs[dictated], wanted.repeat(end - first)).astype(ARC),
            len(own),
            self.width,
        )
        return places, arcs, junctions, links

    def _join(self) -> tuple[np.ndarray, np.ndarray]:
        junctions, links = [], list[tuple[int, int, float]]()
        for number, junction in enumerate(self._junctions):
            own = [(number, 0, 0.0)] if junction.words or number == BIGRAM else []
            first = len(links)
            links += [*own, *junction.links]
            junctions.append((first, len(links), junction.pause, junction.exit))
        return np.array(junctions, JUNCTION), np.array(links, LINK)

    def start(self, options: Any) -> WordSearch:
        return self.search(SimpleNamespace(max_lag=options.max_lag + self.look_ahead), False)


def strain_of(background: float) -> float:
    return EVEN_STRAIN * background / max(1 - background, 1e-9)


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The ranges of these sizes from these starts, end to end."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
