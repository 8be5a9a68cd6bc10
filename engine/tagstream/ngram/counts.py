"""Counting n-grams, by sorting."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.ngram.vocabulary import START, Vocabulary

MAX_ORDER = 3


class Grams(NamedTuple):
    """The different n-grams of one length, sorted by context and then by word.

    `context` and `suffix` are rows one level down: the n-gram without its last word, and without
    its first. `opens` marks those that begin with START.
    """

    context: np.ndarray
    word: np.ndarray
    times: np.ndarray
    suffix: np.ndarray
    opens: np.ndarray


class Counts:
    """How often each n-gram occurs: `counts["我", "爱"]`. Each sentence has one marker a side."""

    def __init__(
        self,
        sentences: Iterable[Sequence[str]],
        order: int,
        vocabulary: int | Iterable[str] | None = None,
    ) -> None:
        if not 1 <= order <= MAX_ORDER:
            raise TagstreamError(f"The order must be from 1 to {MAX_ORDER}, not {order}.")
        listed = [words.split() if isinstance(words, str) else words for words in sentences]
        if vocabulary is None or isinstance(vocabulary, int):
            self.words = Vocabulary.of(listed, vocabulary)
        else:
            self.words = Vocabulary(vocabulary)
        ids, size = self.words.encode_sentences(listed), len(self.words)
        if not len(ids):
            raise TagstreamError("There are no words to count.")

        every, root = np.arange(size), np.zeros(size, np.int64)
        self.levels = [Grams(root, every, np.bincount(ids, minlength=size), root, every == START)]
        rows = ids.astype(np.int64)  # the row of the n-gram that ends at each place, or -1
        for _ in range(order - 1):
            places = np.flatnonzero((rows[:-1] >= 0) & (ids[1:] != START)) + 1
            keys, found = np.unique(rows[places - 1] * size + ids[places], return_inverse=True)
            context, word = np.divmod(keys, size)
            suffix = np.empty_like(keys)
            suffix[found] = rows[places]
            opens = self.levels[-1].opens[context]
            self.levels.append(Grams(context, word, np.bincount(found), suffix, opens))
            rows[:] = -1
            rows[places] = found

    def __getitem__(self, ngram: str | Sequence[str]) -> int:
        ids = self.words.encode(ngram.split() if isinstance(ngram, str) else ngram)
        if not 1 <= len(ids) <= len(self.levels):
            raise TagstreamError(f"Only n-grams of 1 to {len(self.levels)} words were counted.")
        row = 0
        for grams, word in zip(self.levels, ids, strict=False):
            first, last = np.searchsorted(grams.context, [row, row + 1])
            row = int(first + np.searchsorted(grams.word[first:last], word))
            if row == last or grams.word[row] != word:
                return 0
        return int(grams.times[row])
