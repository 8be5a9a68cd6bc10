"""The back-off model: its arrays, their checks, and ways to look inside."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.ngram.counts import MAX_ORDER, Counts
from tagstream.ngram.estimate import estimate
from tagstream.ngram.vocabulary import UNKNOWN, Vocabulary
from tagstream.pipeline.part import Part


class Level(NamedTuple):
    """The bigrams or the trigrams, as sparse rows. All scores are natural logs.

    A bigram's context is a word's id; a trigram's is a bigram's place in `successors`. Context c
    is followed by `successors[starts[c]:starts[c + 1]]`, ascending, with `scores` beside them.
    Any other word scores `backoff[c]` plus its score after the next shorter context.
    """

    backoff: np.ndarray
    starts: np.ndarray
    successors: np.ndarray
    scores: np.ndarray


class NGram(Part):
    """P(word | the words before it).

    To keep one in another part, add `ngram.arrays` to that part's, and call `NGram(None, arrays)`
    in its `prepare`. Wherever words are asked for, a string stands for its space-separated words.
    """

    name = "ngram"

    @classmethod
    def count(
        cls,
        sentences: Iterable[Sequence[str]],
        order: int = 3,
        *,
        smoothing: bool = True,
        vocabulary: int | Iterable[str] | None = None,
        limit: int | None = None,
    ) -> Self:
        """Count a model: interpolated, modified Kneser-Ney or, unsmoothed, relative frequencies.

        `vocabulary` is the words to know, or how many of the commonest; the rest count as
        "<unk>". `limit` is the most bigrams and trigrams to keep.
        """
        if limit is not None and limit < 0:
            raise TagstreamError(f"The limit on n-grams cannot be negative: {limit}.")
        counts = Counts(sentences, order, vocabulary)
        return cls(None, {"words": counts.words.to_array(), **estimate(counts, smoothing, limit)})

    def prepare(self) -> None:
        self.words = Vocabulary.stored_in(self)
        self.unigram = self._logs("unigram", len(self.words))
        self.levels: list[Level] = []
        for n in range(2, MAX_ORDER + 1):
            if any(f"{field}{n}" in self.arrays for field in Level._fields):
                self.require(len(self.levels) == n - 2, "it has trigrams but no bigrams")
                self.levels.append(self._level(n))
        self.order = len(self.levels) + 1

    def _logs(self, name: str, length: int) -> np.ndarray:
        logs = self.array(name, np.float32, length)
        self.require((logs < 50).all(), f"its array {name!r} must hold log probabilities")
        return logs

    def _level(self, n: int) -> Level:
        contexts = len(self.levels[-1].scores if self.levels else self.words)
        starts = self.array(f"starts{n}", np.int32, contexts + 1)
        successors = self.array(f"successors{n}", np.int32, int(starts[-1]))
        sizes: np.ndarray = np.diff(starts.astype(np.int64))
        self.require(starts[0] == 0 and (sizes >= 0).all(), "its rows are out of order")
        known = (successors >= 0) & (successors < len(self.words))
        self.require(known.all(), "it names a word that it does not have")
        keys = np.repeat(np.arange(contexts), sizes) * len(self.words) + successors
        self.require((np.diff(keys) > 0).all(), "the words in a row are out of order")
        backoff, scores = self._logs(f"backoff{n}", contexts), self._logs(f"scores{n}", len(keys))
        return Level(backoff, starts, successors, scores)

    @property
    def bigram(self) -> Level:
        return self.level(2)

    def level(self, n: int) -> Level:
        """The bigrams (2) or trigrams (3). Past the model's order, every context backs off."""
        if n <= self.order:
            return self.levels[n - 2]
        contexts = len(self.words if n == 2 else self.bigram.scores)
        none, zeros = np.empty(0, np.int32), np.zeros(contexts + 1, np.int32)
        return Level(zeros[1:].astype(np.float32), zeros, none, none.astype(np.float32))

    def distribution(self, context: Sequence[str] = ()) -> np.ndarray:
        """The probability of each of `words` after `context`. "<s>" starts a sentence."""
        ids = self.words.encode(context.split() if isinstance(context, str) else context)
        logs = self.unigram.astype(np.float64)
        for length, level in enumerate(self.levels[: len(ids)], 1):
            row = self._row(ids[-length:])
            if row is not None:
                listed = slice(level.starts[row], level.starts[row + 1])
                logs += level.backoff[row]
                logs[level.successors[listed]] = level.scores[listed]
        return np.exp(logs)

    def _row(self, context: np.ndarray) -> int | None:
        row = int(context[0])
        for level, word in zip(self.levels, context[1:], strict=False):
            first, last = level.starts[row : row + 2]
            row = int(first + np.searchsorted(level.successors[first:last], word))
            if row == last or level.successors[row] != word:
                return None
        return row

    def probability(self, word: str, context: Sequence[str] = ()) -> float:
        """P(word | context). A word outside the vocabulary gets that of "<unk>"."""
        return float(self.distribution(context)[self.words.ids.get(word, UNKNOWN)])

    def likeliest(self, context: Sequence[str] = (), top: int = 5) -> dict[str, float]:
        """The `top` likeliest entries of the distribution, markers included."""
        chances = self.distribution(context)
        best = np.argsort(-chances, kind="stable")[:top]
        return {self.words[word]: float(chances[word]) for word in best if chances[word]}
