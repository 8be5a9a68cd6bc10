"""The beam search's third job: to write out, as runs, the words that can no longer change.

Each function takes the runs written so far, `made`, and returns how many there then are.
"""

from typing import Any

import numpy as np

from tagstream.decode.expanding import language
from tagstream.decode.paths import agreed, ancestor
from tagstream.decode.pruning import copy_token
from tagstream.decode.records import BETWEEN, NO_WORD, SENTENCE_END, Array, Graph, Paths
from tagstream.jit import inner

# A grammar's run has a `background`, the doubt that it was other speech, of a half at this strain.
EVEN_STRAIN = 10.0


@inner(forceinline=True)
def _confidence(graph: Graph, rules: Any, paths: Paths, node: Any) -> float:
    now, moments, lead = paths.search[0].step, paths.moments, 0.0
    for step in range(max(node.first, now - len(moments)), now):
        moment = moments[step & (len(moments) - 1)]
        lead = max(lead, moment.lead if moment.leader == node.word else 0.0)
    odds = rules.bias + rules.lead * lead
    if rules.misfit or rules.rarity:
        odds += rules.misfit * np.log(1 + node.misfit / graph.lengths[node.word])
        odds -= rules.rarity * max(graph.unigram[node.word], -50.0)
    return 1 / (1 + np.exp(-odds))


@inner(forceinline=True)
def _background(rules: Any, strain: float) -> float:
    return 1 - EVEN_STRAIN / (strain + EVEN_STRAIN) if rules.start else 0.0


@inner
def _write_words(
    graph: Graph, rules: Any, paths: Paths, newest: int, runs: Array, made: int
) -> int:
    """A run for each word after the root up to the node `newest`, which becomes the root."""
    search, ring = paths.search[0], len(paths.nodes) - 1
    count, at = 0, newest
    while at != search.root:
        count, at = count + 1, paths.parents[at & ring]
    at = newest
    for index in range(made + count - 1, made - 1, -1):
        node, run = paths.nodes[at & ring], runs[index]
        run.first, run.last, run.state, run.forced = node.first, node.last, node.word, search.doubt
        run.confidence = _confidence(graph, rules, paths, node)
        run.background = _background(rules, node.worst)
        at = paths.parents[at & ring]
    if count:
        search.root, search.released, search.doubt = newest, runs[made + count - 1].last + 1, 0
    return made + count


@inner(forceinline=True)
def _write_gap(search: Any, run: Any, end: int, state: int, background: float) -> None:
    run.first, run.last, run.state = search.released, end - 1, state
    run.confidence, run.background, run.forced = 1.0, background, False
    search.released = end


@inner(forceinline=True)
def _ending_score(graph: Graph, token: Any) -> float:
    if not token.junction and not token.back:
        return language(graph, token, np.int64(SENTENCE_END))[0]
    score = graph.junctions[token.junction].exit
    return score + graph.junctions[token.back].exit if token.back else score


@inner
def release_all(graph: Graph, rules: Any, paths: Paths, runs: Array, made: int) -> int:
    """End the utterance on the best path that can end here, or else on the best path."""
    search = paths.search[0]
    newest, top, strain = paths.tokens[0].tip, -np.inf, np.inf
    for token in paths.tokens[: search.alive]:
        if token.state == BETWEEN or token.state >> 1 >= rules.tails:
            score = token.score + _ending_score(graph, token)
            if score > top:
                newest, top = token.tip if token.state == BETWEEN else token.done, score
                strain = token.worst if token.state == BETWEEN else 0.0
    search.doubt |= top == -np.inf
    made = _write_words(graph, rules, paths, newest, runs, made)
    search.alive = 0
    if not rules.start or search.root == search.opened:
        return made
    _write_gap(search, runs[made], search.step, SENTENCE_END, _background(rules, strain))
    return made + 1


@inner(forceinline=True)
def _drop_rivals(paths: Paths, age: int, beam: float) -> bool:
    """Drop any path that differs from the best on words over `age` old, and is `beam` behind."""
    search, tokens, parents = paths.search[0], paths.tokens, paths.parents
    due = search.step - 1 - age
    old = paths.moments[due & (len(paths.moments) - 1)].newest if due >= 0 else search.root
    if old <= search.root:
        return False
    chosen, kept, alive = ancestor(parents, tokens[0].tip, old), 0, search.alive
    for token in tokens[:alive]:
        if token.score > -beam or ancestor(parents, token.tip, old) == chosen:
            copy_token(token, tokens[kept])
            kept += 1
    search.alive = kept
    return kept < alive


@inner
def release_agreed(graph: Graph, rules: Any, paths: Paths, runs: Array, made: int) -> int:
    """Drop old rivals, and at `max_lag` even close ones; write what all the paths left share."""
    search, parents = paths.search[0], paths.parents
    if rules.late_beam < np.inf and rules.late < rules.max_lag:
        _drop_rivals(paths, rules.late, rules.late_beam)
    search.doubt |= _drop_rivals(paths, rules.max_lag, -np.inf)
    kept = search.alive
    for at in range(kept):
        paths.tips[at] = paths.tokens[at].tip
    newest = agreed(parents, paths.tips[:kept], search.root)
    return _write_words(graph, rules, paths, newest, runs, made)


@inner
def release_silence(paths: Paths, runs: Array, made: int) -> int:
    """A run of no word, for the steps in which no surviving path has begun one."""
    search, ring = paths.search[0], len(paths.nodes) - 1
    settled = search.step
    for token in paths.tokens[: search.alive]:
        settled, at = min(settled, settled if token.state == BETWEEN else token.first), token.tip
        while at != search.root:
            settled, at = min(settled, paths.nodes[at & ring].first), paths.parents[at & ring]
    if settled <= search.released:
        return made
    _write_gap(search, runs[made], settled, NO_WORD, 1.0)
    return made + 1
