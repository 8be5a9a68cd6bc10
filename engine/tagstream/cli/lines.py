"""`--lines`: a stream that is flushed at the end of each line."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from tagstream.pipeline.labels import Label, Spans
from tagstream.pipeline.model import Model
from tagstream.pipeline.part import Text
from tagstream.pipeline.stream import BLOCK

_LINE = re.compile(r"[^\n]*\n")
# Whole lines, few enough to fit in one block when their line breaks are doubled.
_BATCH = re.compile(rf"(?s:.{{1,{BLOCK * 3 // 4}}}\n)|[^\n]*\n")


class LineStream:
    """Where a model forgets all at a sentence's end, a chunk's whole lines go round the stream,
    to `tag_many`. That gives the same labels sooner, and on `jobs` cores (all, if 0)."""

    def __init__(self, model: Model, jobs: int) -> None:
        self.model, self.jobs, self.stream = model, jobs or None, model.stream()
        self.forgets = all(part.forgets for part in model.pipeline)
        self.fed = self.bypassed = 0

    @property
    def settled(self) -> int:
        return self.stream.settled + self.bypassed

    def feed(self, chunk: str) -> list[Label]:
        first, last = chunk.find("\n") + 1, chunk.rfind("\n") + 1
        batched = chunk[first:last] if self.forgets else ""
        labels: list[Label] = []
        for line in _LINE.findall(chunk, 0, last - len(batched)):
            labels.extend(self._placed(self.stream.feed(line) + self.stream.flush()))
        for found in self._tag_lines(batched, self.fed + first) if batched else ():
            labels.extend(found)
        self.fed += len(chunk)
        self.bypassed += len(batched)
        labels.extend(self._placed(self.stream.feed(chunk[last:])))
        return labels

    def pending(self) -> Sequence[Label]:
        return self._placed(self.stream.pending())

    def flush(self) -> Sequence[Label]:
        return self._placed(self.stream.flush())

    def close(self) -> Sequence[Label]:
        return self._placed(self.stream.close())

    def _placed(self, labels: Sequence[Label]) -> Sequence[Label]:
        return _moved(labels, [self.bypassed] * len(labels)) if self.bypassed else labels

    def _tag_lines(self, text: str, base: int) -> Iterator[Sequence[Label]]:
        # A blank line ends a sentence, so one call serves a whole batch of lines.
        batches = _BATCH.findall(text)
        spaced = (batch.replace("\n", "\n\n") for batch in batches)
        for batch, labels in zip(batches, self.model.tag_many(spaced, self.jobs), strict=True):
            breaks = np.flatnonzero(Text.of(batch).codes == ord("\n"))
            added = breaks + np.arange(1, len(breaks) + 1)
            shifts = base - np.searchsorted(added, labels.starts, "right")
            if isinstance(labels, Spans):
                table = labels.table.copy()
                table["start"] += shifts
                table["end"] += shifts
                yield Spans(table, labels.tags, batch, base)
            else:
                yield _moved(labels, shifts.tolist())
            base += len(batch)


def _moved(labels: Sequence[Label], shifts: list[int]) -> list[Label]:
    return [
        replace(label, start=label.start + shift, end=label.end + shift)
        for label, shift in zip(labels, shifts, strict=True)
    ]
