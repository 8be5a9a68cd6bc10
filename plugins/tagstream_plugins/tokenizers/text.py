"""The word and character tokenizers. White space is never a step; a blank line ends a sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tagstream.pipeline.part import Part, State, Steps, Text
from tagstream_plugins.tokenizers import scanner
from tagstream_plugins.tokenizers.characters import kinds, plain_forms
from tagstream_plugins.tokenizers.scanner import CURSOR, MEMORY, scan

_INT = np.dtype(np.int64)


class WordTokenizer(Part):
    """Words, numbers, addresses and punctuation; English clitics are words of their own."""

    name = "word"
    stage = "tokenizer"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        #: The sign of an @handle or #hashtag is a step of its own.
        bare_handles: bool = False

    def prepare(self) -> None:
        self.kinds, self.plain, self.mode = kinds(), plain_forms(), self._mode()

    def _mode(self) -> int:
        return scanner.BARE_WORDS if self.config.bare_handles else scanner.WORDS

    def start(self, options: Any = None) -> "Scanning":
        return Scanning(self)


class CharacterTokenizer(WordTokenizer):
    """Characters as a reader sees them, with their accents and modifiers.

    With `runs`, Latin words and numbers (5G, 12.5%) are one step each, so nothing can cut them.
    """

    name = "character"

    @dataclass(frozen=True)
    class Config:
        runs: bool = False

    def _mode(self) -> int:
        return scanner.CHARACTERS_AND_RUNS if self.config.runs else scanner.CHARACTERS


class Scanning(State):
    def __init__(self, tokenizer: WordTokenizer) -> None:
        self.tokenizer = tokenizer
        self.memory = np.zeros(MEMORY, _INT)

    def push(self, text: Text, flush: bool) -> Steps:
        part, memory, room = self.tokenizer, self.memory, len(text.codes) + 1
        spans, ends = np.empty((room, 2), _INT), np.empty(room, _INT)
        made, ended = scan(
            text.codes, text.base, part.mode, flush, part.kinds, part.plain, memory, spans, ends
        )
        return Steps(spans[:made], text, memory.item(CURSOR), ends[:ended])
