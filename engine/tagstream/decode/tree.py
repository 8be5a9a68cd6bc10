"""From spellings to the prefix trees that the beam search walks."""

import numpy as np

from tagstream.decode.records import PLACE


def prefix_trees(
    units: np.ndarray,
    sizes: np.ndarray,
    roots: np.ndarray,
    arcs: np.ndarray,
    trees: int,
    width: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The places, and the arcs in the order of the places at which they end.

    Spelling i takes the next `sizes[i]` of `units`, from the root `roots[i]` to `arcs[i]`.
    Places are numbered level by level, so that each one's children lie together, sorted by unit.
    After them come `width` tails.
    """
    offsets, hopes = np.cumsum(sizes) - sizes, arcs["score"].copy()
    reached, going = roots.astype(np.int64), np.arange(len(sizes))
    levels, passed, count = [], [], trees
    for depth in range(sizes.max()):
        going = going[sizes[going] > depth]
        passed.append((reached[going], hopes[going]))
        edges = reached[going] * width + units[offsets[going] + depth]
        level, index = np.unique(edges, return_inverse=True)
        levels.append(level)
        reached[going], count = count + index, count + len(level)
    parent, unit = np.divmod(np.concatenate(levels), width)

    hope = np.full(count, -np.inf, np.float32)
    for places, scores in passed:
        np.maximum.at(hope, places, scores)
    hope[:trees] = 0
    best = hope.copy()
    np.maximum.at(best, reached, hopes)
    children = trees + np.append(0, np.cumsum(np.bincount(parent, minlength=count)))
    ending = np.append(0, np.cumsum(np.bincount(reached, minlength=count)))

    table: np.ndarray = np.zeros(count + width, PLACE)
    table["unit"] = np.concatenate([np.full(trees, -1), unit, np.arange(width)])
    tree = table[:count]
    tree["hope"], tree["best"] = hope, best
    tree["children"], tree["children_end"] = children[:-1], children[1:]
    tree["arcs"], tree["arcs_end"] = ending[:-1], ending[1:]
    return table, arcs[np.lexsort((arcs["word"], reached))]
