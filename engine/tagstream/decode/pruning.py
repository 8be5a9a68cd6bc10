"""The beam search's second job: to keep the best of the fresh tokens, and note their words."""

from typing import Any

import numpy as np

from tagstream.decode.records import BINS, Array, Graph, Paths
from tagstream.jit import inner

MAX_LEAD = 12.0


@inner(forceinline=True)
def copy_token(source: Any, target: Any) -> None:
    target.tip, target.done, target.first = source.tip, source.done, source.first
    target.state, target.word, target.pair = source.state, source.word, source.pair
    target.junction, target.back = source.junction, source.back
    target.score, target.misfit = source.score, source.misfit
    target.strain, target.worst = source.strain, source.worst


@inner(forceinline=True)
def _best(rules: Any, fresh: Array) -> int:
    best, top = 0, -np.inf
    for index in range(len(fresh)):
        token = fresh[index]
        # Where units cannot repeat, only a path between words is sure to go on.
        if token.score > top and (rules.repeats or token.state >> 1 >= rules.tails):
            best, top = index, token.score
    return best


@inner(forceinline=True)
def _narrowed(fresh: Array, top: float, beam: float, most: int, bins: Array) -> float:
    """A beam within which about `most` of the tokens lie."""
    bottom = np.inf
    for token in fresh:
        bottom = min(bottom, token.score)
    width = (min(beam, top - bottom) + 1e-6) / BINS
    for index in range(BINS + 1):
        bins[index] = 0
    for token in fresh:
        bins[int(min(max(top - token.score, 0.0) / width, BINS))] += 1
    index, kept = 1, bins[0]
    while index < BINS and kept + bins[index] <= most:
        index, kept = index + 1, kept + bins[index]
    return index * width


@inner(forceinline=True)
def _measure(graph: Graph, rules: Any, row: Array, token: Any) -> None:
    """Add how far the token's unit falls short of this step's best."""
    shortfall = -row[rules.silence if token.state & 1 else graph.places[token.state >> 1].unit]
    token.misfit += shortfall
    token.strain = max(token.strain + shortfall - rules.slack, 0.0)
    token.worst = max(token.worst, token.strain)


@inner(forceinline=True)
def _add_node(rules: Any, paths: Paths, token: Any) -> None:
    search, ring = paths.search[0], len(paths.nodes) - 1
    token.done = search.newest = search.newest + 1
    node, paths.parents[token.done & ring] = paths.nodes[token.done & ring], token.tip
    node.first, node.last, node.word = token.first, search.step, token.word
    node.misfit, node.worst = token.misfit, token.worst
    token.tip = token.tip if rules.repeats else token.done


@inner
def prune(graph: Graph, rules: Any, paths: Paths, count: int, beam: float) -> None:
    """Keep the tokens within the beam, the best first, and give each finished word a node."""
    search, tokens, fresh = paths.search[0], paths.tokens, paths.fresh[:count]
    best = _best(rules, fresh)
    top = np.float64(fresh[best].score)
    if count > rules.max_active:
        beam = _narrowed(fresh, top, beam, rules.max_active, paths.tips)
    search.beam = min(rules.beam, beam * 1.15 + 0.1)

    alive, lead = 0, MAX_LEAD
    for turn in range(count):
        token = fresh[best if turn == 0 else turn - (turn <= best)]
        token.score -= top
        if token.word != fresh[best].word:
            lead = min(lead, -token.score)
        if token.score < -beam or alive == len(tokens):
            continue
        _measure(graph, rules, paths.row, token)
        if token.state >> 1 >= rules.tails:
            _add_node(rules, paths, token)
        copy_token(token, tokens[alive])
        alive += 1
    moment = paths.moments[search.step & (len(paths.moments) - 1)]
    moment.newest, moment.leader, moment.lead = search.newest, tokens[0].word, max(lead, 0.0)
    search.alive = alive
