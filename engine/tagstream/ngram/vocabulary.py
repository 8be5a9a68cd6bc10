"""Words and their numbers."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice, repeat
from typing import Self

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Part

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)


class Vocabulary(tuple[str, ...]):
    """The three markers, then the words. A word's id is its place."""

    ids: dict[str, int]

    def __new__(cls, words: Iterable[str]) -> Self:
        self = super().__new__(cls, dict.fromkeys(chain(MARKERS, words)))
        self.ids = {word: index for index, word in enumerate(self)}
        return self

    @classmethod
    def of(cls, sentences: Iterable[Iterable[str]], size: int | None = None) -> Self:
        """The `size` commonest words, commonest first."""
        if size is not None and size < 1:
            raise TagstreamError(f"A vocabulary needs at least 1 word, not {size}.")
        counted = Counter(chain.from_iterable(sentences)).most_common()
        return cls(islice((word for word, _ in counted if word not in MARKERS), size))

    @classmethod
    def stored_in(cls, part: Part, name: str = "words") -> Self:
        """Read back and check what `to_array` gave."""
        stored = part.array(name, np.uint8, None).tobytes()
        try:
            words = json.loads(stored)
        except (ValueError, RecursionError):
            words = None
        listed = isinstance(words, list) and all(isinstance(word, str) and word for word in words)
        part.require(listed, f"its array {name!r} is not a list of words")
        self = cls(words)
        part.require(list(self) == words, "its words repeat, or do not start with the markers")
        return self

    def to_array(self) -> np.ndarray:
        listed = json.dumps(self, ensure_ascii=False, separators=(",", ":"))
        return np.frombuffer(listed.encode("utf-8", "surrogatepass"), np.uint8)

    def encode(self, words: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.ids.get, words, repeat(UNKNOWN)), np.int32)

    def encode_sentences(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        """All the sentences in one array, each between START and END."""
        ids = self.encode(chain.from_iterable(sentences))
        sentence = np.repeat(np.arange(len(sentences)), [len(words) for words in sentences])
        real = (ids != START) & (ids != END)  # some corpora come with their markers written out
        ids, sentence = ids[real], sentence[real]
        joints = np.flatnonzero(np.diff(sentence, prepend=-1, append=len(sentences)))
        return np.insert(ids, np.repeat(joints, 2), np.tile([END, START], len(joints)))[1:-1]
