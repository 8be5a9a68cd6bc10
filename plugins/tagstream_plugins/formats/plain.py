"""Labels with spaces between them: one line out for each line, utterance or number in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tagstream.channels import Format
from tagstream_plugins.formats.gaps import gaps_for

if TYPE_CHECKING:
    from tagstream import Label, Stream


class Words(Format):
    """In text, white space inside a label becomes `_`. With `steps`, the marks are written."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.gaps = gaps_for(self.model.medium)
        self.steps = getattr(self.model.options, "steps", False)
        self.joiner = "_" if self.model.medium == "text" else " "
        self.prefix = "" if self.file is None else f"{self.file}\t"
        self.begun = self.unfinished = False  # the output's line, and the input's

    def show(self, word: str, tag: str) -> str:
        return tag if self.steps else word

    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        *gaps, tail = self.gaps.around(labels, chunk, stream)
        pieces: list[str] = []
        for gap, label in zip(gaps, labels, strict=True):
            if "\n" in gap:
                pieces.append(self._breaks(gap))
            word = label.text
            whole = word if word.isalnum() else self.joiner.join(word.split())
            pieces.append(" " if self.begun else self.prefix)
            if label.extra and self.model.medium == "audio":
                pieces.append(gap.lstrip())  # who speaks
            pieces.append(self.show(whole, label.tag))
            self.begun = True
            if "\n" in word:
                pieces.append(self._breaks(word))
        if last := tail or (labels[-1].text if len(labels) else ""):
            self.unfinished = not last.endswith("\n")
        self.put("".join(pieces) + self._breaks(tail))

    def close(self) -> None:
        if self.unfinished:
            self.put(self._breaks("\n"))

    def abort(self) -> None:
        if self.begun and self.out.isatty():
            self.put("\n")

    def _breaks(self, text: str) -> str:
        if "\n" not in text:
            return ""
        breaks = f"{self.prefix}\n" * text.count("\n")
        begun, self.begun = self.begun, False
        return breaks.removeprefix(self.prefix) if begun else breaks


class Tagged(Words):
    def show(self, word: str, tag: str) -> str:
        return f"{word}/{tag}"


class Tags(Words):
    def show(self, word: str, tag: str) -> str:
        return tag
