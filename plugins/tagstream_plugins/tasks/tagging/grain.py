"""The coarse grain of Chinese words: a filter that joins neighbours which spell a common word.

The words are those of the model's own list, whose classes end in three bits of commonness.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.jit import SPAN, CompiledStep, codes_of, inner
from tagstream.pipeline.part import Part, State
from tagstream_plugins.features.hashing import listed_class
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging.dictionary import read_entries
from tagstream_plugins.tasks.tagging.labeller import MAX_SPAN
from tagstream_plugins.tokenizers.characters import PUNCTUATION

Array = np.ndarray

LONGEST = 4  # characters in a listed word
# How common a word must be, as the logarithm to base 4 of its count. A word and a suffix nearly
# always belong together, while two single characters are often neighbours by chance.
WITH_SUFFIX, USUAL, PAIR = 0, 2, 3


class Grain(Part):
    """It belongs to a stream's options, so it is never saved with a model."""

    name = "grain"
    stage = "filter"
    forgets = True
    look_ahead = LONGEST - 1 + MAX_SPAN  # a word waits for the next, however long that is

    def __init__(self, parts: Sequence[Any], dictionary: Sequence[str]) -> None:
        """The entries of a user's `dictionary` are joined to nothing."""
        super().__init__()
        stages = {part.stage: part for part in parts}
        self.features, self.tags = stages.get("features"), stages["labeller"].tags
        if not isinstance(self.features, OneHot) or "list2" not in self.features.config.templates:
            raise TagstreamError("This model has no word list, so its only grain is 'fine'.")
        entries = dict(read_entries(dictionary, self.tags))
        self.entries = OneHot.of(["list1"], {word: 0 for word in entries if len(word) < LONGEST})

    def start(self, options: Any) -> State:
        known: Any = self.features
        return CompiledStep(
            join,
            takes=SPAN,
            gives=SPAN,
            tables=(
                known.kinds,
                known.plain,
                known.listed,
                self.entries.plain,
                self.entries.listed,
                options.grain == "search",
            ),
            state=[np.zeros(LONGEST, SPAN), np.zeros(1, np.int64)],
            holds=LONGEST,
            yields=2,
            tags=self.tags,
        )


@inner(forceinline=True)
def _joinable(
    codes: Array, base: int, held: Array, plain: Array, listed: Array, exact: Array, entries: Array
) -> int:
    """How many of the `held` words, from the first, make the longest common word."""
    start, best = held[0].start, 1
    for index in range(len(held)):
        word = held[index]
        size = word.end - start
        if size > LONGEST or (index and word.start > held[index - 1].end):
            break
        own = codes[word.start - base : word.end - base]
        if len(entries) > 2 and listed_class(own, exact, entries) >= 0:
            break
        found = listed_class(codes[start - base : word.end - base], plain, listed) if index else -1
        least = PAIR if size == 2 else WITH_SUFFIX if len(own) == index == 1 else USUAL
        if found >= 0 and found % 8 >= least:
            best = index + 1
    return best


@inner
def join(
    block: Any, words: Array, out: Array, kinds: Array, plain: Array, listed: Array, exact: Array,
    entries: Array, with_parts: bool, held: Array, count: Array,
) -> int:  # fmt: skip
    """`with_parts`, a word that was joined is followed by its parts."""
    codes, made, waiting = codes_of(block), 0, count[0]
    for index in range(len(words) + 1):
        if index < len(words):
            held[waiting] = words[index]
            waiting += 1
        while waiting:
            end = held[waiting - 1].end
            is_last = index == len(words) and (block.flush or block.settled > end)
            is_stop = kinds[codes[end - 1 - block.base]] == PUNCTUATION
            if not (is_last or is_stop or end - held[0].start >= LONGEST):
                break
            taken = _joinable(codes, block.base, held[:waiting], plain, listed, exact, entries)
            out[made] = held[0]
            word, made, waiting = out[made], made + 1, waiting - taken
            for part in held[1:taken]:
                word.end, word.confidence = part.end, min(word.confidence, part.confidence)
                word.forced |= part.forced
            for at in range(taken if with_parts and taken > 1 else 0):
                out[made] = held[at]
                made += 1
            for at in range(waiting):
                held[at] = held[at + taken]
    count[0] = waiting
    if waiting:
        block.settled = held[0].start
    return made
