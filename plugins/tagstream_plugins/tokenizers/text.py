"""The word and character tokenizers. White space is never a step; a blank line ends a sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tagstream.stage import NO_ENDS, Part, State, Steps, Text
from tagstream_plugins.tokenizers import scanner
from tagstream_plugins.tokenizers.characters import kinds, plain_forms
from tagstream_plugins.tokenizers.scanner import COUNTERS, CURSOR, MADE, scan

_INT = np.dtype(np.int64)


class WordTokenizer(Part):
    """Words, numbers, addresses and punctuation; English clitics are words of their own."""

    name = "word"
    stage = "tokenizer"
    forgets = True
    mode = scanner.WORDS

    def prepare(self) -> None:
        self.kinds, self.plain = kinds(), plain_forms()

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

    def prepare(self) -> None:
        super().prepare()
        self.mode = scanner.CHARACTERS_AND_RUNS if self.config.runs else scanner.CHARACTERS


class Scanning(State):
    def __init__(self, tokenizer: WordTokenizer) -> None:
        self.tokenizer = tokenizer
        self.counters = np.zeros(COUNTERS, _INT)

    def push(self, text: Text, flush: bool) -> Steps:
        part, counters = self.tokenizer, self.counters
        rows = scan(text.codes, text.base, part.mode, flush, part.kinds, part.plain, counters)
        made, settled = counters.item(MADE), counters.item(CURSOR)
        if made == len(rows):
            return Steps(rows, text, settled, NO_ENDS)
        return Steps(rows[:made], text, settled, rows[made:, 0].copy())
