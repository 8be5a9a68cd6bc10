"""Hashes of words, and tables to look them up in."""

import unicodedata
from functools import cache
from typing import Any

import numpy as np

from tagstream.jit import inner, kernel
from tagstream.pipeline.part import code_points
from tagstream_plugins.redaction.finding.window import CODE, MARK, SPACE, Array, flagged
from tagstream_plugins.tokenizers.characters import plain_forms

SEED, _PRIME = 0x3C6EF372FE94F82B, 0x2545F4914F6CDD1D


@cache
def folded() -> Array:
    """Each character in lower case and without its accent."""
    table = plain_forms().copy()
    for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00)):
        table[code] = ord(unicodedata.normalize("NFD", chr(table[code]))[0])
    return table


@inner(forceinline=True)
def mix(hashed: Any, value: Any) -> Any:
    product = (np.uint64(hashed) + np.uint64(value)) * np.uint64(_PRIME)
    return np.int64(product ^ (product >> np.uint64(32)))


@inner(forceinline=True)
def spell(hashed: Any, letters: Array, fold: Array) -> Any:
    """The hash, extended by some of the window. Case, accents and spaces do not count."""
    for value in letters:
        code = value & CODE
        if not value & (MARK | SPACE):
            hashed = mix(hashed, np.int64(fold[code]) if code < len(fold) else code)
    return hashed


@inner(forceinline=True)
def short(hashed: Any) -> Any:
    return hashed >> 16 & 0x7FFFFFFF


@inner(forceinline=True)
def _place(table: Array, key: Any) -> Any:
    place = key & (len(table) - 1)
    while table[place] >= 0 and table[place] >> 32 != key:
        place = (place + 1) & (len(table) - 1)
    return place


@inner(forceinline=True)
def look_up(table: Array, key: Any) -> Any:
    """The value of a `short` hash, or -1."""
    return np.int64(np.int32(table[_place(table, key)]))


@inner
def first_from(ordered: Array, value: int) -> int:
    """Where the first number that is not under `value` is."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


@inner(forceinline=True)
def holds(ordered: Array, value: int) -> bool:
    place = first_from(ordered, value)
    return place < len(ordered) and ordered[place] == value


@kernel(allocates=False)
def _enter(table: Array, entries: Array) -> None:
    for entry in entries:
        table[_place(table, entry >> 32)] = entry


def table_of(keys: Array, values: Array) -> Array:
    table = np.full(1 << (3 * len(keys) // 2).bit_length(), -1, np.int64)
    _enter(table, (keys.astype(np.int64) & 0x7FFFFFFF) << 32 | values)
    return table


@kernel(allocates=False)
def _spell_each(letters: Array, ends: Array, fold: Array, hashes: Array) -> None:
    for i in range(len(hashes)):
        hashes[i] = spell(np.int64(SEED), letters[ends[i] : ends[i + 1]], fold)


def hashes_of(words: list[str]) -> Array:
    codes = code_points("".join(words))
    letters = np.where(codes < len(flagged()), flagged().take(codes, mode="clip"), codes)
    hashes = np.empty(len(words), np.int64)
    _spell_each(letters, np.cumsum([0, *map(len, words)]), folded(), hashes)
    return hashes


def keys_of(words: list[str]) -> Array:
    return short.py_func(hashes_of(words)).astype(np.int32)
