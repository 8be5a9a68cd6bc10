"""From spellings to the prefix tree that the beam search walks."""

import numpy as np

from tagstream.decode.beam import PLACE


def prefix_tree(
    units: np.ndarray, sizes: np.ndarray, words: np.ndarray, hopes: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """The places, and the words that end at them.

    Spelling i takes the next `sizes[i]` of `units`, spells `words[i]` and scores about `hopes[i]`.
    Places are numbered level by level, so that each one's children lie together, sorted by unit.
    After them come `width` tails.
    """
    offsets = np.cumsum(sizes) - sizes
    reached, going = np.zeros(len(sizes), np.int64), np.arange(len(sizes))
    levels, passed, count = [], [], 1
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
    hope[0] = 0
    best = hope.copy()
    np.maximum.at(best, reached, hopes)
    children = 1 + np.append(0, np.cumsum(np.bincount(parent, minlength=count)))
    ending = np.append(0, np.cumsum(np.bincount(reached, minlength=count)))

    table: np.ndarray = np.zeros(count + width, PLACE)
    tree, tails = table[:count], table[count:]
    tree["unit"], tree["hope"], tree["best"] = np.append(-1, unit), hope, best
    tree["children"], tree["children_end"] = children[:-1], children[1:]
    tree["words"], tree["words_end"] = ending[:-1], ending[1:]
    tails["unit"], tails["children"], tails["children_end"] = np.arange(width), 1, children[1]
    return table, words[np.lexsort((words, reached))]
