"""How both searches keep, release and force their paths.

Paths form a tree of numbered nodes, in which a parent's number is lower than its child's.
`parents` is a ring whose length is a power of two. The `root` is the last node released, and the
`tips` are the nodes at which the surviving paths end.
"""

import numpy as np

from tagstream.jit import inner

Array = np.ndarray

# Steps `first` to `last`, inclusive, were spent in `state`. `background` is the probability that
# they were spent in state 0, which by convention stands for "nothing here".
RUN = np.dtype(
    [
        ("first", "i8"),
        ("last", "i8"),
        ("state", "i4"),
        ("confidence", "f4"),
        ("background", "f4"),
        ("forced", "?"),
    ],
    align=True,
)


@inner(forceinline=True)
def ancestor(parents: Array, node: int, limit: int) -> int:
    """The newest node on `node`'s path whose number is at most `limit`."""
    while node > limit:
        node = parents[node & (len(parents) - 1)]
    return node


@inner(forceinline=True)
def agreed(parents: Array, tips: Array, root: int) -> int:
    """The newest node that every tip's path passes through."""
    shared = tips[0]
    for tip in tips:
        while tip != shared and shared != root:
            tip = ancestor(parents, tip, shared)
            shared = ancestor(parents, shared, tip)
    return shared


@inner
def force(parents: Array, tips: Array, chosen: int) -> int:
    """Keep the tips whose paths pass through `chosen`, at the front; return how many."""
    kept = 0
    for tip in tips:
        if ancestor(parents, tip, chosen) == chosen:
            tips[kept] = tip
            kept += 1
    return kept
