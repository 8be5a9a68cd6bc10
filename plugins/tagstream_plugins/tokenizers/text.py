"""The text tokenizers. White space is never a step; a blank line ends a sentence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tagstream.jit import CompiledStep
from tagstream.pipeline.part import Part
from tagstream_plugins.tokenizers import english, scanner
from tagstream_plugins.tokenizers.characters import kinds, plain_forms


class WordTokenizer(Part):
    """Words, numbers, addresses and punctuation.

    A language's rules are lists of words in lower case, of up to eight ASCII characters, with
    spaces between. They are English unless they are given.
    """

    name = "word"
    stage = "tokenizer"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        #: The sign of an @handle or #hashtag is a step of its own.
        bare_handles: bool = False
        #: Endings with an apostrophe that are words of their own.
        clitics: str = english.CLITICS
        #: Letters that stay with a number before them.
        ordinals: str = english.ORDINALS
        #: Words that keep a full stop after them.
        abbreviations: str = english.ABBREVIATIONS
        #: Two words that are written as one, with a bar where they meet.
        contractions: str = english.CONTRACTIONS

    @classmethod
    def suiting(cls, texts: Iterable[str]) -> Self:
        """With the English rules only if these texts are English."""
        return cls(None if english.is_english(texts) else cls.Config(False, "", "", "", ""))

    def prepare(self) -> None:
        config = self.config
        lists = {
            scanner.CLITIC: config.clitics,
            scanner.ORDINAL: config.ordinals,
            scanner.ABBREVIATION: config.abbreviations,
        }
        rules = [(word, rule) for rule, words in lists.items() for word in words.split()]
        for pair in config.contractions.split():
            first, _, second = pair.partition("|")
            self.require(first and second, f"the contraction {pair!r} needs a bar inside it")
            rules.append((first + second, len(second)))
        cut = [word for word, rule in rules if rule & scanner.SECOND]
        self.require(len(set(cut)) == len(cut), "it cuts a contraction in two ways")
        for word, _ in rules:
            self.require(re.fullmatch("[a-z']{1,8}", word), f"{word!r} cannot be in a rule")
        self.rules = np.zeros((2, len(rules)), np.int64)
        self.rules[0] = scanner.packed(" ".join(word for word, _ in rules))
        self.rules[1] = [rule for _, rule in rules]
        self.mode = scanner.BARE_WORDS if config.bare_handles else scanner.WORDS

    def start(self, options: Any = None) -> CompiledStep:
        tables = self.mode, kinds(), plain_forms(), self.rules
        memory = np.zeros(scanner.MEMORY, np.int64)
        return CompiledStep(scanner.scan, np.uint32, (np.int64, (2,)), tables, [memory])


class CharacterTokenizer(WordTokenizer):
    """Characters as a reader sees them, with their accents and modifiers.

    With `runs`, Latin words, numbers (5G, 12.5%) and web and e-mail addresses are one step each.
    """

    name = "character"

    @dataclass(frozen=True)
    class Config:
        runs: bool = False

    def prepare(self) -> None:
        self.rules = np.zeros((2, 0), np.int64)
        self.mode = scanner.CHARACTERS_AND_RUNS if self.config.runs else scanner.CHARACTERS


class PhraseTokenizer(WordTokenizer):
    """Cuts only where a sentence might end: after a word's closing punctuation (but for a comma),
    at a line break, or before a word that does not begin with a small letter.

    The first word after such punctuation or a line break is a step alone.
    """

    name = "phrase"

    @dataclass(frozen=True)
    class Config:
        pass

    def prepare(self) -> None:
        self.rules, self.mode = np.zeros((2, 0), np.int64), scanner.PHRASES
