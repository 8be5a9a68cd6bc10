"""The search kernels. They share one way of keeping, releasing and forcing paths.

Paths form a tree of numbered nodes, in which a parent's number is lower than its child's.
`parents` is a ring whose length is a power of two. The `root` is the last node released, and the
`tips` are the nodes at which the surviving paths end.
"""

from typing import Any, NamedTuple

import numpy as np

from tagstream.jit import inner, kernel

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


# The dense search. Node number = step << shift | state. Its table holds log scores, then their
# exponentials: a row for each state's transitions, one for starting, and one for ending.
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
def _best_tip(tips: Array, shift: int, best: Array, bonus: Array, ending: bool) -> int:
    """The best tip, or the best that may end the sentence; -1 if there is none."""
    chosen, top = -1, -np.inf
    for tip in tips:
        state = tip & ((1 << shift) - 1)
        score = best[state] + bonus[state] if ending else best[state]
        if score > top:
            chosen, top = tip, score
    return chosen


@inner(forceinline=True)
def _prune(row: Array, endings: Array, beam: float, work: Array, slot: int, tips: Array) -> int:
    """Add a step's scores, filter, and list the surviving states in `tips`; return how many."""
    best, following = work[BEST], work[NEXT]
    filtered, prior = work[RINGS + 2 * slot], work[RINGS + 2 * slot + 1]
    top = closing = loudest = -np.inf
    closer = -1
    for j in range(len(row)):
        score = best[j] = following[j] + row[j]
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
            gap = min(row[j] - loudest, 300.0)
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


@kernel
def search_dense(
    table: Array, scores: Array, ends: Array, beam: float, max_lag: int, ints: Array, work: Array
) -> Array:
    """Advance over a block of scores; return the runs released, one a step."""
    runs = np.empty(len(scores) + max_lag + 1, RUN)
    blank = np.zeros(table.shape[2], np.float32)
    return runs[: _search_dense(table, scores, ends, beam, max_lag, ints, work, blank, runs)]


@inner
def _search_dense(
    table: Array,
    scores: Array,
    ends: Array,
    beam: float,
    max_lag: int,
    ints: Array,
    work: Array,
    blank: Array,
    runs: Array,
) -> int:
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
        forced = False
        if ending:
            ended += 1
        else:
            slot = step & ring
            back = parents[slot << shift :]
            _extend(table, scores[index], tips[:alive], shift, work, slot, back)
            for j in range(0 if alive else states):
                back[j] = root
            found = _prune(scores[index], endings, beam, work, slot, tips)
            if not found:  # no legal path has a score: go by the transitions alone
                found, ints[SPOILT] = _prune(blank, endings, beam, work, slot, tips), step + 1
            for k in range(found):
                tips[k] |= step << shift
            alive, step, index = found, step + 1, index + 1
        if not alive:
            continue

        if ending:
            node = _best_tip(tips[:alive], shift, best, endings, ending)
            if node < 0:
                node, forced = _best_tip(tips[:alive], shift, best, endings, forced), True
            alive = 0
        else:
            node = agreed(parents, tips[:alive], root)
            if node == root and step - 1 - (root >> shift) > max_lag:
                oldest = (((root >> shift) + 2) << shift) - 1
                chosen = ancestor(
                    parents, _best_tip(tips[:alive], shift, best, endings, ending), oldest
                )
                closer = _best_tip(tips[:alive], shift, best, endings, not ending)
                closable = False
                for tip in tips[:alive]:
                    if endings[tip & ((1 << shift) - 1)] > -np.inf:
                        closable |= ancestor(parents, tip, oldest) == chosen
                if max_lag and closer >= 0 and not closable:  # or closing might be left no path
                    chosen = ancestor(parents, closer, oldest)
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


# The beam search over a word graph. A path's nodes are its finished words; its token says where
# in the prefix tree it is. Place 0 is the root, and the last places are "tails", one a unit: the
# final unit of a word, after which the root's children follow. Token state = place * 2 + silent.
PLACE = np.dtype(
    [(name, "i4") for name in ("unit", "children", "children_end", "words", "words_end")]
    # The best unigram score further down, which is paid in advance; and the best here or there.
    + [("hope", "f4"), ("best", "f4")],
    align=True,
)
# `word` is the last one finished. In a tail, `done` is its node, which paths leaving take as tip.
TOKEN = np.dtype(
    [(name, "i8") for name in ("tip", "done", "first")]
    + [("state", "i4"), ("word", "i4"), ("score", "f4"), ("misfit", "f4")],
    align=True,
)
NODE = np.dtype([("first", "i8"), ("last", "i8"), ("word", "i4"), ("misfit", "f4")], align=True)
# After each step: the newest node, the best path's last word, and its lead over any other word.
MOMENT = np.dtype([("newest", "i8"), ("leader", "i4"), ("lead", "f4")], align=True)
SEARCH = np.dtype(
    [(name, "i8") for name in ("step", "alive", "root", "newest", "told", "quiet", "doubt")]
    + [("beam", "f8")],
    align=True,
)
RULES = np.dtype(
    [(name, "i8") for name in ("repeats", "ctc", "silence", "tails", "max_active", "pause")]
    + [(name, "i8") for name in ("longest", "max_lag")]
    + [(name, "f8") for name in ("beam", "hesitation", "bias", "lead", "misfit", "rarity")],
    align=True,
)
NO_WORD, SENTENCE_START, SENTENCE_END = -1, 1, 2
BETWEEN = 1  # the state of silence between words
SURPRISE = 2.0  # a word's bigram is looked up if its unigram comes this near the beam
MAX_LEAD = 12.0
BINS = 64


class Graph(NamedTuple):
    """The prefix tree, the weighted bigram, and each unit's scores: to stay, leave and be in."""

    places: Array
    words: Array
    lengths: Array
    unigram: Array
    backoff: Array
    starts: Array
    successors: Array
    scores: Array
    stay: Array
    leave: Array
    bonus: Array


class Paths(NamedTuple):
    """All that changes. `parents`, `nodes` and `moments` are rings."""

    search: Array
    tokens: Array
    parents: Array
    nodes: Array
    moments: Array


@inner(forceinline=True)
def _bigram(graph: Graph, before: int, word: int) -> float:
    low, high = graph.starts[before], graph.starts[before + 1]
    left = high - low
    while left > 1:
        half = left >> 1
        low += half if graph.successors[low + half] <= word else 0
        left -= half
    if left and graph.successors[low] == word:
        return graph.scores[low]
    return graph.backoff[before] + graph.unigram[word]


@inner(forceinline=True)
def _offer(
    fresh: Array, slots: Array, count: int, state: int, word: int, score: float, misfit: float,
    tip: int, first: int,
) -> int:  # fmt: skip
    """Keep the better of two paths with the same state and last word; return the new count."""
    at = ((state * 0x9E3779B1 + word * 0x85EBCA77) >> 12) & (len(slots) - 1)
    index = slots[at]
    while index and (fresh[index - 1].state != state or fresh[index - 1].word != word):
        at = (at + 1) & (len(slots) - 1)
        index = slots[at]
    if not index:
        if count == len(fresh):
            return count
        index = count = count + 1
        slots[at], fresh[index - 1].done = index, at  # noted, so that the slot can be cleared
    elif fresh[index - 1].score >= score:
        return count
    token = fresh[index - 1]
    token.state, token.word, token.score, token.misfit = state, word, score, misfit
    token.tip, token.first = tip, first
    return count


@inner
def _spread(
    graph: Graph, rules: Any, tokens: Array, row: Array, only: int, step: int, beam: float,
    fresh: Array, slots: Array,
) -> int:  # fmt: skip
    """Take each token one step on, by `row` (best score 0) or along the unit `only`."""
    count: Any = np.int64(0)
    places, floor = graph.places, -np.inf
    between, loudest = np.int64(BETWEEN), -np.inf
    for column in range(len(row)):
        loudest = max(loudest, row[column] if column != rules.silence else -np.inf)
    for token in tokens:
        state, word = np.int64(token.state), np.int64(token.word)
        place, silent, tail = places[state >> 1], state & 1, state >> 1 >= rules.tails
        within = not tail and state != BETWEEN
        unit = rules.silence if silent else place.unit
        if rules.repeats and (state == BETWEEN or step - token.first < rules.longest):
            score = token.score + row[unit] + graph.stay[unit]
            score -= rules.hesitation if silent and within else 0.0
            if score > floor:
                floor, misfit = max(floor, score - beam), token.misfit - row[unit]
                count = _offer(
                    fresh, slots, count, state, word, score, misfit, token.tip, token.first
                )
        if within and step - token.first >= rules.longest:
            continue
        base = token.score + (graph.leave[unit] if unit >= 0 else 0.0)
        tip = token.done if tail else token.tip
        first, misfit = (token.first, token.misfit + 0.0) if within else (step, 0.0)
        if not silent and rules.silence >= 0 and (tail or rules.ctc):
            score = base + row[rules.silence]
            if score > floor:
                floor, to = max(floor, score - beam), between if tail else state + 1
                strain = misfit - row[rules.silence]
                count = _offer(fresh, slots, count, to, word, score, strain, tip, first)

        low, high = np.int64(place.children), np.int64(place.children_end)
        while only >= 0 and high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if places[middle].unit <= only else (low, middle)
        if base + loudest + SURPRISE <= floor and rules.repeats:
            continue
        base -= place.hope
        for index in range(low, high):
            child = places[index]
            heard = row[child.unit] if only < 0 else (0.0 if child.unit == only else -np.inf)
            reach, strain = base + heard, misfit - heard
            hopeless = reach + child.best + SURPRISE <= (floor if rules.repeats else -np.inf)
            if hopeless or (rules.ctc and child.unit == unit):
                continue
            score = reach + child.hope
            if score > floor:
                floor = max(floor, score - beam) if only < 0 else floor
                count = _offer(fresh, slots, count, index * 2, word, score, strain, tip, first)
            for at in range(child.words, child.words_end):
                spelt, to = np.int64(graph.words[at]), (rules.tails + child.unit) * 2
                score = reach + _bigram(graph, word, spelt)
                if score > floor:
                    floor = max(floor, score - beam)
                    count = _offer(fresh, slots, count, to, spelt, score, strain, tip, first)
    for token in fresh[:count]:
        slots[token.done] = 0
    return count


@inner
def _copy(source: Any, target: Any) -> None:
    target.tip, target.done, target.first = source.tip, source.done, source.first
    target.state, target.word = source.state, source.word
    target.score, target.misfit = source.score, source.misfit


@inner
def _survive(rules: Any, paths: Paths, fresh: Array, beam: float, bins: Array) -> None:
    """Keep the tokens within the beam, the best first, and give each finished word a node."""
    search, tokens = paths.search[0], paths.tokens
    best, top, bottom = 0, -np.inf, np.inf
    for index in range(len(fresh)):
        token = fresh[index]
        bottom = min(bottom, token.score)
        # Where units cannot repeat, only a path between words is sure to go on.
        if token.score > top and (rules.repeats or token.state >> 1 >= rules.tails):
            best, top = index, token.score
    top = fresh[best].score
    if len(fresh) > rules.max_active:
        width = (min(beam, top - bottom) + 1e-6) / BINS
        for index in range(BINS + 1):
            bins[index] = 0
        for token in fresh:
            bins[int(min(max(top - token.score, 0.0) / width, BINS))] += 1
        index, kept = 1, bins[0]
        while index < BINS and kept + bins[index] <= rules.max_active:
            index, kept = index + 1, kept + bins[index]
        beam = index * width
    search.beam = min(rules.beam, beam * 1.15 + 0.1)

    alive, lead, ring = 0, MAX_LEAD, len(paths.nodes) - 1
    for turn in range(len(fresh)):
        token = fresh[best if turn == 0 else turn - (turn <= best)]
        token.score -= top
        if token.word != fresh[best].word:
            lead = min(lead, -token.score)
        if token.score < -beam or alive == len(tokens):
            continue
        if token.state >> 1 >= rules.tails:
            token.done = search.newest = search.newest + 1
            node, paths.parents[token.done & ring] = paths.nodes[token.done & ring], token.tip
            node.first, node.last = token.first, search.step
            node.word, node.misfit = token.word, token.misfit
            token.tip = token.tip if rules.repeats else token.done
        _copy(token, tokens[alive])
        alive += 1
    moment = paths.moments[search.step & (len(paths.moments) - 1)]
    moment.newest, moment.leader, moment.lead = search.newest, tokens[0].word, max(lead, 0.0)
    search.alive = alive


@inner
def _tell(graph: Graph, rules: Any, paths: Paths, newest: int, runs: Array) -> int:
    """Write a run for each word after the root up to the node `newest`; return how many."""
    search, moments, ring = paths.search[0], paths.moments, len(paths.nodes) - 1
    count, at = 0, newest
    while at != search.root:
        count, at = count + 1, paths.parents[at & ring]
    at = newest
    for index in range(count - 1, -1, -1):
        node, run, lead = paths.nodes[at & ring], runs[index], 0.0
        for step in range(max(node.first, search.step - len(moments)), search.step):
            moment = moments[step & (len(moments) - 1)]
            lead = max(lead, moment.lead if moment.leader == node.word else 0.0)
        odds = rules.bias + rules.lead * lead
        if rules.misfit or rules.rarity:
            odds += rules.misfit * np.log(1 + node.misfit / graph.lengths[node.word])
            odds -= rules.rarity * max(graph.unigram[node.word], -50.0)
        run.first, run.last, run.state = node.first, node.last, node.word
        run.confidence, run.background, run.forced = 1 / (1 + np.exp(-odds)), 0.0, search.doubt
        at = paths.parents[at & ring]
    if count:
        search.root, search.told, search.doubt = newest, runs[count - 1].last + 1, 0
    return count


@inner
def _finish(graph: Graph, rules: Any, paths: Paths) -> int:
    """The last node of the best path that can end here, or else of the best path."""
    search = paths.search[0]
    newest, top = paths.tokens[0].tip, -np.inf
    for token in paths.tokens[: search.alive]:
        if token.state == BETWEEN or token.state >> 1 >= rules.tails:
            score = token.score + _bigram(graph, np.int64(token.word), np.int64(SENTENCE_END))
            if score > top:
                newest, top = token.tip if token.state == BETWEEN else token.done, score
    search.doubt |= top == -np.inf
    return newest


@inner
def _decide(rules: Any, paths: Paths, tips: Array) -> int:
    """Drop paths that differ from the best on words over `max_lag` old; return the agreed node."""
    search, tokens, parents = paths.search[0], paths.tokens, paths.parents
    due, old = search.step - 1 - rules.max_lag, search.root
    if due >= 0:
        old = max(old, paths.moments[due & (len(paths.moments) - 1)].newest)
    chosen, kept = ancestor(parents, tokens[0].tip, old), 0
    for token in tokens[: search.alive]:
        if old == search.root or ancestor(parents, token.tip, old) == chosen:
            _copy(token, tokens[kept])
            tips[kept], kept = token.tip, kept + 1
    search.doubt |= kept < search.alive
    search.alive = kept
    return agreed(parents, tips[:kept], search.root)


@inner
def _begin(rules: Any, paths: Paths) -> None:
    search, token = paths.search[0], paths.tokens[0]
    token.state, token.word, token.score, token.misfit = BETWEEN, SENTENCE_START, 0.0, 0.0
    token.tip, token.first = search.root, search.step
    search.alive, search.quiet, search.doubt, search.beam = 1, 0, 0, rules.beam


@inner
def _search_words(
    graph: Graph, rules: Any, paths: Paths, scores: Array, ids: Array, ends: Array,
    fresh: Array, slots: Array, tips: Array, row: Array, runs: Array,
) -> tuple[int, int, int]:  # fmt: skip
    search, tokens = paths.search[0], paths.tokens
    made = ended = index = 0
    ending = False
    while True:
        if not search.alive:
            _begin(rules, paths)
        if ended < len(ends) and ends[ended] <= search.step:
            ended, ending = ended + 1, True
        if ending:
            made += _tell(graph, rules, paths, _finish(graph, rules, paths), runs[made:])
            search.alive, ending = 0, False
            continue
        oldest = paths.moments[(search.step - 1 - rules.max_lag) & (len(paths.moments) - 1)].newest
        cramped = search.newest - max(oldest, search.root) + len(tokens) >= len(paths.nodes)
        if index == len(scores) or cramped:
            return made, ended, index

        only, top = np.int64(ids[index]) if len(ids) else -1, -np.inf
        for unit in range(scores.shape[1]):
            heard = scores[index, unit] + graph.bonus[unit]
            row[unit] = heard if abs(heard) < 1e30 else -np.inf
            top = max(top, row[unit])
        for unit in range(scores.shape[1]):
            row[unit] = row[unit] - top if top > -np.inf else 0.0
        beam, count = search.beam, len(fresh)
        while count == len(fresh) and beam > 0.01:  # too many to hold: again, more narrowly
            live = tokens[: search.alive]
            count = _spread(graph, rules, live, row, only, search.step, beam, fresh, slots)
            beam = beam if count < len(fresh) else min(beam, 100.0) * 0.7
        if count:
            _survive(rules, paths, fresh[:count], beam, tips)
        else:  # no path can take this step: pass over it, and end the utterance
            moment = paths.moments[search.step & (len(paths.moments) - 1)]
            moment.newest, moment.leader, search.doubt = search.newest, NO_WORD, 1
        search.step, index = search.step + 1, index + 1

        best = tokens[0]
        search.quiet = search.quiet + 1 if best.state & 1 else 0
        patience = rules.pause if best.state == BETWEEN else 3 * rules.pause
        overlong = best.state != BETWEEN and search.step - best.first >= rules.longest
        ending = not count or (rules.repeats and overlong) or 0 < patience <= search.quiet
        if not ending:
            made += _tell(graph, rules, paths, _decide(rules, paths, tips), runs[made:])


@kernel
def search_words(
    graph_arrays: tuple, rules: Array, path_arrays: tuple, scores: Array, ids: Array, ends: Array
) -> tuple[Array, int, int]:
    """Advance over scores or ids, or until the ring of nodes must grow.

    Returns the runs released, and how many ends and steps were taken.
    """
    graph, paths = Graph(*graph_arrays), Paths(*path_arrays)
    search, room = paths.search[0], len(paths.tokens)
    fresh, slots = np.empty(4 * room, TOKEN), np.zeros(8 * room, np.int32)
    tips, row = np.empty(room + BINS + 1, np.int64), np.empty(scores.shape[1], np.float32)
    runs = np.empty(len(scores) + rules[0].max_lag + 3, RUN)
    made, ended, taken = _search_words(
        graph, rules[0], paths, scores, ids, ends, fresh, slots, tips, row, runs
    )
    settled, ring = search.step, len(paths.nodes) - 1
    for token in paths.tokens[: search.alive if rules[0].silence >= 0 else 0]:
        settled, at = min(settled, settled if token.state == BETWEEN else token.first), token.tip
        while at != search.root:
            settled, at = min(settled, paths.nodes[at & ring].first), paths.parents[at & ring]
    if rules[0].silence >= 0 and settled > search.told:
        run = runs[made]
        run.first, run.last, run.state = search.told, settled - 1, NO_WORD
        run.confidence, run.background, run.forced = 1.0, 1.0, False
        made, search.told = made + 1, settled
    return runs[:made], ended, taken
