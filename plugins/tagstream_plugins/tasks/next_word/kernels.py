"""Finding the likeliest next words."""

import numpy as np

from tagstream.jit import inner, kernel
from tagstream.ngram import END, START

Array = np.ndarray


@inner
def _offer(word: int, score: float, words: Array, scores: Array) -> None:
    """Put a word that beats the last of a ranking in its place. "<unk>" is no suggestion."""
    if word > START:
        at = len(words) - 1
        while at and scores[at - 1] < score:
            words[at], scores[at] = words[at - 1], scores[at - 1]
            at -= 1
        words[at], scores[at] = word, score


@kernel(allocates=False)
def rank_rows(rows: Array, following: Array, scores: Array) -> None:
    for step in range(len(rows)):
        for word in range(rows.shape[1]):
            if rows[step, word] > scores[step, -1]:
                _offer(word, rows[step, word], following[step], scores[step])


@inner
def _find(starts: Array, successors: Array, context: int, word: int) -> int:
    """The n-gram that adds `word` to `context`, or -1."""
    if context < 0:
        return -1
    low, high = np.int64(starts[context]), np.int64(starts[context + 1])
    while low < high:
        middle = (low + high) >> 1
        if successors[middle] == word:
            return int(middle)
        low, high = (middle + 1, high) if successors[middle] < word else (low, middle)
    return -1


@kernel(allocates=False)
def predict(
    backoff: Array,
    starts: Array,
    successors: Array,
    logs: Array,
    ranked: Array,
    contexts: Array,
    ids: Array,
    arrived: Array,
    following: Array,
    scores: Array,
) -> None:
    """`contexts` holds the n-grams of the last two words (or -1), the last one, and none."""
    for step in range(len(ids)):
        penalty, arrived[step] = 0.0, -np.inf
        for context in contexts:
            found = _find(starts, successors, context, np.int64(ids[step]))
            if found >= 0:
                arrived[step] = penalty + logs[found]
                break
            penalty += backoff[context] if context >= 0 else 0.0
        word = np.int64(START if ids[step] == END else ids[step])
        contexts[0] = -1 if word == START else _find(starts, successors, contexts[1], word)
        contexts[1] = word

        # Each context's words are read likeliest first, so few are ever looked at.
        penalty = 0.0
        for level, context in enumerate(contexts):
            if context < 0:
                continue
            for entry in ranked[starts[context] : starts[context + 1]]:
                word, score = np.int64(successors[entry]), np.float32(penalty + logs[entry])
                if score <= scores[step, -1]:
                    break
                listed = False
                for longer in contexts[:level]:
                    listed |= _find(starts, successors, longer, word) >= 0
                if not listed:
                    _offer(word, score, following[step], scores[step])
            penalty += backoff[context]
