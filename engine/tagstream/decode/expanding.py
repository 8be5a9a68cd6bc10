"""The beam search's first job: to take every token one step on, in each way that it can go.

New tokens gather in `fresh`. The helpers pass along how many there are, and the `floor`: the score
under which no more are wanted.
"""

from typing import Any

import numpy as np

from tagstream.decode.records import BETWEEN, Array, Graph, Paths
from tagstream.jit import inner

SURPRISE = 2.0  # a word's n-grams are looked up if its unigram comes this near the beam


@inner(forceinline=True)
def _find(starts: Array, successors: Array, context: Any, word: int) -> Any:
    """Where the word is among the context's successors, or -1."""
    low = np.int64(starts[context])
    left = starts[context + 1] - low
    while left > 1:
        half = left >> 1
        low += half if successors[low + half] <= word else 0
        left -= half
    return low if left and successors[low] == word else -1


@inner(forceinline=True)
def language(graph: Graph, token: Any, word: int) -> tuple[float, int]:
    """The word's score after the token's, and the `pair` that they make."""
    before, context, pair = np.int64(token.word), token.pair - 1, 0
    at = _find(graph.starts, graph.successors, before, word)
    score = graph.scores[at] if at >= 0 else graph.backoff[before] + graph.unigram[word]
    if 0 <= at < len(graph.backoff3) and graph.starts3[at] < graph.starts3[at + 1]:
        pair = at + 1
    if context >= 0:
        at = _find(graph.starts3, graph.successors3, context, word)
        score = graph.scores3[at] if at >= 0 else graph.backoff3[context] + score
    return score, pair


@inner(forceinline=True)
def _offer(
    paths: Paths, count: int, key: tuple, score: float, parent: Any, past: tuple
) -> int:  # fmt: skip
    """Keep the better of two paths with the same `key`; return the new count."""
    fresh, slots = paths.fresh, paths.slots
    state, word, pair, junction, back = key
    mixed = (
        state * 0x9E3779B1 + (word + pair) * 0x85EBCA77 + junction * 0xC2B2AE3D + back * 0x27D4EB2F
    )
    at = (mixed >> 12) & (len(slots) - 1)
    index = slots[at]
    while index:
        token = fresh[index - 1]
        same = token.state == state and token.word == word and token.pair == pair
        if same and token.junction == junction and token.back == back:
            break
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
    token.state, token.word, token.pair, token.junction, token.back = key
    token.tip, token.first, token.misfit, token.worst = past
    token.score, token.strain = score, parent.strain
    return count


@inner(forceinline=True)
def _descend(
    graph: Graph, rules: Any, paths: Paths, token: Any, past: tuple, origin: tuple, base: float,
    only: int, beam: float, count: int, floor: float,
) -> tuple[int, float]:  # fmt: skip
    """Go on to each child of a place, and end the words that end there."""
    at, unit, junction, back = origin
    places, word, pair = graph.places, np.int64(token.word), np.int64(token.pair)
    low, high = np.int64(places[at].children), np.int64(places[at].children_end)
    while only >= 0 and high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if places[middle].unit <= only else (low, middle)
    base -= places[at].hope
    for index in range(low, high):
        child = places[index]
        heard = paths.row[child.unit] if only < 0 else (0.0 if child.unit == only else -np.inf)
        reach = base + heard
        hopeless = reach + child.best + SURPRISE <= (floor if rules.repeats else -np.inf)
        if hopeless or (rules.ctc and child.unit == unit):
            continue
        score = reach + child.hope
        if score > floor:
            floor = max(floor, score - beam) if only < 0 else floor
            count = _offer(
                paths, count, (index * 2, word, pair, junction, back), score, token, past
            )
        for at in range(child.arcs, child.arcs_end):
            arc = graph.arcs[at]
            said = np.int64(arc.word)
            score, made = (arc.score, 0) if arc.junction else language(graph, token, said)
            score += reach
            if score > floor:
                floor, tail = max(floor, score - beam), (rules.tails + child.unit) * 2
                key = (tail, said, made, np.int64(arc.junction), back)
                count = _offer(paths, count, key, score, token, past)
    return count, floor


@inner(forceinline=True)
def _begin_words(
    graph: Graph, rules: Any, paths: Paths, token: Any, past: tuple, unit: int, base: float,
    only: int, beam: float, count: int, floor: float,
) -> tuple[int, float]:  # fmt: skip
    """Follow the links of the token's junction and, at the end of a list, of the one after it."""
    junction, back = graph.junctions[token.junction], np.int64(token.back)
    while True:
        for at in range(junction.links, junction.links_end):
            link = graph.links[at]
            root = np.int64(link.junction)
            origin = (root, unit, root, np.int64(link.back) if link.back else back)
            count, floor = _descend(
                graph,
                rules,
                paths,
                token,
                past,
                origin,
                base + link.score,
                only,
                beam,
                count,
                floor,
            )
        if not back or junction.exit == -np.inf:
            return count, floor
        base, junction, back = base + junction.exit, graph.junctions[back], np.int64(0)


@inner
def expand(graph: Graph, rules: Any, paths: Paths, only: int, beam: float) -> int:
    """Take a step by `paths.row`, or along the unit `only`; return how many tokens are fresh."""
    count: Any = np.int64(0)
    row, step, floor, loudest = paths.row, paths.search[0].step, -np.inf, -np.inf
    for column in range(len(row) if only < 0 else 0):
        loudest = max(loudest, row[column] if column != rules.silence else -np.inf)
    for token in paths.tokens[: paths.search[0].alive]:
        state, word, pair = np.int64(token.state), np.int64(token.word), np.int64(token.pair)
        junction, back = np.int64(token.junction), np.int64(token.back)
        silent, tail = state & 1, state >> 1 >= rules.tails
        within, overlong = not tail and state != BETWEEN, step - token.first >= rules.longest
        unit = rules.silence if silent else graph.places[state >> 1].unit
        past = (token.tip, token.first, token.misfit, token.worst)
        if rules.repeats and (state == BETWEEN or not overlong):
            score = token.score + row[unit] + graph.units[unit].stay
            score -= rules.hesitation if silent and within else 0.0
            if score > floor:
                floor = max(floor, score - beam)
                count = _offer(
                    paths, count, (state, word, pair, junction, back), score, token, past
                )
        if within and overlong:
            continue

        base = token.score + (graph.units[unit].leave if unit >= 0 else 0.0)
        if tail:
            past = (token.done, step, np.float32(0), np.float32(0))
        elif not within:
            past = (token.tip, step, np.float32(0), token.worst)
        if not silent and rules.silence >= 0 and (tail or rules.ctc):
            score, to = base + row[rules.silence], np.int64(BETWEEN) if tail else state + 1
            if score > floor:
                floor = max(floor, score - beam)
                count = _offer(paths, count, (to, word, pair, junction, back), score, token, past)
        if base + loudest + SURPRISE <= floor and rules.repeats:
            continue
        if within:
            origin = (state >> 1, unit, junction, back)
            count, floor = _descend(
                graph, rules, paths, token, past, origin, base, only, beam, count, floor
            )
        else:
            count, floor = _begin_words(
                graph, rules, paths, token, past, unit, base, only, beam, count, floor
            )
    for token in paths.fresh[:count]:
        paths.slots[token.done] = 0
    return count
