"""The dense search.

Node number = step << shift | state. Its table holds log scores, then their exponentials: a row
for each state's transitions, one for starting, and one for ending.
"""

import numpy as np

from tagstream.decode.paths import agreed, ancestor, force
from tagstream.jit import inner, kernel

Array = np.ndarray

STEP, ROOT, ALIVE, SPOILT, COUNTERS = range(5)
BEST, NEXT, SMOOTH, RATIO, RINGS = range(5)
TINY = 1e-100  # keeps a surviving path's probability from underflowing to zero


@inner(forceinline=True)
def _extend(
    table: Array, row: Array, tips: Array, shift: int, work: Array, slot: int, back: Array
) -> None:
    """Each state's best way in from the tips (or from the start), and its prior probability."""
    states = len(row)
    best, following, prior = work[BEST], work[NEXT], work[RINGS + 2 * slot + 1]
    before = work[RINGS + 2 * ((slot - 1) & ((len(work) - RINGS) // 2 - 1))]
    for j in range(states):
        following[j], prior[j] = -np.inf, 0.0
    for k in range(max(len(tips), 1)):
        i = tips[k] & ((1 << shift) - 1) if len(tips) else states
        score, weight = (best[i], before[i]) if len(tips) else (0.0, 1.0)
        tip, moves, odds = tips[k], table[0, i], table[1, i]
        for j in range(states):
            better = score + moves[j] > following[j]  # strictly, so ties go to the lowest state
            following[j] = score + moves[j] if better else following[j]
            back[j] = tip if better else back[j]
            prior[j] += weight * odds[j]


@inner
def _best_tips(tips: Array, shift: int, best: Array, endings: Array) -> tuple[int, int]:
    """The best tip, and the best that may end the sentence or else -1."""
    leader, closer, top, closing = -1, -1, -np.inf, -np.inf
    for tip in tips:
        state = tip & ((1 << shift) - 1)
        if best[state] > top:
            leader, top = tip, best[state]
        if best[state] + endings[state] > closing:
            closer, closing = tip, best[state] + endings[state]
    return leader, closer


@inner
def _overdue(
    parents: Array, tips: Array, shift: int, best: Array, endings: Array, root: int, max_lag: int
) -> int:
    """The node to force after `root`: the best path's, unless no path through it could close."""
    leader, closer = _best_tips(tips, shift, best, endings)
    oldest = (((root >> shift) + 2) << shift) - 1
    chosen = ancestor(parents, leader, oldest)
    for tip in tips:
        if endings[tip & ((1 << shift) - 1)] > -np.inf and ancestor(parents, tip, oldest) == chosen:
            return chosen
    return ancestor(parents, closer, oldest) if max_lag and closer >= 0 else chosen


@inner(forceinline=True)
def _prune(
    row: Array, heed: bool, endings: Array, beam: float, work: Array, slot: int, tips: Array
) -> int:
    """Add a step's scores if `heed`, filter, and list the survivors in `tips`; return how many."""
    best, following = work[BEST], work[NEXT]
    filtered, prior = work[RINGS + 2 * slot], work[RINGS + 2 * slot + 1]
    top = closing = loudest = -np.inf
    closer = -1
    for j in range(len(row)):
        score = best[j] = following[j] + (row[j] if heed else 0.0)
        filtered[j] = 0.0
        if score > top:
            top, loudest = score, row[j]
        if score + endings[j] > closing:
            closing, closer = score + endings[j], j
    alive, total = 0, 0.0
    for j in range(len(row) if -np.inf < top < np.inf else 0):
        # The best path that could end here always survives, so that closing succeeds.
        if best[j] > top - beam or j == closer:
            tips[alive] = j
            alive += 1
            best[j] -= top
            gap = min(row[j] - loudest, 300.0) if heed else 0.0
            filtered[j] = prior[j] * (np.exp(gap) if gap else 1.0) + TINY
            total += filtered[j]
    for j in tips[:alive]:
        filtered[j] = filtered[j] / total + TINY
    return alive


@inner(forceinline=True)
def _release(
    table: Array,
    parents: Array,
    shift: int,
    work: Array,
    step: int,
    root: int,
    node: int,
    ending: bool,
    runs: Array,
) -> int:
    """Write the path after `root` up to `node`, with posteriors given the input up to `step`."""
    states, ring = table.shape[2], (len(work) - RINGS) // 2 - 1
    first, last = (root >> shift) + 1, node >> shift
    smooth, ratio = work[SMOOTH], work[RATIO]
    for t in range(step, first - 1, -1):
        filtered, prior = work[RINGS + 2 * (t & ring)], work[RINGS + 2 * (t & ring) + 1]
        total = 0.0
        for i in range(states):
            future = 0.0
            if t == step:
                future = table[1, states + 1, i] + TINY if ending else 1.0
            elif filtered[i] > 0:
                for j in range(states):
                    future += table[1, i, j] * ratio[j]
            smooth[i] = filtered[i] * future
            total += smooth[i]
        scale = 1 / (total + TINY**3)
        if t > first:
            for i in range(states):
                ratio[i] = smooth[i] * scale / (prior[i] + TINY)
        if t <= last:
            run = runs[t - first]
            run.first = run.last = t
            run.state = node & ((1 << shift) - 1)
            run.confidence, run.background = smooth[run.state] * scale, smooth[0] * scale
            run.forced = False
            node = parents[node & (len(parents) - 1)]
    return last - first + 1


@kernel(_nrt=False)
def search_dense(
    table: Array,
    scores: Array,
    ends: Array,
    beam: float,
    max_lag: int,
    ints: Array,
    work: Array,
    runs: Array,
) -> int:
    """Advance over a block of scores; fill `runs`, one a step released, and return how many."""
    states, ring, shift = table.shape[2], (len(work) - RINGS) // 2 - 1, np.int64(0)
    while 1 << shift < states:
        shift += 1
    tips, parents = ints[COUNTERS : COUNTERS + states], ints[COUNTERS + states :]
    endings, best = table[0, states + 1], work[BEST]
    step, root, alive = ints[STEP], ints[ROOT] - 1, ints[ALIVE]
    made = ended = index = 0
    while True:
        ending = ended < len(ends) and ends[ended] <= step
        if not ending and index == len(scores):
            break
        node, forced = root, False
        if ending:
            leader, closer = _best_tips(tips[:alive], shift, best, endings)
            if alive:
                node, forced = (leader, True) if closer < 0 else (closer, False)
            ended, alive = ended + 1, 0
        else:
            row, slot = scores[index], step & ring
            back = parents[slot << shift :]
            _extend(table, row, tips[:alive], shift, work, slot, back)
            for j in range(0 if alive else states):
                back[j] = root
            for heed in (True, False):
                alive = _prune(row, heed, endings, beam, work, slot, tips)
                if alive:
                    break
                ints[SPOILT] = step + 1  # no legal path has a score: go by the transitions alone
            for k in range(alive):
                tips[k] |= step << shift
            step, index = step + 1, index + 1
            if alive:
                node = agreed(parents, tips[:alive], root)
            if alive and node == root and step - 1 - (root >> shift) > max_lag:
                chosen = _overdue(parents, tips[:alive], shift, best, endings, root, max_lag)
                alive, forced = force(parents, tips[:alive], chosen), True
                node = agreed(parents, tips[:alive], root)
        if node != root:
            count = _release(table, parents, shift, work, step - 1, root, node, ending, runs[made:])
            runs[made].forced = forced
            for run in runs[made : made + count]:
                run.forced |= run.first + 1 == ints[SPOILT]
            made, root = made + count, node
    ints[STEP], ints[ROOT], ints[ALIVE] = step, root + 1, alive
    return made
