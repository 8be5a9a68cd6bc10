"""Subtitles. A cue ends at a pause or a sentence's end, or when it is too long to read."""

from __future__ import annotations

import html
import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tagstream.channels import Format
from tagstream_plugins.formats.gaps import PAUSE, speaker

if TYPE_CHECKING:
    from tagstream import Label, Stream

WIDTH, ROWS, SECONDS = 42, 2, 6.0
SHORTEST = 1.5  # seconds; a briefer sentence shares its cue with the next
_TITLES = ("Mr.", "Mrs.", "Ms.", "Dr.")


class SubRip(Format):
    """Each channel of a call has cues of its own, which may overlap."""

    media = ("audio",)
    for_people = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.cues: list[list[Label]] = []  # not yet written, in order of their starts
        self.open: dict[str, list[Label]] = {}  # the one that each speaker may add to
        self.count = 0

    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        for label in labels:
            cue = self.open.get(speaker(label))
            if cue is None or not _has_room(cue, label):
                cue = self.open[speaker(label)] = []
                self.cues.append(cue)
            cue.append(label)
        settled = math.inf if chunk is None or stream is None else stream.settled
        self.open = {who: cue for who, cue in self.open.items() if settled - cue[-1].end <= PAUSE}
        while self.cues and self.cues[0] is not self.open.get(speaker(self.cues[0][0])):
            cue = self.cues.pop(0)
            self.count += 1
            times = f"{self.clock(cue[0].start)} --> {self.clock(cue[-1].end)}"
            rows = _rows(cue) if self.file is None else [f"[{self.file}]", *_rows(cue)]
            self.put(f"{self.count}\n{times}\n{self.caption(rows, speaker(cue[0]))}\n\n")

    def caption(self, rows: list[str], who: str) -> str:
        return (f"[{who}] " if who else "") + "\n".join(rows)

    def clock(self, seconds: float) -> str:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        whole, part = divmod(milliseconds, 1000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{whole:02},{part:03}"


class WebVtt(SubRip):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.put("WEBVTT\n\n")

    def caption(self, rows: list[str], who: str) -> str:
        return (f"<v {who}>" if who else "") + html.escape("\n".join(rows), quote=False)

    def clock(self, seconds: float) -> str:
        return super().clock(seconds).replace(",", ".")


def _has_room(cue: list[Label], label: Label) -> bool:
    ended = cue[-1].text.endswith((".", "?")) and not cue[-1].text.endswith(_TITLES)
    return (
        label.start - cue[-1].end <= PAUSE
        and label.end - cue[0].start <= SECONDS
        and not (ended and cue[-1].end - cue[0].start >= SHORTEST)
        and len(_rows([*cue, label])) <= ROWS
    )


def _rows(cue: list[Label]) -> list[str]:
    return textwrap.wrap(" ".join(label.text for label in cue), WIDTH, break_on_hyphens=False)
