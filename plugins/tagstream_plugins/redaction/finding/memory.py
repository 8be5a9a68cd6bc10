"""A stream's memory of what it has found, by hash, so that later mentions are found too.

There are two tables. When the newer is full, the older is emptied and takes its place.
"""

from typing import Any

from tagstream.jit import inner
from tagstream_plugins.redaction.finding.window import Array

MOST = 10_000  # words in a table
_SLOTS = 1 << 14
_COUNT, _NEWER, SIZE = range(2 * _SLOTS, 2 * _SLOTS + 3)


@inner(forceinline=True)
def _slot(memory: Array, first: Any, hashed: Any) -> Any:
    """An entry is 27 bits of the hash, then one more than the kind."""
    place, check = hashed & (_SLOTS - 1), hashed >> 20 & 0x7FFFFFF
    while memory[first + place] and memory[first + place] >> 4 != check:
        place = (place + 1) & (_SLOTS - 1)
    return first + place


@inner(forceinline=True)
def recall(memory: Array, hashed: Any) -> Any:
    """The kind that it was found as, or -1."""
    if not memory[_COUNT]:
        return -1
    entry = memory[_slot(memory, memory[_NEWER], hashed)]
    return ((entry or memory[_slot(memory, _SLOTS - memory[_NEWER], hashed)]) & 15) - 1


@inner
def remember(memory: Array, hashed: int, kind: int) -> None:
    if memory[_COUNT] == MOST:
        memory[_COUNT], memory[_NEWER] = 0, _SLOTS - memory[_NEWER]
        for place in range(memory[_NEWER], memory[_NEWER] + _SLOTS):
            memory[place] = 0
    place = _slot(memory, memory[_NEWER], hashed)
    memory[_COUNT] += not memory[place]
    memory[place] = (hashed >> 20 & 0x7FFFFFF) << 4 | kind + 1
