"""From counts to back-off arrays: smoothing, then pruning."""

import numpy as np

from tagstream.ngram.counts import Counts, Grams
from tagstream.ngram.vocabulary import START

Array = np.ndarray
ROUNDING = 1e-10  # less probability than this, left over from a sum, is none
USUAL_DISCOUNTS = np.array([0, 0.5, 1.0, 1.5])


def estimate(counts: Counts, smoothing: bool, limit: int | None) -> dict[str, Array]:
    """The arrays that `NGram` reads."""
    levels = counts.levels
    shorter = np.array([1 / (len(counts.words) - 1)])  # below the unigram: any word but START
    probabilities, gains = [], []
    for grams, longer in zip(levels, [*levels[1:], None], strict=True):
        times = _continuations(grams, longer) if smoothing and longer else grams.times
        times = np.where(grams.word == START, 0, times)
        discount = _discounts(times) if smoothing else np.zeros(len(times))
        total = np.bincount(grams.context, times)[grams.context]
        spared = np.bincount(grams.context, discount)[grams.context]
        lower = shorter[grams.suffix]
        shorter = np.where(grams.word == START, 0, (times - discount + spared * lower) / total)
        probabilities.append(shorter)
        # How much likelier the text is with this n-gram than if it backed off.
        fallback = lower * (spared / total if smoothing else 1)
        gains.append(
            (grams.times - discount) * np.abs(_log(shorter / fallback.clip(1e-300))).clip(max=1e3)
        )
    return _back_off(levels, probabilities, _worth_keeping(levels, gains, limit))


def _continuations(grams: Grams, longer: Grams) -> Array:
    """Kneser-Ney's counts: how many different words came before. None can come before START."""
    return np.where(grams.opens, grams.times, np.bincount(longer.suffix, minlength=len(grams.word)))


def _discounts(times: Array) -> Array:
    """Chen and Goodman's three discounts, for n-grams seen once, twice and more often."""
    seen = np.bincount(times.clip(max=5), minlength=6)
    discounts = USUAL_DISCOUNTS  # for a text too small to estimate them from
    if seen[1:5].all():
        k = np.arange(1, 4)
        found = k - (k + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[k + 1] / seen[k]
        if (found > 0).all():
            discounts = np.append(0, found)
    return discounts[times.clip(max=3)]


def _worth_keeping(levels: list[Grams], gains: list[Array], limit: int | None) -> list[Array]:
    """Every unigram, and the `limit` longer n-grams that gain most."""
    for n in range(len(levels) - 1, 1, -1):  # an n-gram is stored under its context
        np.maximum.at(gains[n - 1], levels[n].context, gains[n])
    gains[0][:] = np.inf
    together = np.concatenate(gains)
    keep = np.ones(len(together), bool)
    if limit is not None:  # a stable sort puts a context before n-grams that gain the same
        keep[np.argsort(-together, kind="stable")[len(gains[0]) + limit :]] = False
    return np.split(keep, np.cumsum([len(gain) for gain in gains[:-1]]))


def _back_off(
    levels: list[Grams], probabilities: list[Array], keep: list[Array]
) -> dict[str, Array]:
    """Store what is kept, with the weights that make each context's probabilities sum to 1."""
    shorter = probabilities[0]
    arrays = {"unigram": _log(shorter).astype(np.float32)}
    for n in range(1, len(levels)):
        grams, kept, contexts = levels[n], keep[n], len(shorter)
        context, own, lower = grams.context[kept], probabilities[n][kept], shorter[grams.suffix]
        left = 1 - np.bincount(context, own, contexts)
        room = 1 - np.bincount(context, lower[kept], contexts)
        weight = np.where(left > ROUNDING, left / room.clip(ROUNDING), 0)
        sizes = np.bincount(context, minlength=contexts)[keep[n - 1]]
        arrays[f"backoff{n + 1}"] = _log(weight[keep[n - 1]]).astype(np.float32)
        arrays[f"starts{n + 1}"] = np.append(0, np.cumsum(sizes)).astype(np.int32)
        arrays[f"successors{n + 1}"] = grams.word[kept].astype(np.int32)
        arrays[f"scores{n + 1}"] = _log(own).astype(np.float32)
        shorter = np.where(kept, probabilities[n], weight[grams.context] * lower)
    return arrays


def _log(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(values)
