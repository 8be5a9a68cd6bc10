"""The usual five stages in one call from Python. On a sentence, five calls cost more than the work.

The stages' own kernels still do all of it, so the labels are the same.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numba
import numpy as np

from tagstream.decode import RUN, Viterbi, dense
from tagstream.jit import kernel
from tagstream.labels import NO_LABELS, SPAN, Labels, Spans
from tagstream.linking import address_of, call
from tagstream.rnn import RnnScorer
from tagstream.rnn import kernels as network
from tagstream.stage import Part, State, Text, code_points
from tagstream_plugins.features import hashing
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging import labeller
from tagstream_plugins.tasks.tagging.labeller import SETTLED, SpanLabeller
from tagstream_plugins.tokenizers import scanner
from tagstream_plugins.tokenizers.scanner import CURSOR
from tagstream_plugins.tokenizers.text import CharacterTokenizer, WordTokenizer

Array = np.ndarray
_INT = np.dtype(np.int64)
_STAGES = ("scan", "extract", "score", "search", "gather")
# Everything small, in one argument. `cuts` divides a stream's memory among the stages.
_PLAN = np.dtype(
    [(name, "i8") for name in (*_STAGES, "mode", "look_ahead", "max_lag")]
    + [("cuts", "i8", 6), ("beam", "f8"), ("unspaced", "?")]
    + [(name, "f8") for name in ("slope", "offset", "suspicion")],
    align=True,
)


class Shortcut(Part):
    name = "shortcut"

    @staticmethod
    def fits(parts: Sequence[Any], options: Any) -> bool:
        return (
            type(parts[0]) in (WordTokenizer, CharacterTokenizer)
            and list(map(type, parts[1:])) == [OneHot, RnnScorer, Viterbi, SpanLabeller]
            and parts[2].reads_ids
            and not getattr(options, "steps", False)
        )

    def __init__(self, parts: Sequence[Any], options: Any) -> None:
        tokenizer, features, scorer, decoder, spans = parts
        searching = decoder.start(options)
        waiting = labeller.WAITING + 2 * (scorer.look_ahead + options.max_lag + 2)
        sizes = [waiting, scanner.MEMORY, hashing.MEMORY, scorer.state_size // 2]
        cuts = np.cumsum([*sizes, searching.ints.size, searching.work.size], dtype=_INT)
        settings = tokenizer.mode, scorer.look_ahead, options.max_lag, cuts, decoder.beam
        style = spans.unspaced, spans.slope, spans.offset, spans.suspicion
        self.plan = np.array([(*_addresses(), *settings, *style)], _PLAN)
        self.size, self.tags = int(cuts[-1]), spans.tags
        self.tables = (
            self.plan, tokenizer.kinds, tokenizer.plain,
            features.templates, features.plain, features.listed, features.rows,
            scorer.program, scorer.packed, decoder.table, spans.roles,
        )  # fmt: skip
        # The types never change, so skip Numba's look at them on every call.
        like = code_points(""), 0, True, True, cuts, *self.tables
        self.advance = _advance.compile(tuple(map(numba.typeof, like)))

    def start(self, options: Any) -> "Hurrying":
        return Hurrying(self)

    def tag(self, text: str) -> Labels:
        memory = np.empty(self.size, _INT)
        table = self.advance(code_points(text), 0, True, True, memory, *self.tables)
        return Spans(table, self.tags, text, 0) if len(table) else NO_LABELS


class Hurrying(State):
    fresh = True

    def __init__(self, shortcut: Shortcut) -> None:
        self.shortcut = shortcut
        self.memory = np.empty(shortcut.size, _INT)

    def push(self, text: Text, flush: bool) -> Labels:
        part, memory = self.shortcut, self.memory
        table = part.advance(text.codes, text.base, flush, self.fresh, memory, *part.tables)
        self.fresh, self.settled = False, memory.item(SETTLED)
        return Spans(table, part.tags, text.string, text.base) if len(table) else NO_LABELS


@cache
def _addresses() -> tuple[int, ...]:
    """Each line here must match its call below."""

    def like(dtype: Any, dimensions: int = 1) -> Array:
        return np.empty((0,) * dimensions, dtype)

    codes, kinds, plain, ints = code_points(""), like("u1"), like("u4"), like("i8")
    pairs, ids, scores = like("i8", 2), like("i4", 2), like("f4", 2)
    program, packed = like(network.OPERATION), like("i1")
    work, runs = like("f8", 2), like(RUN)
    return (
        address_of(scanner.scan, codes, 0, 0, True, kinds, plain, ints, pairs, ints),
        address_of(
            hashing.extract, codes, 0, pairs, ints, pairs, kinds, plain, ids, ids, ints, ids
        ),
        address_of(network.run, program, packed, ids, scores, ints, like("f4"), scores),
        address_of(dense.search_dense, like("f8", 3), scores, ints, 0.0, 0, ints, work, runs),
        address_of(labeller.gather, runs, pairs, ints, 0, pairs, True, 0.0, 0.0, 0.0, ints),
    )


@kernel
def _advance(
    codes: Array, base: int, flush: bool, fresh: bool, memory: Array,
    plans: Array, kinds: Array, plain: Array,
    templates: Array, variants: Array, listed: Array, rows: Array,
    program: Array, packed: Array, table: Array, roles: Array,
) -> Array:  # fmt: skip
    plan, states = plans[0], table.shape[2]
    a, b, c, d, e, f = plan.cuts
    for i in range(d + dense.COUNTERS if fresh else 0):
        memory[i] = 0
    counters, work = memory[a:b], memory[e:].view(np.float64).reshape((f - e) // states, states)

    spans, ends = np.empty((len(codes) + 1, 2), np.int64), np.empty(len(codes) + 1, np.int64)
    scanning = codes, base, plan.mode, flush, kinds, plain, counters, spans, ends
    made, ended = call(plan.scan, (base, base), scanning)
    spans, ends = spans[:made], ends[:ended]

    ids = np.empty((len(spans), len(templates) - 1), np.int32)
    reading = codes, base, spans, ends, templates, kinds, variants, listed, rows, memory[b:c], ids
    call(plan.extract, None, reading)

    scores = np.empty((len(spans) + plan.look_ahead, states), np.float32)
    scoring = program, packed, ids, scores[:0], ends, memory[c:d].view(np.float32), scores
    scores = scores[: call(plan.score, base, scoring)]

    runs = np.empty(len(scores) + plan.max_lag + 1, RUN)
    searching = table, scores, ends, plan.beam, plan.max_lag, memory[d:e], work, runs
    runs = runs[: call(plan.search, base, searching)]

    style = roles, plan.unspaced, plan.slope, plan.offset, plan.suspicion
    gathering = runs, spans, ends, counters[CURSOR], *style, memory[:a]
    return call(plan.gather, np.empty(0, SPAN), gathering)
