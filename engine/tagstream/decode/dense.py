"""The dense search: online, or over a whole sequence. Both are `_advance` and `_source`.

Node number = step << shift | state. Its table holds log scores, then their exponentials: a row
for each state's transitions, one for starting, and one for ending.
"""

from typing import Any

import numpy as np
from numba import carray

from tagstream.decode.paths import agreed, ancestor, force
from tagstream.jit import ends_of, inner, kernel
from tagstream.native.unrolling import Size, more, registers, trailing_zeros
from tagstream.native.vectors import CACHE_LINE, prefetch

Array = np.ndarray

STEP, ROOT, ALIVE, SPOILT, COUNTERS = range(5)
BEST, NEXT, SMOOTH, RATIO, RINGS = range(5)
SOURCES, EARLIER = SMOOTH, RATIO  # `_release` needs those rows only between steps
LEADING = 2.5  # nats behind the best; it changes only the speed
AHEAD = 6  # steps whose scores are fetched before they are needed
TINY = 1e-100  # keeps a surviving path's probability from underflowing to zero


@inner(forceinline=True)
def _advance(moves: Array, best: Array, sources: Any, following: Array, states: int) -> None:
    """Viterbi's recurrence: raise each state's score to that of its best way in from `sources`."""
    count = len(sources)
    for k in range(0, count - 3, 4):  # four at a time, for fewer stores
        a, b = np.uint32(sources[k]), np.uint32(sources[k + 1])
        c, d = np.uint32(sources[k + 2]), np.uint32(sources[k + 3])
        from_a, from_b, from_c, from_d = best[a], best[b], best[c], best[d]
        for j in range(states):
            one = more(from_a + moves[a, j], from_b + moves[b, j])
            other = more(from_c + moves[c, j], from_d + moves[d, j])
            following[j] = more(following[j], more(one, other))
    for k in range(count & ~3, count):
        a = np.uint32(sources[k])
        from_a = best[a]
        for j in range(states):
            following[j] = more(following[j], from_a + moves[a, j])


@inner(forceinline=True)
def _source(moves_in: Array, best: Array, sources: Any, score: float) -> int:
    """Which of `sources` gave a state its `score`. Ties go to the lowest.

    Finding it again for the few states that need it is cheaper than noting it for all.
    """
    found = len(best) - 1
    for source in sources:
        i = np.uint64(source)  # in arithmetic, since a branch here is often mispredicted
        found = min(found, np.int64(i) + len(best) * (best[i] + moves_in[i] != score))
    return found


@inner(forceinline=True)
def _advance_between(
    moves: Array,
    best: Array,
    reach: Array,
    low: float,
    high: float,
    listed: Array,
    following: Array,
) -> None:
    """`_advance` from the states whose best way out scores from `low` up to `high`."""
    count = np.uint64(0)  # an unsigned index needs no check for wrapping
    for start in range(0, len(best), 64):
        chosen = np.uint64(0)  # as bits, since that vectorises
        for i, score in enumerate(reach[start : start + 64]):
            chosen |= np.uint64((score >= low) & (score < high)) << np.uint64(i)
        while chosen:
            listed[count] = start + trailing_zeros(chosen)
            count, chosen = count + np.uint64(1), chosen & (chosen - np.uint64(1))
    _advance(moves, best, listed[:count], following, len(best))


@inner(forceinline=True)
def _fetch(scores: Array, step: int, size: Size) -> None:
    for j in range(0, 0 if len(size) else scores.shape[1], CACHE_LINE // 8):
        prefetch(scores, step * scores.shape[1] + j)


@inner(forceinline=True)
def _fill_lattice(
    moves: Array, bounds: Array, scores: Array, leads: Array, work: Any, size: Size
) -> None:
    """Add each state's best way in to its score. `leads` gets each step's best way out."""
    (best, following, reach, listed), stay, way_out = work, bounds[0], bounds[1]
    states = len(size) or len(moves)
    for j in range(states):
        following[j] = bounds[2, j]
    for t in range(len(scores)):
        _fetch(scores, t + AHEAD, size)
        top = lead = -np.inf
        for j in range(states):
            best[j] = following[j] + scores[t, j]
            top = more(top, best[j])
        if top == -np.inf:  # no legal path has a score: go by the transitions alone
            for j in range(states):
                best[j] = following[j]
        for j in range(states):
            scores[t, j], following[j] = best[j], best[j] + stay[j]
            reach[j] = best[j] + way_out[j]
            lead = more(lead, reach[j])
        leads[t] = lead
        if len(size):
            for i in range(states):
                _advance(moves, best, (i,), following, states)
            continue
        _advance_between(moves, best, reach, lead - LEADING, np.inf, listed, following)
        bar = -np.inf  # the leaders have raised it for the rest
        for j in range(states):
            bar = more(bar, -following[j])
        _advance_between(moves, best, reach, -bar, lead - LEADING, listed, following)


@inner(forceinline=True)
def _trace(moves_in: Array, scores: Array, leads: Array, path: Array, size: Size) -> None:
    states = len(size) or scores.shape[1]
    state = np.uint64(states)  # the end, which every state reaches for nothing
    for t in range(len(scores) - 1, -1, -1):
        _fetch(scores, t - AHEAD, size)
        best, way_in, top = scores[t], moves_in[state], -np.inf
        if state == states or best[state] + way_in[state] <= leads[t]:  # else it surely stayed
            for i in range(states):
                top = more(top, best[i] + way_in[i])
            state = np.uint64(_source(way_in, best, range(states), top))
        path[t] = state


@kernel
def search_whole(
    moves: Array, moves_in: Array, bounds: Array, scores: Array, path: Array, size: Size
) -> None:
    """Fill `path` for a sequence that is all at hand. `scores` are overwritten.

    `moves_in` is `moves` transposed, and a row of zeros. `bounds` holds each state's score for
    staying, for its best way out, and for starting. The first two let a large model skip, exactly,
    the many moves that cannot win.
    """
    states, leads = len(size) or len(moves), np.empty(len(scores))
    best = carray(registers(), states) if len(size) else np.empty(states)
    following = carray(registers(), states) if len(size) else np.empty(states)
    reach = carray(registers(), states) if len(size) else np.empty(states)
    work = best, following, reach, np.empty(states, np.uint32)
    _fill_lattice(moves, bounds, scores, leads, work, size)
    _trace(moves_in, scores, leads, path, size)


@inner(forceinline=True)
def _extend(table: Array, tips: Array, shift: int, work: Array, slot: int) -> None:
    """Each state's best way in from the tips (or from the start), and its prior probability.

    The tips' states and scores are left in `work[SOURCES]` and `work[EARLIER]`, for `_link`.
    """
    states, following, prior = table.shape[2], work[NEXT], work[RINGS + 2 * slot + 1]
    before = work[RINGS + 2 * ((slot - 1) & ((len(work) - RINGS) // 2 - 1))]
    for j in range(states):
        following[j] = -np.inf if len(tips) else table[0, states, j]
        prior[j] = 0.0 if len(tips) else table[1, states, j]
    for k in range(len(tips)):
        i = tips[k] & ((1 << shift) - 1)
        work[SOURCES, k], work[EARLIER, i] = i, work[BEST, i]
        weight, odds = before[i], table[1, i]
        for j in range(states):
            prior[j] += weight * odds[j]
    _advance(table[0], work[BEST], work[SOURCES, : len(tips)], following, states)


@inner(forceinline=True)
def _link(
    table: Array,
    work: Array,
    sources: int,
    tips: Array,
    step: int,
    shift: int,
    root: int,
    back: Array,
) -> None:
    """Make nodes of the surviving states, each with a parent among so many `sources`."""
    for k, j in enumerate(tips):
        source = _source(table[0, :, j], work[EARLIER], work[SOURCES, :sources], work[NEXT, j])
        back[j] = (step - 1) << shift | source if sources else root
        tips[k] = step << shift | j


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
        scale = 1 / (total + TINY * TINY * TINY)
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


@inner
def viterbi(
    block: Any, scores: Array, runs: Array, table: Array, beam: float, max_lag: int,
    ints: Array, work: Array,
) -> int:  # fmt: skip
    """Advance over a block of scores; fill `runs`, one a step released, and return how many."""
    ends = ends_of(block)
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
            row, slot, sources = scores[index], step & ring, alive
            _extend(table, tips[:alive], shift, work, slot)
            for heed in (True, False):
                alive = _prune(row, heed, endings, beam, work, slot, tips)
                if alive:
                    break
                ints[SPOILT] = step + 1  # no legal path has a score: go by the transitions alone
            _link(table, work, sources, tips[:alive], step, shift, root, parents[slot << shift :])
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
