"""The beam search over a word graph.

A path's nodes are its finished words; its token says where
in the prefix tree it is. Place 0 is the root, and the last places are "tails", one a unit: the
final unit of a word, after which the root's children follow. Token state = place * 2 + silent.
"""

from typing import Any, NamedTuple

import numpy as np

from tagstream.decode.paths import RUN, agreed, ancestor
from tagstream.jit import inner, kernel

Array = np.ndarray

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
