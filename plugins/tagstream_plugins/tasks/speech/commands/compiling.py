"""From a grammar to the decoder and labeller that listen for it."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from typing import Any, Literal

import numpy as np

from tagstream.decode import WordGraph
from tagstream.decode.grammar import GrammarGraph
from tagstream.decode.graph import graph_arrays
from tagstream.errors import TagstreamError
from tagstream.ngram import MARKERS, UNKNOWN, NGram, Vocabulary
from tagstream_plugins.tasks.speech.commands.grammar import Grammar
from tagstream_plugins.tasks.speech.commands.junctions import Costs, Layout, Pauses
from tagstream_plugins.tasks.speech.commands.labeller import Commands
from tagstream_plugins.tasks.speech.commands.rivals import NEGATIONS, rivals_of
from tagstream_plugins.tasks.speech.labeller import SpokenWords
from tagstream_plugins.tasks.speech.lexicon import Lexicon

ANY_UNIT = -3.0  # for each unit of "<unk>", where the model has no setting of its own
UNHEARD = -20.0  # the log probability, in dictation, of a word that only the grammar has


# Of the search, beyond the model's own settings for phrases.
SLACK, HUSH = 3.0, 2.0
SILENCE_PENALTY = 0.5  # more finds faint single words, but stretches longer commands over noise
PATIENCE = 300  # steps beyond `max_lag` for which a command's words may stay open
DICTATION = {"weight": 1.5, "insertion": 0.0, "max_active": 1000}
WAKING = Costs(unknown=-4.5, opening=0.0, leaving=-4.0, entering=0.0, onward=0.0, choice=0.0)
WAKE_SEARCH = {"beam": 16.0, "max_active": 200, "calibration": (2.0, 0.0, -3.0, 0.0)}

Mode = Literal["sentence", "sentences", "within", "wake"]


def compile_grammar(
    grammar: Grammar, lexicon: Lexicon, mode: Mode
) -> tuple[GrammarGraph, Commands]:
    """An utterance is one "sentence" or a row of "sentences"; or they lie "within" other speech."""
    layout, old, own = Layout(grammar), lexicon.graph, lexicon.labeller.config
    if complaint := lexicon.missing(layout.words):
        raise TagstreamError(complaint)
    config = asdict(old.config) | own.phrase_search
    config |= WAKE_SEARCH if mode == "wake" else DICTATION if layout.dictates else {}
    single_words = len(layout.forks) <= 2
    if mode == "wake" or not single_words:
        config["silence_penalty"] = min(config["silence_penalty"], SILENCE_PENALTY)
    if config["topology"] == "ctc" and config["unknown"] is None:
        config["unknown"] = ANY_UNIT
    within, dictionary = mode in ("within", "wake"), lexicon.labeller.dictionary
    junctions = layout.junctions(
        _costs(own, config["unknown"] or 0.0, mode, single_words),
        _pauses(config["pause"], mode),
        cache(lambda word: [] if mode == "wake" else rivals_of(word, dictionary)),
        [word for word in NEGATIONS if word in dictionary and not within],
    )
    words = dict.fromkeys(word for junction in junctions for word, _, _ in junction.words)
    spellings, lm = {word: lexicon.ways(word) for word in words if word not in MARKERS}, None
    if layout.dictates:
        dictation = _dictation(lexicon)
        spellings, lm = dictation.spellings() | spellings, _with_words(dictation.lm, spellings)
    if config["unknown"] is None:  # its units belong to its words, so those are what else is said
        others = sorted({word.casefold() for word in old.words} - {*layout.words})
        spellings[MARKERS[UNKNOWN]] = [way for word in others for way in lexicon.ways(word)]
    arrays = graph_arrays(spellings, lm, old.arrays.get("stay"))
    patience = 0 if within else PATIENCE
    graph = GrammarGraph(config, arrays, junctions, slack=SLACK, hush=HUSH, look_ahead=patience)
    allowance = (1000.0, 0.0, 0.0) if mode == "wake" else own.allowance  # the gate judges those
    is_own = {*layout.words} == {*own.phrases}
    threshold = own.threshold if is_own else own.phrase_threshold or own.threshold
    return graph, Commands(grammar, graph, allowance, threshold, within)


def _costs(own: SpokenWords.Config, unknown: float, mode: Mode, single_words: bool) -> Costs:
    if mode == "wake":
        return WAKING
    if mode == "within" and not single_words:  # a word alone must stand apart, but not a phrase
        return Costs(unknown, own.opening / 4, own.switch / 4, own.switch / 4, own.onward)
    entering = own.switch if mode == "within" else -math.inf
    onward = -math.inf if mode == "sentence" else own.onward
    return Costs(unknown, own.opening, own.switch, entering, onward)


def _pauses(usual: int | None, mode: Mode) -> Pauses:
    shares = {"wake": (0.6, 2.5, 2.5, 1), "within": (1, 2.5, 5, 1)}.get(mode, (1, 2.5, 5, 2.5))
    return Pauses(*(round(share * (usual or 0)) for share in shares))


def _dictation(lexicon: Lexicon) -> WordGraph:
    """The model's own bigram or, if it has only a list, en-speech's."""
    if not lexicon.labeller.config.phrases and lexicon.graph.config.unknown is None:
        return lexicon.graph
    from tagstream_plugins.tasks.speech.shipped import dictation

    graph: Any
    labeller: Any
    *_, graph, labeller = dictation().parts
    if labeller.config.phones != lexicon.phones:
        raise TagstreamError("A wildcard needs a model that takes dictation.")
    return graph


def _with_words(lm: NGram, words: Iterable[str]) -> NGram:
    wider = Vocabulary([*lm.words, *words])
    more, pairs = (0, len(wider) - len(lm.words)), lm.bigram
    arrays = {
        "words": wider.to_array(),
        "unigram": np.pad(lm.unigram, more, constant_values=UNHEARD),
        "backoff2": np.pad(pairs.backoff, more),
        "starts2": np.pad(pairs.starts, more, mode="edge"),
        "successors2": pairs.successors,
        "scores2": pairs.scores,
    }
    return NGram(None, arrays)
