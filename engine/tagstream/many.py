"""Tagging many inputs on all cores. Kernels release the GIL, so threads are enough."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.labels import NO_LABELS, Labels, Spans
from tagstream.stream import BLOCK

if TYPE_CHECKING:
    from tagstream.model import Model

_BLANK_LINE = "\n\n"


def tag_many(model: Model, inputs: Iterable[Any], jobs: int | None) -> Iterator[Labels]:
    if isinstance(inputs, str | bytes):
        raise TagstreamError("tag_many takes many inputs; for one, use tag.")
    if jobs is not None and jobs < 1:
        raise TagstreamError(f"jobs must be at least 1, not {jobs}.")
    return _in_order(model, inputs, jobs or cores())


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_order(model: Model, inputs: Iterable[Any], jobs: int) -> Iterator[Labels]:
    if jobs == 1:
        for batch in _batches(inputs):
            yield from _tag_batch(model, batch)
        return
    running: deque[Future[Iterable[Labels]]] = deque()
    with ThreadPoolExecutor(jobs) as pool:
        for batch in _batches(inputs):
            running.append(pool.submit(_tag_batch, model, batch))
            while running and (len(running) > 2 * jobs or running[0].done()):
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()


def _batches(inputs: Iterable[Any]) -> Iterator[list[Any]]:
    """Short texts in groups. The first groups are small, so the first result comes soon."""
    batch, size, limit = [], 0, 64
    for item in inputs:
        batch.append(item)
        size += len(item) + len(_BLANK_LINE) if isinstance(item, str) else BLOCK
        if size >= limit:
            yield batch
            batch, size, limit = [], 0, min(2 * limit, BLOCK * 7 // 8)
    if batch:
        yield batch


def _tag_batch(model: Model, batch: list[Any]) -> Iterable[Labels]:
    # One stream for the whole batch spends its time in kernels, where threads run side by side.
    if all(part.forgets for part in model.pipeline) and all(type(text) is str for text in batch):
        labels = model.tag(_BLANK_LINE.join(batch))
        if isinstance(labels, Spans):
            return _share_out(labels, batch)
    return [model.tag(item) for item in batch]


def _share_out(labels: Spans, texts: list[str]) -> Iterator[Labels]:
    offsets = np.cumsum([0] + [len(text) + len(_BLANK_LINE) for text in texts])
    cuts = np.searchsorted(labels.starts, offsets)
    shifts = np.repeat(offsets[:-1], np.diff(cuts))
    table = labels.table
    table["start"] -= shifts
    table["end"] -= shifts
    for text, first, last in zip(texts, cuts.tolist(), cuts[1:].tolist(), strict=False):
        yield Spans(table[first:last], labels.tags, text, 0) if last > first else NO_LABELS
