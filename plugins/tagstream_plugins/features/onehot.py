"""One-hot features of text: for each step, one id for each template.

A dictionary learnt in training gives each known value its id; an unknown value has none (-1).
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np

from tagstream.jit import OFFSETS, CompiledStep
from tagstream.native.vectors import aligned_zeros
from tagstream.pipeline.compiled import fresh
from tagstream.pipeline.part import Part, Steps, Text
from tagstream.training.counting import add_counts
from tagstream_plugins.features import hashing
from tagstream_plugins.features.hashing import MAX_GRAM, MEMORY
from tagstream_plugins.tokenizers.characters import FOLDED, kinds, plain_forms

_KINDS = ("word", "gram", "list", "prefix", "suffix", "letter", "shape", "gap", "head", "tail")
_TEMPLATE = re.compile(
    rf"(word|shape|gap|head|tail)()|(gram|list)([1-{MAX_GRAM}])"
    r"|(prefix|suffix|letter)([1-9]|[12][0-9])"
)
_ID, _INT = np.dtype(np.int32), np.dtype(np.int64)


class OneHot(Part):
    """The templates:

    word       the token exactly as written
    gramN      the last N tokens in plain form (lower case, and any `variants` replaced)
    listN      the class that the word list gives the last N tokens, joined
    head       the class of the longest listed word that it begins with, and tail ends with
    prefixN    its first N characters, and suffixN its last, in plain form
    letterN    its Nth character as written
    shape      the kinds of its characters
    gap        what came before it: nothing, a space, a line break, or the sentence's start
    """

    name = "one-hot"
    stage = "features"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        templates: tuple[str, ...] = ("word",)

    @classmethod
    def of(
        cls,
        templates: Sequence[str],
        word_list: Mapping[str, int] | None = None,
        variants: Mapping[str, str] | None = None,
    ) -> Self:
        """Features with no dictionary yet, which give keys in place of ids; see `learn`."""
        pairs = [[ord(a), ord(b)] for a, b in (variants or {}).items() if ord(a) < FOLDED]
        words = list(word_list or {})
        arrays: dict[str, np.ndarray] = {
            "variants": np.array(pairs, np.int32).reshape(-1, 2),
            "listed_keys": np.zeros(len(words), np.int32),
            "listed_classes": np.array(list((word_list or {}).values()), np.uint8),
        }
        if words:
            offsets = np.cumsum([0, *map(len, words)])
            plain = _plain_forms(arrays["variants"])
            hashing.list_keys(Text.of("".join(words)).codes, offsets, plain, arrays["listed_keys"])
        return cls({"templates": templates}, arrays)

    def learn(self, sentences: Iterable[Steps], limit: int = 200_000) -> Self:
        """These features with a dictionary: the present one, then the commonest new values."""
        known = self.arrays.get("keys", np.empty(0, _ID))
        bare = type(self)(self.config, {k: v for k, v in self.arrays.items() if k != "keys"})
        found = (fresh(bare).push(steps, steps) for steps in sentences)
        keys, counts = np.empty(0, _ID), np.empty(0, np.int64)
        while block := list(islice(found, 1000)):
            keys, counts = add_counts(keys, counts, np.concatenate(block))
        keys = keys[np.argsort(-counts, kind="stable")]
        keys = np.append(known, keys[~np.isin(keys, known)][:limit])
        return type(self)(self.config, self.arrays | {"keys": keys})

    def prepare(self) -> None:
        templates = []
        for template in self.config.templates:
            match = _TEMPLATE.fullmatch(template)
            self.require(match, f"{template!r} is no template")
            assert match
            kind, n = (group for group in match.groups() if group is not None)
            templates.append((_KINDS.index(kind), int(n or 0)))
        self.width = len(templates)
        self.require(0 < self.width <= 64, "it needs from 1 to 64 templates")
        longest = max(n if kind in (hashing.GRAM, hashing.LIST) else 0 for kind, n in templates)
        self.templates = np.array([*templates, (0, longest)], _INT)

        variants = self.array("variants", np.int32, None, 2)
        self.require(
            ((variants[:, 0] >= 0) & (variants[:, 0] < FOLDED)).all(), "a variant is wrong"
        )
        self.kinds, self.plain = kinds(), _plain_forms(variants)
        listed = self.array("listed_keys", np.int32, None)
        self.listed = _table(listed, self.array("listed_classes", np.uint8, len(listed)))
        self.rows = np.empty((0, 2), _ID)
        if "keys" in self.arrays:
            keys = self.array("keys", np.int32, None)
            self.rows, self.gives = _table(keys, np.arange(len(keys))), len(keys)

    def start(self, options: Any = None) -> CompiledStep:
        tables = self.templates, self.kinds, self.plain, self.listed, self.rows
        memory = np.zeros(MEMORY, _INT)
        return CompiledStep(hashing.one_hot, OFFSETS, (_ID, (self.width,)), tables, [memory])


def _plain_forms(variants: np.ndarray) -> np.ndarray:
    plain = plain_forms().copy()
    plain[variants[:, 0]] = variants[:, 1]
    return plain


def _table(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Never more than half full, so every search ends, and soon."""
    slots = 2 << len(keys).bit_length()
    table = aligned_zeros(slots * 2 * _ID.itemsize).view(_ID).reshape(slots, 2)
    table.fill(-1)
    hashing.fill(table, keys, values.astype(_ID))
    return table
