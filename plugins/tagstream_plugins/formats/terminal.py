"""The live view: final labels in colour, and after them, dimmed, what may still change."""

from __future__ import annotations

import copy
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len, chop_cells

from tagstream.channels import Format, printable
from tagstream_plugins.formats.gaps import gaps_for

if TYPE_CHECKING:
    from tagstream import Label, Stream

Piece = tuple[str, str]  # text, and its style as SGR parameters
PENDING_ROWS, METER_CELLS = 4, 20
_DIM, _BOLD = "2", "1"
_COLOURS = ["36", "35", "32", "34", "33", "31", "96", "95", "92", "94", "93", "91"]
_USUAL = {"PERSON": "33", "up": "32", "down": "31", "0": "39", "1": "33"}
_WORD = re.compile(r"\n| |[^ \n]+")


class Terminal(Format):
    for_people = True
    #: From 0 to 1, shown as a meter under the text.
    level: float | None = None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.live = self.out.isatty() and os.environ.get("TERM") != "dumb"
        self.gaps = gaps_for(self.model.medium)
        self.steps = getattr(self.model.options, "steps", False)
        self.page = Page(styled=self.live)
        self.coloured = not os.environ.get("NO_COLOR")
        self.after_label = False
        self.below = 0  # rows between the last final one and the cursor
        if self.file is not None:
            self._draw(self.page.add([(f"==> {self.file} <==\n", _BOLD)]))

    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        self.page.width = max(shutil.get_terminal_size().columns - 1, 4)
        rows = self.page.add(self._pieces(labels, chunk, stream))
        self._draw(rows, self._preview(stream) if self.live and stream else None)

    def close(self) -> None:
        self._draw(self.page.add([("\n", "")] if self.page.row else []))

    abort = close

    def _preview(self, stream: Stream) -> list[str]:
        """The unfinished row and those after it, as they would be if the input ended now."""
        twin = copy.copy(self)
        twin.gaps, page = copy.copy(self.gaps), copy.copy(self.page)
        guesses = twin._pieces(stream.pending(), None, None)
        rows = page.add((text, f"{style};22;{_DIM}") for text, style in guesses)
        if page.row or not rows or self.model.medium == "text":
            rows.append(page.row)
        if self.level is not None:
            cells = min(METER_CELLS, page.width)
            lit = round(cells * min(max(self.level, 0), 1))
            return [*rows[: PENDING_ROWS - 1], "█" * lit + page.style("░" * (cells - lit), _DIM)]
        return rows[:PENDING_ROWS]

    def _draw(self, finished: list[str], preview: list[str] | None = None) -> None:
        text = "".join(row + "\n" for row in finished)
        if self.live:
            preview = preview or [self.page.row]
            back = "\r" + "\x1b[A" * self.below
            # Erasing from the top left corner would push a copy into some terminals' history.
            text = f"{back} \x1b[J\r\x1b[K{text}" + "\n".join(preview)
            self.below = len(preview) - 1
        self.out.write(text)

    def _pieces(self, labels: Sequence[Label], chunk: Any, stream: Any) -> Iterator[Piece]:
        *gaps, tail = self.gaps.around(labels, chunk, stream)
        for gap, label in zip(gaps, labels, strict=True):
            yield from self._gap(gap)
            if self.after_label:
                yield " ", ""
            yield from self._label(label)
            self.after_label = True
        yield from self._gap(tail)

    def _gap(self, gap: str) -> Iterator[Piece]:
        if gap := "\n" * gap.count("\n") if self.steps else gap:
            self.after_label = False
            yield gap, ""

    def _label(self, label: Label) -> list[Piece]:
        text, tag, medium = label.text, label.tag, self.model.medium
        colour = _USUAL.get(tag) or _COLOURS[zlib.crc32(tag.encode()) % len(_COLOURS)]
        colour = colour if self.coloured else "39"
        if self.steps:
            return [(tag, colour)]
        if medium == "numbers":
            sure = f" {label.confidence:4.0%}"
            return [(f"{label.start:>7}  {text:>12}  ", ""), (f"{tag:<5}", colour), (sure, "")]
        if medium == "audio" or self.model.task.name == "segment":
            return [(text, _BOLD)]
        return [(f"{text}/{tag}", f"{_BOLD};{colour}")]


class Page:
    """Wraps pieces into rows itself, so that it knows how many rows a redraw must go back."""

    def __init__(self, styled: bool) -> None:
        self.styled, self.width = styled, 79
        self.row, self.cells = "", 0

    def style(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[m" if style and self.styled else text

    def add(self, pieces: Iterable[Piece]) -> list[str]:
        """The rows that these pieces finish."""
        rows = []
        for text, style in pieces:
            for word in _WORD.findall(printable(text.replace("\r", "").replace("\t", "    "))):
                cells = 0 if word == "\n" else cell_len(word)
                for part in [word] if cells <= self.width else chop_cells(word, self.width):
                    cells = cells if part == word else cell_len(part)
                    if part == "\n" or self.cells + cells > self.width:
                        rows.append(self.row)
                        self.row, self.cells = "", 0
                        if part.isspace():
                            continue
                    self.row += self.style(part, style)
                    self.cells += cells
        return rows
