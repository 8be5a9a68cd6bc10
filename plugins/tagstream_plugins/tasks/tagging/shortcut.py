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
from tagstream.native.linking import Pinned, address_of, call, carve, code_point, entry, keep, unpin
from tagstream.pipeline.labels import NO_LABELS, SPAN, Labels, Spans
from tagstream.pipeline.part import Part, State, code_points
from tagstream.rnn import RnnScorer
from tagstream.rnn import kernels as network
from tagstream_plugins.features import hashing
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging import labeller
from tagstream_plugins.tasks.tagging.labeller import SETTLED, SpanLabeller
from tagstream_plugins.tokenizers import scanner
from tagstream_plugins.tokenizers.scanner import CURSOR
from tagstream_plugins.tokenizers.text import CharacterTokenizer, WordTokenizer

Array = np.ndarray
_INT = np.dtype(np.int64)
_SPARE = 2400  # at the end of a stream's memory: scratch enough for a small chunk
_STAGES = ("scan", "extract", "score", "search", "gather")
# Everything small, in one record. `cuts` divides a stream's memory among the stages.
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
        self.size, self.tags = int(cuts[-1]) + _SPARE, spans.tags
        self.tables = Pinned(
            np.array([(*_addresses(), *settings, *style)], _PLAN), tokenizer.kinds, tokenizer.plain,
            features.templates, features.plain, features.listed, features.rows,
            scorer.program, scorer.packed, decoder.table, spans.roles,
        )  # fmt: skip
        assert numba.typeof(self.tables.arrays) == _TABLES
        self.advance = entry(advance, *ADVANCE_TAKES)

    def start(self, options: Any) -> "Hurrying":
        return Hurrying(self)

    def tag(self, text: str) -> Labels:
        _, found = self.advance(text, 0, True, True, np.empty(self.size, _INT), self.tables.address)
        return NO_LABELS if found is None else Spans(found, self.tags, text, 0)


class Hurrying(State):
    """Stands in for `tagstream.pipeline.stream.Stages`."""

    def __init__(self, shortcut: Shortcut) -> None:
        self.shortcut, self.memory = shortcut, np.empty(shortcut.size, _INT)
        shortcut.advance("", 0, False, True, self.memory, shortcut.tables.address)

    def read(self, text: str, base: int, flush: bool) -> Labels:
        part = self.shortcut
        tables = part.tables.address
        self.settled, found = part.advance(text, base, flush, False, self.memory, tables)
        return NO_LABELS if found is None else Spans(found, part.tags, text, base)


def _like(dtype: Any, dimensions: int = 1) -> Array:
    return np.empty((0,) * dimensions, dtype)


_TABLES = numba.typeof(
    (
        _like(_PLAN), _like("u1"), _like("u4"),
        _like("i8", 2), _like("u4"), _like("i4", 2), _like("i4", 2),
        _like(network.OPERATION), _like("i1"), _like("f8", 3), _like("i8", 2),
    )
)  # fmt: skip
_STEP_SIZE = 4 + (RUN.itemsize + SPAN.itemsize) // 8  # in int64, without ids and scores
ADVANCE_TAKES = "", 0, True, True, _like("i8"), 0
ADVANCE_GIVES = numba.types.Tuple([numba.int64, numba.optional(numba.typeof(_like(SPAN)))])
_COUNT, _TWO_COUNTS, _NOTHING = map(numba.typeof, (0, (0, 0), None))


@cache
def _addresses() -> tuple[int, ...]:
    """Each line here must match its call below."""
    codes, kinds, plain, ints = code_points(""), _like("u1"), _like("u4"), _like("i8")
    pairs, ids, scores = _like("i8", 2), _like("i4", 2), _like("f4", 2)
    program, packed, work = _like(network.OPERATION), _like("i1"), _like("f8", 2)
    runs, found = _like(RUN), _like(SPAN)
    return (
        address_of(scanner.scan, codes, 0, 0, True, kinds, plain, ints, pairs, ints),
        address_of(
            hashing.extract, codes, 0, pairs, ints, pairs, kinds, plain, ids, ids, ints, ids
        ),
        address_of(network.run, program, packed, ids, scores, ints, _like("f4"), scores),
        address_of(dense.search_dense, _like("f8", 3), scores, ints, 0.0, 0, ints, work, runs),
        address_of(labeller.gather, runs, pairs, ints, 0, pairs, True, 0.0, 0.0, 0.0, ints, found),
    )


@kernel
def advance(
    text: str, base: int, flush: bool, fresh: bool, memory: Array, address: int
) -> tuple[int, Array | None]:
    """Return how far the labels are settled, and the new ones if there are any.

    `address` is that of a shortcut's tables. A `fresh` stream's memory is yet to be cleared.
    """
    tables = unpin(address, _TABLES)
    plans, kinds, plain, templates, variants, listed, rows, program, packed, moves, roles = tables
    plan, width, states = plans[0], len(templates) - 1, moves.shape[2]

    a, b, c, d, e, f = plan.cuts
    for i in range(d + dense.COUNTERS if fresh else 0):
        memory[i] = 0
    gathering, scanning, extracting, searching = memory[:a], memory[a:b], memory[b:c], memory[d:e]
    scoring, _ = carve(memory, c, np.float32, (2 * (d - c),))
    work, _ = carve(memory, e, np.float64, ((f - e) // states, states))

    # What passes between the stages shares one array, with room for every possible step.
    skipped = max(scanning[CURSOR] - 1 - base, 0)
    base, length = base + skipped, len(text) - skipped
    room = length + plan.look_ahead + plan.max_lag + 2
    size = room * (_STEP_SIZE + (width + 1) // 2 + (states + 1) // 2)
    scratch = memory[f:] if size <= _SPARE else np.empty(size, np.int64)
    codes, at = carve(scratch, 0, np.uint32, (length,))
    spans, at = carve(scratch, at, np.int64, (room, 2))
    ends, at = carve(scratch, at, np.int64, (room,))
    ids, at = carve(scratch, at, np.int32, (room, width))
    scores, at = carve(scratch, at, np.float32, (room, states))
    runs, at = carve(scratch, at, RUN, (room,))
    found, at = carve(scratch, at, SPAN, (room,))

    for i in range(length):
        codes[i] = code_point(text, skipped + i)
    scan = codes, base, plan.mode, flush, kinds, plain, scanning, spans, ends
    steps, ended = call(plan.scan, _TWO_COUNTS, scan)
    spans, ids, ends = spans[:steps], ids[:steps], ends[:ended]
    features = templates, kinds, variants, listed, rows
    call(plan.extract, _NOTHING, (codes, base, spans, ends, *features, extracting, ids))
    steps = call(plan.score, _COUNT, (program, packed, ids, scores[:0], ends, scoring, scores))
    search = moves, scores[:steps], ends, plan.beam, plan.max_lag, searching, work, runs
    steps = call(plan.search, _COUNT, search)
    style = roles, plan.unspaced, plan.slope, plan.offset, plan.suspicion
    gather = runs[:steps], spans, ends, scanning[CURSOR], *style, gathering, found
    made = call(plan.gather, _COUNT, gather)
    if not made:
        return gathering[SETTLED], None
    labels = np.empty(made, SPAN)
    for i in range(made):
        labels[i] = found[i]
    keep(scratch)
    return gathering[SETTLED], labels
