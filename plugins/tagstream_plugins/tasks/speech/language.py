"""Language models for dictation, counted from written text."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from tagstream.decode import WordGraph
from tagstream.errors import TagstreamError
from tagstream.files import PathLike, read_lines
from tagstream.ngram import MARKERS, NGram, Vocabulary, mix
from tagstream.pipeline.model import Model, load
from tagstream_plugins.tasks.speech.lexicon import Lexicon, show
from tagstream_plugins.tasks.speech.spoken import spoken_sentences


def rebuild(paths: Sequence[PathLike], options: Any) -> Model:
    """The model `options.base`, expecting the words and phrases of the user's text."""
    if not 0 <= options.keep < 1:
        raise TagstreamError(f"keep must be at least 0 and under 1, not {options.keep}.")
    base = load(options.base)
    lexicon = Lexicon(base.parts[-2], base.parts[-1], options.pronunciations, guessing=True)
    sentences = read_sentences(paths)
    lm = count(sentences, lexicon, max(lexicon.graph.lm.order, 2))
    if complaint := lexicon.missing(chain.from_iterable(sentences)):
        warnings.warn(f"{complaint} Until then these words are left out.", stacklevel=2)
    if options.show_guesses:
        show(lexicon.guesses)
    old = lexicon.graph
    if options.keep:
        lm = mix([old.lm, lm], [options.keep, 1 - options.keep])
    known = old.spellings()
    spellings = {w: lexicon.supplied.get(w) or known.get(w) or lexicon.ways(w) for w in lm.words}
    graph = WordGraph.of(spellings, lm, old.arrays.get("stay"), **asdict(old.config))
    labeller = lexicon.labeller.for_graph(graph)
    return Model(base.task, [*base.parts[:-2], graph, labeller], base.info)


def read_sentences(paths: Iterable[PathLike]) -> list[list[str]]:
    lines = chain.from_iterable(map(read_lines, paths))
    return list(chain.from_iterable(map(spoken_sentences, lines)))


def count(sentences: Sequence[Sequence[str]], lexicon: Lexicon, order: int) -> NGram:
    """Over the words that can be said, and over any whose sound the user supplied."""
    words = [word for word in Vocabulary.of(sentences)[len(MARKERS) :] if lexicon.ways(word)]
    if not words:
        raise TagstreamError("The text has no word that the model can pronounce.")
    return NGram.count(sentences, order, vocabulary=[*words, *lexicon.supplied])
