"""The kernels of a user's dictionary.

A trie's `edges` are an open-addressed table of (parent and character, child). Node 0 is the root,
so a child of 0 means that there is none. Each node has (flags, tag).
"""

import numpy as np

from tagstream.jit import inner, kernel
from tagstream_plugins.tokenizers.characters import LINE_BREAK, SPACE

Array = np.ndarray

IS_ENTRY, HAS_CHILDREN = 1, 2  # a node's flags
BEGINS, GOES_ON, ENDS = 1, 2, 4  # a step's marks; with none, the model decides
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


@kernel
def match(
    codes: Array, spans: Array, ends: Array, edges: Array, nodes: Array, kinds: Array, cut: bool
) -> Array:
    """(mark, tag) for each step, up to the first where an entry may yet prove to begin.

    With `cut`, white space outside an entry comes between words.
    """
    marks = np.zeros((len(spans), 2), np.int32)
    first = ended = 0
    while first < len(spans):
        while ended < len(ends) and ends[ended] <= first:
            ended += 1
        limit = min(ends[ended], len(spans)) if ended < len(ends) else len(spans)
        node, last, tag, start = np.int64(0), -1, NO_TAG, spans[first, 0]
        at, growing = start, True
        for step in range(first, limit):
            node, at = _follow(edges, node, codes[at : spans[step, 1]], kinds), spans[step, 1]
            if node and nodes[node, 0] & IS_ENTRY:
                last, tag = step, nodes[node, 1]
            growing = node > 0 and nodes[node, 0] & HAS_CHILDREN > 0
            if not growing:
                break
        if growing and ended == len(ends):
            break
        for step in range(first, last + 1):
            marks[step, 0], marks[step, 1] = ENDS if step == last else GOES_ON, tag
        after_space = 0 < start <= len(codes) and kinds[codes[start - 1]] >= SPACE
        if last >= 0 or (cut and after_space) or (ended > 0 and ends[ended - 1] == first):
            marks[first, 0] |= BEGINS
        first = max(first, last) + 1
    return marks[:first]


@kernel
def mask(scores: Array, marks: Array, roles: Array) -> None:
    """Forbid the states that go against the marks. `roles` holds each one's (tag, begins, ends)."""
    for step in range(min(len(scores), len(marks))):
        mark, tag = marks[step, 0], marks[step, 1]
        in_entry = mark & (GOES_ON | ENDS) > 0
        # The last step marked is only ever scored at a sentence's end.
        if in_entry or step + 1 == len(marks) or marks[step + 1, 0] & BEGINS:
            for state in range(len(roles)):
                score = max(scores[step, state], UNLIKELY)
                if (roles[state, 2] > 0) == (mark & GOES_ON > 0):
                    score = -np.inf
                elif in_entry and tag != NO_TAG and tag != roles[state, 0]:
                    score += UNLIKELY
                scores[step, state] = score
