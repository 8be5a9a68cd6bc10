"""The weighted mean of several models, as one back-off model."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from tagstream.ngram.model import NGram
from tagstream.ngram.vocabulary import Vocabulary

Array = np.ndarray
_LEAST = 1e-30


def mix(models: Sequence[NGram], shares: Sequence[float], limits: Sequence[int] = ()) -> NGram:
    """Exact for each n-gram that one of them lists, and backed off for the rest.

    `limits` are the most bigrams and trigrams to keep: those that backing off would get most wrong.
    """
    words = Vocabulary(chain.from_iterable(model.words for model in models))
    places = [words.encode(model.words) for model in models]
    inverses = np.full((len(models), len(words)), -1)
    for inverse, place in zip(inverses, places, strict=True):
        inverse[place] = np.arange(len(place))

    def mean(grams: Array) -> Any:
        parts = zip(models, shares, inverses, strict=True)
        return sum(share * _chances(model, own[grams]) for model, share, own in parts)

    unigram = _logs(mean(np.arange(len(words))[:, None]))
    mixed = NGram(None, {"words": words.to_array(), "unigram": unigram})
    for n in range(2, max(model.order for model in models) + 1):
        listed = np.vstack(
            [to[_listed(model, n)] for model, to in zip(models, places, strict=True)]
        )
        contexts = _row(mixed, listed[:, :-1])
        keys, first = np.unique(contexts * len(words) + listed[:, -1], return_index=True)
        first = first[keys >= 0]  # not those whose context was left out
        grams, contexts = listed[first], contexts[first]
        chance, lower = mean(grams), _chances(mixed, grams[:, 1:])
        rows = len(mixed.bigram.scores if n > 2 else words)
        if limits:
            often = np.prod([_chances(mixed, grams[:, :k]) for k in range(1, n)], axis=0)
            backed_off = _backoffs(contexts, chance, lower, rows)[contexts] * lower
            gain = often * chance * np.abs(_logs(chance / backed_off.clip(_LEAST)))
            kept = np.sort(np.argsort(-gain, kind="stable")[: limits[n - 2]])
            grams, contexts, chance, lower = (a[kept] for a in (grams, contexts, chance, lower))
        level = {
            "backoff": _logs(_backoffs(contexts, chance, lower, rows)),
            "starts": np.searchsorted(contexts, np.arange(rows + 1)).astype(np.int32),
            "successors": grams[:, -1].astype(np.int32),
            "scores": _logs(chance),
        }
        mixed = NGram(None, mixed.arrays | {f"{name}{n}": a for name, a in level.items()})
    return mixed


def _logs(chances: Array) -> Array:
    return np.log(chances.clip(_LEAST)).astype(np.float32)


def _backoffs(contexts: Array, chance: Array, lower: Array, rows: int) -> Array:
    left, room = (1 - np.bincount(contexts, taken, rows) for taken in (chance, lower))
    return left.clip(1e-6) / room.clip(1e-6)


def _contexts(model: NGram, n: int) -> Array:
    starts = model.level(n).starts
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _listed(model: NGram, n: int) -> Array:
    """Its n-grams, as rows of words."""
    if n == 1:
        return np.arange(len(model.words))[:, None]
    return np.column_stack([_listed(model, n - 1)[_contexts(model, n)], model.level(n).successors])


def _row(model: NGram, grams: Array) -> Array:
    """Where each n-gram is in its level, or -1. A word that the model lacks is -1 too."""
    n, size = grams.shape[1], len(model.words)
    if n == 1:
        return grams[:, 0].astype(np.int64)
    keys = np.append(_contexts(model, n) * size + model.level(n).successors, np.iinfo(np.int64).max)
    wanted = np.where(grams[:, -1] < 0, -1, _row(model, grams[:, :-1]) * size + grams[:, -1])
    at = np.searchsorted(keys, wanted)
    return np.where(keys[at] == wanted, at, -1)


def _chances(model: NGram, grams: Array) -> Array:
    """Of each row's last word, after its others."""

    def at(logs: Array, rows: Array, missing: float) -> Array:
        return np.append(np.exp(logs, dtype=float), missing)[rows]

    n = min(grams.shape[1], model.order)
    if n == 1:
        return at(model.unigram, grams[:, -1], 0)
    level, grams = model.level(n), grams[:, -n:]
    rows, weights = _row(model, grams), at(level.backoff, _row(model, grams[:, :-1]), 1)
    return np.where(rows < 0, weights * _chances(model, grams[:, 1:]), at(level.scores, rows, 0))
