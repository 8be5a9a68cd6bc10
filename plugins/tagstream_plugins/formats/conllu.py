"""CoNLL-U. A sentence ends at a blank line, and at each line with `--lines` or else at a stop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tagstream.channels import Format
from tagstream_plugins.formats.gaps import TextGaps

if TYPE_CHECKING:
    from tagstream import Label, Stream

MAX_WORDS = 10_000  # a longer sentence is cut
_STOPS, _CLOSERS = ".!?。！？", "\"')]”’」』）》"


class Conllu(Format):
    """The `pos` task's tags go in the UPOS column, and any other's but `segment`'s in MISC."""

    media = ("text",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.gaps = TextGaps()
        self.sentence: list[Label] = []
        self.count = self.breaks = 0
        self.stopped = False
        self.name = "" if self.file is None else "_".join(self.file.split()) + "-"

    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        *gaps, tail = self.gaps.around(labels, chunk, stream)
        for gap, label in zip(gaps, labels, strict=True):
            self._cross(gap)
            if self.sentence:
                attached = label.start == self.sentence[-1].end
                trails = attached and not label.text.strip(_STOPS + _CLOSERS)
                if (self.stopped and not trails) or len(self.sentence) == MAX_WORDS:
                    self._finish(following=label.start)
            self.sentence.append(label)
            self.stopped |= not self.lines and not label.text.strip(_STOPS)
            self.breaks = 0
        self._cross(tail)

    def close(self) -> None:
        self._finish()

    def _cross(self, gap: str) -> None:
        self.breaks += gap.count("\n")
        if self.breaks >= (1 if self.lines else 2):
            self._finish()

    def _finish(self, following: int | None = None) -> None:
        if not self.sentence:
            return
        task, text = self.model.task.name, []
        rows: list[str] = []
        followers = [*(label.start for label in self.sentence[1:]), following]
        for label, follower in zip(self.sentence, followers, strict=True):
            form, tag = " ".join(label.text.split()) or "_", "_".join(label.tag.split())
            attached = follower == label.end
            misc = ["SpaceAfter=No"] if attached else []
            misc += [] if task in ("pos", "segment") else [f"Tag={tag.replace('|', '_')}"]
            misc.append(f"TokenRange={label.start}:{label.end}")
            columns = [str(len(rows) + 1), form, "_", tag if task == "pos" else "_", *"_____"]
            rows.append("\t".join([*columns, "|".join(misc)]) + "\n")
            text.append(form if attached else form + " ")
        self.count += 1
        heading = f"# sent_id = {self.name}{self.count}\n# text = {''.join(text).strip()}\n"
        self.put(heading + "".join(rows) + "\n")
        self.sentence, self.stopped = [], False
