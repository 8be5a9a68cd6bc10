"""The kernels that turn tokens into 31-bit keys, and keys into rows of a table."""

from typing import Any

import numpy as np

from tagstream.jit import codes_of, ends_of, inner, kernel
from tagstream.native.vectors import prefetch
from tagstream_plugins.tokenizers.characters import FOLDED, MARK, SPACE, UPPER

Array = np.ndarray

WORD, GRAM, LIST, PREFIX, SUFFIX, LETTER, SHAPE, GAP, HEAD, TAIL = range(10)
MAX_GRAM = 6
SHORTEST_PART, LONGEST_PART = 3, 16
# A stream's memory: the hash of its last 0, 1, 2... steps (0 if the sentence has had too few),
# then how many steps it has had, and how many when its sentence began.
STEPS, BEGAN, MEMORY = range(MAX_GRAM + 1, MAX_GRAM + 4)
SEED, PRIME = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


@inner(forceinline=True)
def _mix(hashed: Any, value: Any) -> Any:
    # Unsigned: Numba tells LLVM that signed products never overflow, and keys go into model files.
    product = np.uint64(hashed ^ value) * np.uint64(PRIME)
    return np.int64(product ^ (product >> np.uint64(29)))


@inner(forceinline=True)
def _key(hashed: int, salt: int) -> int:
    return (_mix(hashed, salt) >> 20) & 0x7FFFFFFF


@inner(forceinline=True)
def _extend(hashed: int, codes: Array, plain: Array) -> int:
    for code in codes:
        hashed = _mix(hashed, np.int64(plain[code] if code < FOLDED else code))
    return hashed


@inner(forceinline=True)
def _slot(table: Array, key: int) -> int:
    """Where `key` is in an open-addressed table of (key, value), or would go."""
    slot = key & (len(table) - 1)
    # One branch, not two: whether a key will be found is more than the processor can guess.
    while (table[slot, 0] != key) & (table[slot, 0] != -1):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inner(forceinline=True)
def listed_class(codes: Array, plain: Array, listed: Array) -> int:
    """A word's class, from a `OneHot`'s `plain` and `listed`; -1 if it is not in the list."""
    return listed[_slot(listed, _key(_extend(np.int64(SEED), codes, plain), LIST)), 1]


@kernel(allocates=False)
def fill(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        slot = _slot(table, np.int64(keys[i]))
        table[slot, 0], table[slot, 1] = keys[i], values[i]


@kernel(allocates=False)
def list_keys(codes: Array, offsets: Array, plain: Array, keys: Array) -> None:
    """The key of each word of a word list."""
    for i in range(len(keys)):
        keys[i] = _key(_extend(np.int64(SEED), codes[offsets[i] : offsets[i + 1]], plain), LIST)


@inner(forceinline=True)
def _shape(token: Array, kinds: Array) -> Any:
    """The kinds of its characters, with runs cut to two, and the marks among them."""
    hashed, last, run, parts = np.int64(SEED), np.int64(-1), 0, 0
    for code in token:
        kind = np.int64(code if code < 128 and kinds[code] > MARK else kinds[code])
        run, last = run + 1 if kind == last else 1, kind
        if run <= 2 and parts < 8 and kind != MARK:
            hashed, parts = _mix(hashed, kind), parts + 1
    return hashed


@inner
def _part(token: Array, tail: bool, kinds: Array, plain: Array, listed: Array) -> int:
    """The class of the longest listed word that its letters begin or end with; -1 if none."""
    start, end = 0, len(token)
    while start < end and kinds[token[start]] > UPPER:
        start += 1
    while start < end and kinds[token[end - 1]] > UPPER:
        end -= 1
    for size in range(min(end - start, LONGEST_PART), SHORTEST_PART - 1, -1):
        part = token[end - size : end] if tail else token[start : start + size]
        found = listed_class(part, plain, listed)
        if found >= 0:  # a short word is often there by chance, so its class is kept apart
            return 3 * found + (size == end - start) + (size == end - start or size > 4)
    return -1


@inner
def one_hot(
    block: Any, spans: Array, ids: Array, templates: Array, kinds: Array, plain: Array,
    listed: Array, rows: Array, memory: Array,
) -> int:  # fmt: skip
    """Fill `ids` with each step's row for each template, or its key if `rows` is empty."""
    codes, base, ends = codes_of(block), block.base, ends_of(block)
    ended, seed = 0, np.int64(SEED)
    for step in range(len(spans) + 1):
        while ended < len(ends) and ends[ended] <= memory[STEPS]:
            ended += 1
            memory[BEGAN] = memory[STEPS]
        if step == len(spans):
            break
        start = spans[step, 0] - base
        token = codes[start : spans[step, 1] - base]
        known = memory[STEPS] - memory[BEGAN] + 1
        memory[0], memory[STEPS] = seed, memory[STEPS] + 1
        for n in range(templates[-1, 1], 0, -1):
            memory[n] = _extend(memory[n - 1], token, plain)
        for column in range(len(templates) - 1):
            template, n = templates[column, 0], templates[column, 1]
            hashed: Any = seed
            if template == GRAM:
                hashed = memory[n] if n <= known else seed
            elif template == LIST:
                ids[step, column] = key = _key(memory[n], LIST) if n <= known else -1
                prefetch(listed, 2 * (key & (len(listed) - 1)))
                continue
            elif template == PREFIX:
                hashed = _extend(seed, token[:n], plain)
            elif template == SUFFIX:
                hashed = _extend(seed, token[max(len(token) - n, 0) :], plain)
            elif template == WORD:
                for code in token:
                    hashed = _mix(hashed, np.int64(code))
            elif template == LETTER:
                hashed = np.int64(token[n - 1]) if n <= len(token) else 0
            elif template == SHAPE:
                hashed = _shape(token, kinds)
            elif template >= HEAD:
                hashed = np.int64(_part(token, template == TAIL, kinds, plain, listed))
            elif known > 1 and 0 < start <= len(codes):
                hashed = np.int64(max(kinds[codes[start - 1]], SPACE - 1))
            ids[step, column] = key = _key(_mix(seed, hashed), template * 64 + n)
            prefetch(rows, 2 * (key & (len(rows) - 1)))
    # The tables are read in a loop of their own, by when their cache lines have arrived.
    for column in range(ids.shape[1]):
        template, n = templates[column, 0], templates[column, 1]
        for step in range(len(spans)):
            key = np.int64(ids[step, column])
            if template == LIST:
                found = listed[_slot(listed, key), 1]
                key = _key(_mix(seed, np.int64(found)), LIST * 64 + n)
            ids[step, column] = rows[_slot(rows, key), 1] if len(rows) else key
    return len(spans)
