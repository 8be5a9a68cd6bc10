"""Tagging many inputs on all cores. Kernels release the GIL, so threads are enough."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from operator import length_hint
from typing import TYPE_CHECKING, Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.native.forking import cores
from tagstream.pipeline.labels import NO_LABELS, Labels, Spans
from tagstream.pipeline.stream import BLOCK

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model

_BLANK_LINE = "\n\n"
_FULL, _WORTHWHILE = BLOCK * 7 // 8, 2048  # characters in a batch


class _Missing(str):
    """An empty text, so that it does not cut a batch short."""


_MISSING = _Missing()


def tag_many(model: Model, inputs: Iterable[Any], jobs: int | None) -> Iterator[Labels]:
    if isinstance(inputs, str | bytes):
        raise TagstreamError("tag_many takes many inputs; for one, use tag.")
    if hasattr(inputs, "columns"):
        raise TagstreamError("tag_many takes one column of a table, not the whole table.")
    if jobs is not None and not (isinstance(jobs, int | np.integer) and jobs >= 1):
        raise TagstreamError(f"jobs must be a whole number, at least 1, not {jobs!r}.")
    index = getattr(inputs, "index", None)  # pandas names its rows
    rows = inputs.to_pylist() if hasattr(inputs, "to_pylist") else inputs  # Arrow wraps its values
    return _named_on_error(_in_order(model, iter(rows), jobs or cores()), index)


class _BadInput(Exception):
    """The error that the next input in order met."""


def _named_on_error(results: Iterator[Labels], index: Any) -> Iterator[Labels]:
    row = 0
    try:
        for labels in results:
            yield labels
            row += 1
    except _BadInput as bad:
        name = index[row : row + 1].tolist()[0] if hasattr(index, "tolist") else row
        raise TagstreamError(f"Row {name!r}: {bad.__cause__}") from bad.__cause__


def _in_order(model: Model, inputs: Iterator[Any], jobs: int) -> Iterator[Labels]:
    ahead = 2 * jobs
    batches = _batches(inputs, ahead)
    if jobs == 1:
        for batch in batches:
            yield from _tag_batch(model, batch)
        return
    running: deque[Future[Iterable[Labels]]] = deque()
    with ThreadPoolExecutor(jobs) as pool:
        for batch in batches:
            # The last few start longest first, or one core would finish a long one alone.
            due = [batch, *islice(batches, ahead if _left(inputs) < ahead else 0)]
            longest_first = sorted(due, key=lambda batch: -length_hint(batch[0]))
            started = {id(batch): pool.submit(_tag_batch, model, batch) for batch in longest_first}
            running.extend(started[id(batch)] for batch in due)
            while running and (len(running) > ahead or running[0].done()):
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()


def _batches(inputs: Iterator[Any], ahead: int) -> Iterator[list[Any]]:
    """Short texts in groups. The first are small, so that a result comes soon; and so are the
    last, so that the cores finish together."""
    batch: list[Any] = []
    size, limit = 0, 64
    for item in inputs:
        if not isinstance(item, str) and _is_missing(item):
            item = _MISSING
        if batch and not isinstance(item, str):  # it is tagged alone
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item) + len(_BLANK_LINE) if isinstance(item, str) else BLOCK
        if size >= limit or (size >= _WORTHWHILE and _left(inputs) < ahead * len(batch)):
            yield batch
            batch, size, limit = [], 0, min(2 * limit, _FULL)
    if batch:
        yield batch


def _is_missing(item: Any) -> bool:
    nan = isinstance(item, float | np.floating) and item != item
    return item is None or nan or type(item).__name__ in ("NAType", "NaTType")


def _left(inputs: Iterator[Any]) -> int:
    """A list's iterator knows; a generator does not."""
    return length_hint(inputs, sys.maxsize)


def _tag_batch(model: Model, batch: list[Any]) -> Iterable[Labels]:
    # One stream for the whole batch spends its time in kernels, where threads run side by side.
    if all(part.forgets for part in model.pipeline) and all(isinstance(x, str) for x in batch):
        with suppress(TagstreamError):  # one at a time will show whose it is
            labels = model.tag(_BLANK_LINE.join(batch))
            if isinstance(labels, Spans):
                return _share_out(labels, batch)
    results: list[Labels] = []
    try:
        for item in batch:
            results.append(NO_LABELS if item is _MISSING else model.tag(item))
    except TagstreamError as error:
        return _ending_in(results, error)
    return results


def _ending_in(results: list[Labels], error: TagstreamError) -> Iterator[Labels]:
    yield from results
    raise _BadInput from error


def _share_out(labels: Spans, texts: list[str]) -> Iterator[Labels]:
    offsets = np.cumsum([0] + [len(text) + len(_BLANK_LINE) for text in texts])
    cuts = np.searchsorted(labels.starts, offsets)
    shifts = np.repeat(offsets[:-1], np.diff(cuts))
    table = labels.table.copy()
    table["start"] -= shifts
    table["end"] -= shifts
    packed, cuts = table.tobytes(), (cuts * table.itemsize).tolist()
    for text, first, last in zip(texts, cuts, cuts[1:], strict=False):
        yield Spans(packed[first:last], labels.tags, text, 0) if last > first else NO_LABELS
