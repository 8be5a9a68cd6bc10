"""A user's dictionary: a stage before the decoder that leaves it no way to cut an entry.

Entries match whole steps, exactly as written, leftmost first and then longest.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from tagstream.decode import Viterbi
from tagstream.errors import TagstreamError
from tagstream.jit import CompiledStep
from tagstream.pipeline.part import Part, Text
from tagstream_plugins.tasks.tagging.dictionary_kernels import (
    MEMORY,
    NO_TAG,
    build_trie,
    dictionary,
)
from tagstream_plugins.tasks.tagging.labeller import MAX_SPAN, SpanLabeller
from tagstream_plugins.tasks.tagging.word_states import WordStates
from tagstream_plugins.tokenizers.characters import kinds

_JIEBA_LINE = re.compile(r"(.+?)(?: ([0-9]+))?(?: ([A-Za-z_]+))?")
_JIEBA_TAG = re.compile(r"[a-z]|eng|n[grstz]|nr(t|fg)|[adv][dgn]|[dmrtz][fgqrz]|u[dgjlvz]|v[iq]")


def with_dictionary(parts: Sequence[Part], entries: Sequence[str]) -> list[Part]:
    """`parts` with the dictionary whose lines are `entries`."""
    *front, decoder, labeller = parts
    if isinstance(decoder, WordStates):
        *front, decoder = *front, *decoder.in_two_stages()
    if not isinstance(labeller, SpanLabeller) or not isinstance(decoder, Viterbi):
        raise TagstreamError("This model cannot take a dictionary.")
    if all(state.ends for state in labeller.scheme.states):
        raise TagstreamError("This model never joins tokens, so it cannot take a dictionary.")
    trie = _compile(tuple(entries), tuple(labeller.tags))
    # Entries may hold spaces, so ending words at white space becomes the dictionary's job.
    return [*front, Dictionary(trie, labeller), decoder, labeller.but(unspaced=False)]


def read_entries(lines: Sequence[str], tags: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each word and the number of its tag, from lines of `word [frequency] [tag]`."""
    numbers = {tag: number for number, tag in enumerate(tags)}
    for number, line in enumerate(lines, 1):
        whole = " ".join(line.split())
        if not whole:
            continue
        word, frequency, tag = _JIEBA_LINE.fullmatch(whole).groups()  # type: ignore[union-attr]
        is_tag = tag and (tag in numbers or _JIEBA_TAG.fullmatch(tag))
        if "\t" in line.strip():
            word = " ".join(line.strip().split("\t")[0].split())
        elif tag and not is_tag and (not tag.islower() or (word[-1].isascii() and not frequency)):
            word, frequency = whole, None  # Nova Pad, machine learning
        elif word != whole and not is_tag and (word[-1].isascii() or not frequency):
            yield whole, NO_TAG  # iPhone 15 may be a name, or a word and its frequency
        if len(word) > MAX_SPAN:
            raise TagstreamError(f"Dictionary line {number} is over {MAX_SPAN} characters long.")
        if not frequency or frequency.strip("0"):  # to jieba, 0 means "not a word"
            yield word, numbers.get(tag, NO_TAG)


class Trie:
    def __init__(self, entries: dict[str, int]) -> None:
        offsets = np.cumsum([0, *map(len, entries)])
        self.edges = np.zeros((2 << int(offsets[-1]).bit_length(), 2), np.int64)
        self.nodes = np.zeros((offsets[-1] + 1, 2), np.int32)
        tags = np.array(list(entries.values()), np.int32)
        build_trie(Text.of("".join(entries)).codes, offsets, tags, self.edges, self.nodes)
        self.longest = max(map(len, entries), default=1)


@lru_cache(maxsize=4)
def _compile(lines: tuple[str, ...], tags: tuple[str, ...]) -> Trie:
    return Trie(dict(read_entries(lines, tags)))


class Dictionary(Part):
    """It belongs to a stream's options, so it is never saved with a model."""

    name = "dictionary"
    forgets = True

    def __init__(self, trie: Trie, labeller: SpanLabeller) -> None:
        super().__init__()
        self.trie, self.roles, self.unspaced = trie, labeller.roles, labeller.unspaced
        self.takes = self.gives = len(self.roles)
        self.look_ahead = trie.longest  # a step must know whether an entry begins after it

    def start(self, options: Any) -> CompiledStep:
        scores, waiting = (np.float32, (len(self.roles),)), self.look_ahead + 2
        return CompiledStep(
            dictionary,
            takes=scores,
            gives=scores,
            tables=(self.trie.edges, self.trie.nodes, kinds(), self.unspaced, self.roles),
            state=(np.zeros(MEMORY, np.int64), np.zeros(waiting, scores)),
            growing=[np.zeros((waiting + MAX_SPAN, 2), np.int64)],
            holds=waiting,
        )
