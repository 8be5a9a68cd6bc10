"""The kernels of a user's dictionary.

A trie's `edges` are an open-addressed table of (parent and character, child). Node 0 is the root,
so a child of 0 means that there is none. Each node has (flags, tag).
"""

from typing import Any

import numpy as np

from tagstream.jit import FULL, codes_of, ends_of, hold, inner, kernel, queued, spans_of
from tagstream_plugins.tokenizers.characters import LINE_BREAK, SPACE

Array = np.ndarray

IS_ENTRY, HAS_CHILDREN = 1, 2  # a node's flags
# A stream's memory: how many steps it has given, and has looked for an entry at or passed in one;
# the last entry's end and tag; and how many rows are held.
GIVEN, SEEN, UNTIL, TAG, SPANS, SCORES, MEMORY = range(7)
NO_TAG = -1
BLANK = ord(" ")
UNLIKELY = -1000.0  # a log score that loses to any other, but leaves a path open


@inner
def _slot(edges: Array, node: int, code: int) -> int:
    key = node << 21 | code
    slot = (key * 0x5851F42D4C957F2D >> 31) & (len(edges) - 1)
    while edges[slot, 1] and edges[slot, 0] != key:
        slot = (slot + 1) & (len(edges) - 1)
    return slot


@kernel
def build_trie(codes: Array, offsets: Array, tags: Array, edges: Array, nodes: Array) -> None:
    made = 0
    for entry in range(len(tags)):
        node = np.int64(0)
        for at in range(offsets[entry], offsets[entry + 1]):
            code = np.int64(codes[at])
            slot = _slot(edges, node, code)
            if not edges[slot, 1]:
                made += 1
                edges[slot, 0], edges[slot, 1] = node << 21 | code, made
            nodes[node, 0] |= HAS_CHILDREN
            node = edges[slot, 1]
        nodes[node, 0] |= IS_ENTRY
        nodes[node, 1] = tags[entry]


@inner
def _follow(edges: Array, node: int, codes: Array, kinds: Array) -> int:
    """The node that these characters lead to, or 0. Any run of spaces counts as one."""
    spaced = False
    for code in codes:
        if kinds[code] == LINE_BREAK:
            return 0
        if not (spaced and kinds[code] == SPACE):
            spaced = kinds[code] == SPACE
            node = edges[_slot(edges, node, np.int64(BLANK if spaced else code)), 1]
            if not node:
                break
    return node


@inner
def _look(
    block: Any, edges: Array, nodes: Array, kinds: Array, memory: Array, held: Array,
    first: int, stop: int, closed: bool,
) -> bool:  # fmt: skip
    """Note the longest entry among the queue's steps from `first` to before `stop`, if any.

    False if it may yet prove to be longer, which it cannot once the sentence is `closed`.
    """
    codes, spans, count = codes_of(block), spans_of(block), memory[SPANS]
    node: Any = np.int64(0)
    at, length, tag = queued(held, count, spans, first, node) - block.base, 0, NO_TAG
    for step in range(first, stop):
        end = queued(held, count, spans, step, np.int64(1)) - block.base
        node, at = _follow(edges, node, codes[at:end], kinds), end
        if node and nodes[node, 0] & IS_ENTRY:
            length, tag = step + 1 - first, nodes[node, 1]
        if not (node and nodes[node, 0] & HAS_CHILDREN):
            closed = True
            break
    if closed:
        memory[UNTIL], memory[TAG] = memory[SEEN] + length, tag
        memory[SEEN] += max(length, 1)
    return closed


@inner(forceinline=True)
def _mask(scores: Array, roles: Array, ends: bool, tag: int) -> None:
    """Forbid the states that do not, or do, end a word. `roles` has their (tag, begins, ends)."""
    for state in range(len(roles)):
        score = max(scores[state], UNLIKELY)
        if (roles[state, 2] > 0) != ends:
            score = -np.inf
        elif tag != NO_TAG and tag != roles[state, 0]:
            score += UNLIKELY
        scores[state] = score


@inner
def dictionary(
    block: Any, scores: Array, out: Array, edges: Array, nodes: Array, kinds: Array, cut: bool,
    roles: Array, memory: Array, held_scores: Array, held: Array,
) -> int:  # fmt: skip
    """A step waits until it is known to be in an entry, or whether one begins after it.

    With `cut`, white space outside an entry comes between words.
    """
    codes, spans, ends, given = codes_of(block), spans_of(block), ends_of(block), memory[GIVEN]
    steps, scored = memory[SPANS] + len(spans), memory[SCORES] + len(scores)
    if steps - scored + len(held_scores) > len(held):
        return FULL
    made: Any = np.int64(0)
    ended = 0
    while made < min(scored, steps):
        step = given + made
        while ended < len(ends) and ends[ended] <= step:
            ended += 1
        closed = ended < len(ends)
        stop = min(ends[ended] - given, steps) if closed else steps
        if memory[SEEN] == step and not _look(
            block, edges, nodes, kinds, memory, held, made, stop, closed
        ):
            break
        in_entry, tag = step < memory[UNTIL], memory[TAG]
        ends_word = step + 1 == memory[UNTIL] if in_entry else made + 1 == stop
        if not in_entry and made + 1 == stop and not closed:
            break
        if not in_entry and made + 1 < stop:
            if not _look(block, edges, nodes, kinds, memory, held, made + 1, stop, closed):
                break
            start = queued(held, memory[SPANS], spans, made + 1, np.int64(0)) - block.base
            after_space = 0 < start <= len(codes) and kinds[codes[start - 1]] >= SPACE
            ends_word = memory[UNTIL] > step + 1 or (cut and after_space)
        for state in range(len(roles)):
            out[made, state] = queued(held_scores, memory[SCORES], scores, made, state)
        if in_entry or ends_word:
            _mask(out[made], roles, ends_word, tag if in_entry else NO_TAG)
        made += 1
    if scored - made > len(held_scores):
        raise IndexError  # the stage before gave more rows than there are steps
    memory[SPANS] = hold(held, memory[SPANS], spans, made)
    memory[SCORES] = hold(held_scores, memory[SCORES], scores, made)
    memory[GIVEN] += made
    return made
