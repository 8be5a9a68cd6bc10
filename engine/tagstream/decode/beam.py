"""The beam search over a word graph. At each step it expands, prunes and releases."""

from typing import Any

import numpy as np

from tagstream.decode.expanding import expand
from tagstream.decode.pruning import prune
from tagstream.decode.records import BETWEEN, NO_WORD, SENTENCE_START, Array, Graph, Paths
from tagstream.decode.releasing import release_agreed, release_all, release_silence
from tagstream.jit import FULL, ends_of, inner


@inner(forceinline=True)
def _begin_utterance(rules: Any, paths: Paths) -> None:
    search, token = paths.search[0], paths.tokens[0]
    token.state, token.word, token.junction, token.back = BETWEEN, SENTENCE_START, rules.start, 0
    token.score = token.misfit = token.strain = token.worst = 0.0
    token.pair = 0
    token.tip, token.first, search.opened = search.root, search.step, search.root
    search.alive, search.quiet, search.doubt, search.beam = 1, 0, 0, rules.beam


@inner(forceinline=True)
def _read_row(graph: Graph, rules: Any, scores: Array, row: Array) -> None:
    """The graph's own columns of a step's scores, with the best at 0."""
    top = -np.inf
    for unit in range(len(row)):
        given = scores[rules.column + unit] if unit < rules.columns else np.float32(-np.inf)
        heard = given + graph.units[unit].bonus
        row[unit] = heard if abs(heard) < 1e30 else -np.inf
        top = max(top, row[unit])
    for unit in range(len(row)):
        row[unit] = row[unit] - top if top > -np.inf else 0.0


@inner(forceinline=True)
def _take_step(graph: Graph, rules: Any, paths: Paths, only: int) -> bool:
    """False if no path can take this step, which is then passed over."""
    search, full = paths.search[0], len(paths.fresh)
    beam, count = search.beam, full
    while count == full and beam > 0.01:  # too many to hold: again, more narrowly
        count = expand(graph, rules, paths, only, beam)
        beam = beam if count < full else min(beam, 100.0) * 0.7
    if count:
        prune(graph, rules, paths, count, beam)
    else:
        moment = paths.moments[search.step & (len(paths.moments) - 1)]
        moment.newest, moment.leader, search.doubt = search.newest, NO_WORD, 1
    search.step += 1
    return count > 0


@inner(forceinline=True)
def _is_over(graph: Graph, rules: Any, paths: Paths) -> bool:
    """Whether a pause, or a word that goes on too long, ends the utterance."""
    search, best = paths.search[0], paths.tokens[0]
    silent = best.state & 1 and paths.row[rules.silence] >= -rules.hush
    search.quiet = search.quiet + 1 if silent else 0
    pause = graph.junctions[best.junction].pause
    if best.back:
        pause = max(pause, graph.junctions[best.back].pause)
    if best.state == BETWEEN:
        return 0 < pause <= search.quiet
    overlong = rules.repeats and search.step - best.first >= rules.longest
    return bool(overlong) or 0 < 3 * pause <= search.quiet


@inner(forceinline=True)
def _is_cramped(rules: Any, paths: Paths) -> bool:
    search, moments = paths.search[0], paths.moments
    oldest = moments[(search.step - 1 - rules.max_lag) & (len(moments) - 1)].newest
    return search.newest - max(oldest, search.root) + len(paths.tokens) >= len(paths.nodes)


@inner
def search_steps(
    graph: Graph, rules: Any, paths: Paths, scores: Array, ids: Array, ends: Array, runs: Array
) -> tuple[int, int, int]:
    """Advance over the rows of `scores`, or along `ids` if there are any, writing to `runs`.

    Returns how many runs were written, and how many ends and steps were taken. It takes fewer
    steps than it was given only when the rings of parents and nodes must grow.
    """
    search = paths.search[0]
    made: Any = np.int64(0)  # a plain 0 would compile each helper twice
    ended = taken = 0
    while True:
        if not search.alive:
            _begin_utterance(rules, paths)
        if ended < len(ends) and ends[ended] <= search.step:
            made, ended = release_all(graph, rules, paths, runs, made), ended + 1
            continue
        if taken == max(len(scores), len(ids)) or _is_cramped(rules, paths):
            break
        only = np.int64(-1)
        if len(ids):
            only = np.int64(ids[taken] if 0 <= ids[taken] < rules.columns else rules.columns)
            paths.row[only] = 0
        else:
            _read_row(graph, rules, scores[taken], paths.row)
        taken += 1
        if _take_step(graph, rules, paths, only) and not _is_over(graph, rules, paths):
            made = release_agreed(graph, rules, paths, runs, made)
        else:
            made = release_all(graph, rules, paths, runs, made)
    if rules.silence >= 0:
        made = release_silence(paths, runs, made)
    return made, ended, taken


_MADE, _ENDED, _TAKEN = range(3)  # how far a block had got when the rings had to grow


@inner(forceinline=True)
def _search(
    block: Any, scores: Array, ids: Array, runs: Array, graph: Graph, rules: Array, done: Array,
    paths: Paths,
) -> int:  # fmt: skip
    made, ended, taken = search_steps(
        graph, rules[0], paths, scores[done[_TAKEN] :], ids[done[_TAKEN] :],
        ends_of(block)[done[_ENDED] :], runs[done[_MADE] :],
    )  # fmt: skip
    made, ended, taken = made + done[_MADE], ended + done[_ENDED], taken + done[_TAKEN]
    full = taken < len(scores) + len(ids)
    done[_MADE], done[_ENDED], done[_TAKEN] = made * full, ended * full, taken * full
    return FULL if full else made


@inner
def word_search(
    block: Any, scores: Array, runs: Array, no_ids: Array, graph: Graph, rules: Array, done: Array,
    *paths: Array,
) -> int:  # fmt: skip
    return _search(block, scores, no_ids, runs, graph, rules, done, Paths(*paths))


@inner
def exact_search(
    block: Any, ids: Array, runs: Array, no_scores: Array, graph: Graph, rules: Array, done: Array,
    *paths: Array,
) -> int:  # fmt: skip
    return _search(block, no_scores, ids, runs, graph, rules, done, Paths(*paths))
