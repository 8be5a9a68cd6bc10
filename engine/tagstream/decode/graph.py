"""Online Viterbi, with a beam, over words that are spelt in units and joined by a bigram."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from msgspec import Meta

from tagstream.decode.beam import exact_search, word_search
from tagstream.decode.paths import RUN
from tagstream.decode.records import ARC, JUNCTION, LINK, RULES, UNIT, Graph, Paths
from tagstream.decode.tree import prefix_trees
from tagstream.jit import CompiledStep
from tagstream.ngram import END, START, UNKNOWN, Level, NGram, Vocabulary
from tagstream.pipeline.part import NO_ENDS, Part, State, Steps

MAX_SPELLING = 1000
_CALIBRATION = ("bias", "lead", "misfit", "rarity")
Score = Annotated[float, Meta(ge=-1000, le=1000)]
Count = Annotated[int, Meta(ge=1, le=100_000)]
Spellings = Mapping[str, Iterable[Sequence[int]]]
_NO_IDS, _NO_SCORES = np.empty(0, np.int32), np.empty((0, 0), np.float32)
_NO_TRIGRAMS = Level(_NO_SCORES.ravel(), _NO_IDS, _NO_IDS, _NO_SCORES.ravel())


class WordGraph(Part):
    """A decoder whose runs are words: `state` is a place in `words`.

    It takes a log score a unit. With the "exact" topology it also takes one id a step, and an id
    that is no unit can only be "<unk>". A run whose state is -1 is no word: it says that the
    steps up to its last are settled. `max_lag` counts from a word's last step.
    """

    name = "word-graph"
    stage = "decoder"

    @dataclass(frozen=True)
    class Config:
        units: Count
        #: A scorer may give several sets of scores side by side. The graph reads one of them.
        sets: Annotated[int, Meta(ge=1, le=100)] = 1
        reads: Annotated[int, Meta(ge=0)] = 0
        #: "ctc": units repeat, with optional silence between them that equal units need.
        #: "hmm": units repeat, and silence falls only between words. "exact": one step a unit.
        topology: Literal["ctc", "hmm", "exact"] = "ctc"
        silence: int | None = None
        #: Taken off each silent step, and off each further one inside a word.
        silence_penalty: Score = 0.0
        hesitation: Score = 0.0
        #: Added to each unit's scores, such as to offset how common it is.
        unit_bonus: tuple[Score, ...] = ()
        #: If set, any single unit also spells "<unk>", with this score added.
        unknown: Score | None = None
        #: A word scores `weight` times the language model's log probability, plus `insertion`.
        weight: Annotated[float, Meta(gt=0, le=1000)] = 1.0
        insertion: Score = 0.0
        beam: Annotated[float, Meta(ge=0.1)] | None = None
        #: A narrower beam, for paths that differ from the best on a word that ended over `late`
        #: steps ago. Words are then final sooner.
        late_beam: Annotated[float, Meta(ge=0)] | None = None
        late: Count = 10
        max_active: Count = 2000
        #: This many silent steps on the best path end an utterance; inside a word, thrice as many.
        pause: Count | None = None
        #: The most steps that a word may last.
        longest: Count = 1000
        #: A confidence's log odds: a bias, then the weights of a word's greatest lead over other
        #: words, of log(1 + its shortfall from the best units, for each unit), and of its rarity.
        calibration: tuple[Score, Score, Score, Score] = (0.0, 1.0, 0.0, 0.0)

    @classmethod
    def of(
        cls, spellings: Spellings, lm: NGram | None = None, stay: Any = None, **config: Any
    ) -> Self:
        """`spellings` gives each word's variants. Without `lm`, all words are equally likely.

        `stay` is each unit's log probability of repeating; leaving it takes the rest.
        """
        return cls(config, graph_arrays(spellings, lm, stay))

    def prepare(self) -> None:
        config = self.config
        self.lm = NGram(None, self.arrays)
        self.words = self.lm.words
        self.exact = config.topology == "exact"
        self.takes = None if self.exact else config.sets * config.units
        self.gives = len(self.words)
        self.width = config.units + self.exact  # one more, for ids that are no unit
        silence = config.silence
        self.require(config.reads < config.sets, "it reads a set of scores that is not there")
        self.require(silence is None or 0 <= silence < config.units, "its silence is no unit")
        self.require(silence is None or not self.exact, "the 'exact' topology has no silence")
        self.require(silence is not None or config.topology != "ctc", "'ctc' needs a silence")

        units, sizes, spelt = self._spellings()
        bonus = np.full(len(self.words), config.insertion, np.float32)
        bonus[UNKNOWN], bonus[END] = config.insertion + (config.unknown or 0.0), 0
        weight = np.float32(config.weight)
        unigram = self.lm.unigram * weight + bonus
        arcs: np.ndarray = np.zeros(len(spelt), ARC)
        # An n-gram may allow what no unigram does.
        arcs["word"], arcs["score"] = spelt, np.maximum(unigram[spelt], -100 * weight)
        trees = self._trees(units, sizes, arcs)
        self.lengths = lengths = np.ones(len(self.words), np.int32)
        np.maximum.at(lengths, spelt, sizes)
        levels = [self.lm.bigram, self.lm.level(3) if self.lm.order > 2 else _NO_TRIGRAMS]
        weighted = (
            (backoff * weight, starts, successors, scores * weight + bonus[successors])
            for backoff, starts, successors, scores in levels
        )
        # The arrays of a `Graph`, in its order.
        self.graph = (*trees, lengths, unigram, *chain(*weighted), self._unit_scores())
        self.rules: np.ndarray = np.zeros(1, RULES)
        for name, value in self._rules(len(trees[0])).items():
            self.rules[name] = value

    def _trees(
        self, units: np.ndarray, sizes: np.ndarray, arcs: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Places, arcs, junctions and links: here, one junction that leads to one tree."""
        places, arcs = prefix_trees(units, sizes, np.zeros_like(sizes), arcs, 1, self.width)
        junctions = np.array([(0, 1, self.config.pause or 0, 0)], JUNCTION)
        return places, arcs, junctions, np.zeros(1, LINK)

    def _rules(self, places: int) -> dict[str, float]:
        config = self.config
        return {
            "repeats": not self.exact,
            "ctc": config.topology == "ctc",
            "silence": -1 if config.silence is None else config.silence,
            "tails": places - self.width,
            "max_active": config.max_active,
            "longest": config.longest,
            "column": config.reads * config.units,
            "columns": config.units,
            "beam": config.beam or math.inf,
            "late": config.late,
            "late_beam": math.inf if config.late_beam is None else config.late_beam,
            "hesitation": config.hesitation,
            "hush": math.inf,
            **dict(zip(_CALIBRATION, config.calibration, strict=True)),
        }

    def _spellings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        spelt = self.array("spelt", np.int32, None)
        sizes = self.array("sizes", np.int32, len(spelt))
        fit = (sizes >= 1) & (sizes <= MAX_SPELLING)
        self.require(fit.all(), f"each spelling must have from 1 to {MAX_SPELLING} units")
        units = self.array("units", np.int32, int(sizes.sum()))
        known = (spelt >= 0) & (spelt < len(self.words)) & (spelt != START) & (spelt != END)
        self.require(known.all(), "it spells a word that it does not have")
        real = (units >= 0) & (units < self.config.units) & (units != self.config.silence)
        self.require(real.all(), "a spelling holds silence, or a unit that it does not have")
        if self.config.unknown is not None:
            every = np.arange(self.width, dtype=np.int32)
            every = every[every != self.config.silence]
            units, sizes = np.append(units, every), np.append(sizes, np.ones_like(every))
            spelt = np.append(spelt, np.full_like(every, UNKNOWN))
        self.require(len(spelt), "it spells no word")
        return units, sizes, spelt

    def _unit_scores(self) -> np.ndarray:
        config = self.config
        scores: np.ndarray = np.zeros(self.width, UNIT)
        if "stay" in self.arrays and not self.exact:
            stay = self.array("stay", np.float32, self.width)
            self.require((stay < 0).all(), "each unit's log probability of staying must be under 0")
            scores["stay"], scores["leave"] = stay, np.log(-np.expm1(stay))
        self.require(len(config.unit_bonus) in (0, config.units), "it needs one bonus a unit")
        scores["bonus"][: len(config.unit_bonus)] = config.unit_bonus
        if config.silence is not None:
            scores["bonus"][config.silence] -= config.silence_penalty
        return scores

    def spellings(self) -> dict[str, list[list[int]]]:
        """Each word's variants, as `of` takes them."""
        units, found, at = self.arrays["units"].tolist(), dict[str, list[list[int]]](), 0
        for word, size in zip(self.arrays["spelt"], self.arrays["sizes"].tolist(), strict=True):
            found.setdefault(self.words[word], []).append(units[at : at + size])
            at += size
        return found

    def calibrated(self, weights: Iterable[float]) -> Self:
        """The same graph with another `calibration`."""
        twin = copy.copy(self)
        twin.config, twin.rules = (
            replace(self.config, calibration=tuple(weights)),
            self.rules.copy(),
        )
        twin.rules[list(_CALIBRATION)] = twin.config.calibration
        return twin

    def start(self, options: Any) -> Any:
        return _ExactSearch(self, options) if self.exact else self.search(options, False)

    def search(self, options: Any, by_ids: bool) -> "WordSearch":
        config, rules = self.config, self.rules.copy()
        rules["max_lag"] = options.max_lag
        paths = Paths.empty(config.max_active, options.max_lag, self.width)
        return WordSearch(
            exact_search if by_ids else word_search,
            takes=np.int32 if by_ids else (np.float32, (config.sets * config.units,)),
            gives=RUN,
            tables=(_NO_SCORES if by_ids else _NO_IDS, Graph(*self.graph), rules),
            state=(np.zeros(3, np.int64), *paths[:-2]),
            growing=(paths.parents, paths.nodes),
            holds=options.max_lag + 4,
            yields=2,  # a word, and a grammar's end of an utterance
        )


def graph_arrays(spellings: Spellings, lm: NGram | None, stay: Any) -> dict[str, np.ndarray]:
    lm = lm or _uniform(Vocabulary(spellings))
    ids = lm.words.ids
    spelt = [(ids[w], way) for w, ways in spellings.items() if w in ids for way in ways]
    arrays = {
        "spelt": np.array([word for word, _ in spelt], np.int32),
        "sizes": np.array([len(way) for _, way in spelt], np.int32),
        "units": np.fromiter(chain.from_iterable(way for _, way in spelt), np.int32),
    }
    if stay is not None:
        arrays["stay"] = np.array(stay, np.float32)
    return lm.arrays | arrays


def _uniform(words: Vocabulary) -> NGram:
    unigram = np.full(len(words), -math.log(max(len(words) - 3, 1)), np.float32)
    unigram[END] = 0
    return NGram(None, {"words": words.to_array(), "unigram": unigram})


class WordSearch(CompiledStep):
    @property
    def paths(self) -> Paths:
        return Paths(*self.alone.arrays(0)[1:])


class _ExactSearch(State):
    """Its first rows show whether it is given ids or scores."""

    def __init__(self, graph: WordGraph, options: Any) -> None:
        self.graph, self.options, self.search = graph, options, cast(WordSearch, None)

    def push(self, rows: np.ndarray, steps: Steps) -> np.ndarray:
        return self.advance(rows, steps.ends)

    def advance(self, rows: np.ndarray, ends: np.ndarray = NO_ENDS) -> np.ndarray:
        by_ids = rows.dtype.kind in "iu" and rows.size == len(rows)
        if self.search is None and not len(rows):
            return np.empty(0, RUN)
        self.search = self.search or self.graph.search(self.options, by_ids)
        return self.search.advance(rows.ravel() if by_ids else rows, ends)
