"""Bigrams for dictation: counted from written text, and mixed."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from tagstream.decode import WordGraph
from tagstream.errors import TagstreamError
from tagstream.files import PathLike, read_lines
from tagstream.ngram import MARKERS, NGram, Vocabulary
from tagstream.pipeline.model import Model, load
from tagstream_plugins.tasks.speech.lexicon import Lexicon, show
from tagstream_plugins.tasks.speech.spoken import spoken_sentences


def rebuild(paths: Sequence[PathLike], options: Any) -> Model:
    """The model `options.base`, expecting the words and word pairs of the user's text."""
    if not 0 <= options.keep < 1:
        raise TagstreamError(f"keep must be at least 0 and under 1, not {options.keep}.")
    base = load(options.base)
    lexicon = Lexicon(base.parts[-2], base.parts[-1], options.pronunciations, guessing=True)
    sentences = read_sentences(paths)
    lm = count(sentences, lexicon)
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


def count(sentences: Sequence[Sequence[str]], lexicon: Lexicon) -> NGram:
    """A bigram over the words that can be said, and over any whose sound the user supplied."""
    words = [word for word in Vocabulary.of(sentences)[len(MARKERS) :] if lexicon.ways(word)]
    if not words:
        raise TagstreamError("The text has no word that the model can pronounce.")
    return NGram.count(sentences, 2, vocabulary=[*words, *lexicon.supplied])


def mix(models: Sequence[NGram], shares: Sequence[float], limit: int | None = None) -> NGram:
    """The weighted mean of bigrams: exact for each pair that one lists, backed off for the rest.

    With a `limit`, only that many pairs are kept: those that backing off would get most wrong.
    """
    words = Vocabulary(chain.from_iterable(model.words for model in models))
    size = len(words)
    unigrams, backoffs = np.zeros((len(models), size)), np.ones((len(models), size))
    surplus = sparse.csr_array((size, size))  # what listed pairs have beyond backing off
    for model, share, unigram, backoff in zip(models, shares, unigrams, backoffs, strict=True):
        ids, pairs = words.encode(model.words), model.bigram
        unigram[ids], backoff[ids] = share * np.exp(model.unigram), np.exp(pairs.backoff)
        before, after = np.repeat(ids, np.diff(pairs.starts)), ids[pairs.successors]
        extra = share * np.exp(pairs.scores.astype(float)) - backoff[before] * unigram[after]
        surplus += sparse.csr_array((extra, (before, after)), (size, size))
    surplus.sort_indices()
    before, after = np.repeat(np.arange(size), np.diff(surplus.indptr)), surplus.indices
    backed_off = sum(b[before] * u[after] for u, b in zip(unigrams, backoffs, strict=True))
    chance, unigram = (surplus.data + backed_off).clip(1e-30), unigrams.sum(axis=0)
    if limit is not None:
        gain = unigram[before] * chance * np.abs(np.log(chance / (backed_off + 1e-30)))
        kept = np.sort(np.argsort(-gain, kind="stable")[:limit])
        before, after, chance = before[kept], after[kept], chance[kept]
    left, room = (1 - np.bincount(before, taken, size) for taken in (chance, unigram[after]))
    logs = {"unigram": unigram, "backoff2": left.clip(1e-6) / room.clip(1e-6), "scores2": chance}
    arrays = {name: np.log(p.clip(1e-30)).astype(np.float32) for name, p in logs.items()}
    arrays["starts2"] = np.searchsorted(before, np.arange(size + 1)).astype(np.int32)
    return NGram(None, arrays | {"words": words.to_array(), "successors2": after.astype(np.int32)})
