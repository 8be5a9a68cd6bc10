"""SubRip subtitles. A cue ends at a pause, or when it is too long to read."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tagstream.channels import Format
from tagstream_plugins.formats.gaps import AudioGaps

if TYPE_CHECKING:
    from tagstream import Label, Stream

WIDTH, ROWS, SECONDS = 42, 2, 6.0


class Subtitles(Format):
    media = ("audio",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.gaps = AudioGaps()
        self.cue: list[Label] = []
        self.count = 0

    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        *gaps, tail = self.gaps.around(labels, chunk, stream)
        for gap, label in zip(gaps, labels, strict=True):
            slow = self.cue and label.end - self.cue[0].start > SECONDS
            if gap == "\n" or slow or len(_rows([*self.cue, label])) > ROWS:
                self._finish()
            self.cue.append(label)
        if tail:
            self._finish()

    def _finish(self) -> None:
        if self.cue:
            self.count += 1
            times = f"{_clock(self.cue[0].start)} --> {_clock(self.cue[-1].end)}"
            name = [] if self.file is None else [f"[{self.file}]"]
            self.put("\n".join([str(self.count), times, *name, *_rows(self.cue), "", ""]))
            self.cue = []


def _rows(cue: list[Label]) -> list[str]:
    return textwrap.wrap(" ".join(label.text for label in cue), WIDTH)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    whole, part = divmod(milliseconds, 1000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{whole:02},{part:03}"
