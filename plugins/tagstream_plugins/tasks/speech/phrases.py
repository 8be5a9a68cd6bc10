"""A short list of words or phrases, and nothing else.

Each phrase is one word of the graph. Beside them runs "<unk>", any phone after any other, which
wins when something else is said. Passing between the two without a pause is costly, so that
"window" is not heard as "one" and a noise.
"""

import math
from dataclasses import asdict
from functools import lru_cache
from itertools import chain

import numpy as np

from tagstream.decode import WordGraph
from tagstream.errors import TagstreamError
from tagstream.ngram import END, MARKERS, UNKNOWN, NGram, Vocabulary
from tagstream.pipeline.part import Part
from tagstream_plugins.tasks.speech.labeller import SpokenWords
from tagstream_plugins.tasks.speech.lexicon import MAX_WAYS, Lexicon

MAX_PHRASES, MAX_WORDS = 50_000, 40
ALL_WAYS = 20_000  # a long list gets fewer variants of each phrase, so that it is ready as soon
ANY_UNIT = -3.0  # for each unit of "<unk>", where the model has no setting of its own


@lru_cache(8)
def listen_for(
    graph: Part, labeller: Part, phrases: tuple[str, ...], pronunciations: tuple[str, ...] | None
) -> tuple[WordGraph, SpokenWords]:
    """The decoder and labeller that take the place of `graph` and `labeller`."""
    lexicon = Lexicon(graph, labeller, pronunciations)
    said = _words_of(phrases, lexicon)
    if complaint := lexicon.missing(chain.from_iterable(said.values())):
        raise TagstreamError(complaint)
    most = min(max(ALL_WAYS // len(said), 2), MAX_WAYS)
    spellings = {phrase: lexicon.join(words, most) for phrase, words in said.items()}

    old = lexicon.graph
    config = asdict(old.config) | lexicon.labeller.config.phrase_search
    config["longest"] = min(old.config.longest * max(map(len, said.values())), 100_000)
    if old.config.topology == "ctc" and config["unknown"] is None:
        config["unknown"] = ANY_UNIT
    elif config["unknown"] is None:  # its units belong to its words, so those are what else is said
        others = {word.casefold() for word in old.words} - {
            w[0] for w in said.values() if not w[1:]
        }
        spellings[MARKERS[UNKNOWN]] = [way for word in sorted(others) for way in lexicon.ways(word)]
    if isinstance(config["pause"], int) and any(len(words) > 1 for words in said.values()):
        config["pause"] *= 2  # people hesitate inside a phrase, and a longer one may yet match
    own = lexicon.labeller.config
    grammar = _grammar(Vocabulary(said), own)
    new = WordGraph.of(spellings, grammar, old.arrays.get("stay"), **config)
    return new, lexicon.labeller.for_graph(new, threshold=own.phrase_threshold or own.threshold)


def _words_of(phrases: tuple[str, ...], lexicon: Lexicon) -> dict[str, list[str]]:
    if len(phrases) > MAX_PHRASES:
        raise TagstreamError(f"There may be up to {MAX_PHRASES:,} phrases, not {len(phrases):,}.")
    said: dict[tuple[str, ...], str] = {}
    for number, line in enumerate(phrases, 1):
        if phrase := " ".join(line.split()):
            words = lexicon.split(phrase) if len(phrase) <= 40 * MAX_WORDS else []
            if not 1 <= len(words) <= MAX_WORDS or phrase in MARKERS:
                raise TagstreamError(
                    f"Phrase {number}, {phrase[:80]!r}, must have from 1 to {MAX_WORDS} words."
                )
            said.setdefault(tuple(words), phrase)
    if not said:
        raise TagstreamError("The list of phrases is empty.")
    return {phrase: list(words) for words, phrase in said.items()}


def _grammar(words: Vocabulary, costs: SpokenWords.Config) -> NGram:
    count = len(words) - len(MARKERS)
    unigram = np.full(len(words), -math.log(count), np.float32)
    unigram[[UNKNOWN, END]] = 0
    # "<unk>", the start and each phrase list "<unk>" and the end. Phrases are backed off to.
    to_unknown = np.array([0, costs.opening, *[costs.switch] * count], np.float32)
    arrays = {
        "words": words.to_array(),
        "unigram": unigram,
        "backoff2": np.array([costs.switch, 0, 0, *[costs.onward] * count], np.float32),
        "starts2": np.array([0, 2, 4, *range(4, 5 + 2 * count, 2)], np.int32),
        "successors2": np.array([UNKNOWN, END] * (2 + count), np.int32),
        "scores2": np.column_stack([to_unknown, np.zeros_like(to_unknown)]).ravel(),
    }
    return NGram(None, arrays)
