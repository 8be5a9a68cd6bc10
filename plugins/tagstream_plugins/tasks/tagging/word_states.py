"""The decoder of the `words` method: the likeliest words, each with its likeliest tag."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tagstream.decode import Viterbi, WordGraph
from tagstream.errors import TagstreamError
from tagstream.ngram import UNKNOWN, NGram
from tagstream.pipeline.part import Part, State, Steps
from tagstream.plugins.options import Options
from tagstream_plugins.tasks.tagging.scheme import OUTSIDE, Role, Scheme

Array = np.ndarray
NEVER = -40  # stands for log 0 in the search, so that an unsmoothed model still finds a path


def units_of(ids: Array, spans: Array, last_end: int = -1) -> Array:
    """What words are spelt in: each step's id, doubled, plus 1 if white space came before it."""
    units = 2 * ids[:, 0]
    units[:1] += spans[:1, 0] != last_end
    units[1:] += spans[1:, 0] != spans[:-1, 1]
    return units


class WordStates(Part):
    """Searches a word graph, then gives each step of each word its state in the `scheme`.

    `tagged[word, tag]` counts each word's tags; the last column is for no tag. The row of "<unk>"
    counts the words seen once, and every word gets `extra` more sightings, shared as those are.
    """

    name = "word-states"
    stage = "decoder"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        graph: WordGraph.Config
        scheme: Scheme
        extra: float = 0.0

    def prepare(self) -> None:
        self.bigram, scheme = NGram(None, self.arrays), self.config.scheme
        logs = {k: v.clip(NEVER) for k, v in self.arrays.items() if v.dtype == np.float32}
        self.graph = WordGraph(self.config.graph, self.arrays | logs)
        spells_all = self.graph.exact and self.config.graph.unknown is not None
        self.require(spells_all, "its graph must take one step a unit, and unknown units")
        self.takes, self.gives = self.config.graph.units // 2, len(scheme.states)
        self.look_ahead = int(self.arrays["sizes"].max(initial=1)) - 1
        self.tags = [*scheme.tags, None]
        counts = self.array("tagged", np.int32, len(self.graph.words), len(self.tags))
        fit = (counts >= 0).all() and counts[UNKNOWN].any() and 0 <= self.config.extra < 1e6
        self.require(fit, "its counts are wrong")
        shares = counts + (self.config.extra + 1e-30) * counts[UNKNOWN] / counts[UNKNOWN].sum()
        self.chances = shares / shares.sum(axis=1, keepdims=True)
        self.best, self.certainty = self.chances.argmax(axis=1), self.chances.max(axis=1)

        numbers = {role: state for state, role in enumerate(scheme.states)}
        self.states = np.zeros((len(self.tags), 2, 2), np.int32)  # by tag, begins and ends
        for tag, begins, ends in np.ndindex(len(scheme.tags), 2, 2):
            role = Role(scheme.tags[tag], bool(begins), bool(ends))
            self.require(role in numbers, "its scheme lacks a state")
            self.states[tag, begins, ends] = numbers[role]
        self.require(OUTSIDE in numbers or not counts[:, -1].any(), "a word has no tag")

    def start(self, options: Any) -> "Searching":
        return Searching(self, options)

    def in_two_stages(self) -> tuple[Part, Viterbi]:
        """Its decisions as scores, and their decoder, so that a dictionary can overrule them."""
        return _Scoring(self), self.config.scheme.decoder()


@lru_cache(maxsize=4)
def _fresh(decoder: WordStates, max_lag: int) -> Any:
    """Copying a search is much quicker than laying one out."""
    return decoder.graph.search(Options(max_lag), True)


class Searching(State):
    def __init__(self, decoder: WordStates, options: Any) -> None:
        self.decoder, self.search, self.last_end = (
            decoder,
            _fresh(decoder, options.max_lag).copy(),
            -1,
        )

    def push(self, ids: Array, steps: Steps) -> Array:
        part, spans = self.decoder, steps.spans
        if ids.shape != (len(spans), 1) or ids.dtype.kind != "i":
            raise TagstreamError("A search for words needs one id a step.")
        words = self.search.advance(units_of(ids, spans, self.last_end), steps.ends)
        self.last_end = spans.item(-1) if len(spans) else self.last_end
        if not len(words):
            return words
        runs = words.repeat(words["last"] - words["first"] + 1)
        word, step = runs["state"], np.arange(len(runs)) + runs["first"][0]
        begins, ends = (step == runs["first"]).view(np.int8), (step == runs["last"]).view(np.int8)
        runs["confidence"] *= part.certainty[word]
        runs["background"] = part.chances[word, -1]
        runs["state"] = part.states[part.best[word], begins, ends]
        runs["first"] = runs["last"] = step
        return runs


class _Scoring(Part):
    name = WordStates.name
    forgets = True

    def __init__(self, decoder: WordStates) -> None:
        super().__init__()
        self.decoder, self.takes, self.gives = decoder, decoder.takes, decoder.gives
        self.look_ahead = decoder.look_ahead

    def start(self, options: Any) -> State:
        return _Scores(self.decoder, options)


class _Scores(Searching):
    def push(self, ids: Array, steps: Steps) -> Array:
        runs, states = super().push(ids, steps), len(self.decoder.config.scheme.states)
        confidence = runs["confidence"].clip(0.5, 0.9999)
        scores = np.log((1 - confidence) / confidence / states)[:, None].repeat(states, axis=1)
        scores[np.arange(len(runs)), runs["state"]] = 0
        return scores
