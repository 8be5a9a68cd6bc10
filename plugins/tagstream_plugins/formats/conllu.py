"""CoNLL-U. `en-sentences` says where sentences end; with `--lines`, each line is one."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import tagstream
from tagstream.channels import Format
from tagstream.plugins.registry import registry

if TYPE_CHECKING:
    from tagstream import Label, Stream

MAX_LINE = 100_000  # characters; a longer line is cut
#: start, end, UPOS, and what it adds to MISC
Word = tuple[int, int, str, str]


class Conllu(Format):
    """Every word of a sentence gets a row, labelled or not. The `pos` task's tags go in the UPOS
    column; names go in MISC as NER=B-TAG, and any other task's tags as Tag=TAG."""

    media = ("text",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        marks = getattr(self.model.options, "steps", False)
        self.task = "steps" if marks else self.model.task.name
        own = self.model.pipeline[0]
        is_usual = own.name in ("word", "character")
        self.tokenizer = own if is_usual else registry().find("parts", "word")()
        self.splitter: Stream | None = None
        self.labels: deque[Label] = deque()
        self.ends: deque[int] = deque()  # of the sentences not yet written
        self.text, self.base, self.written, self.count = "", 0, 0, 0
        self.name = "" if self.file is None else "_".join(self.file.split()) + "-"

    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        fed = self.base + len(self.text)
        self.text = self.text[self.written - self.base :] + (chunk or "")
        self.base = self.written
        settled = self.base + len(self.text) if stream is None or chunk is None else stream.settled
        if self.lines:
            self.ends.extend(fed + found.start() for found in re.finditer("\n", chunk or ""))
            too_long = not self.ends and settled - self.written > MAX_LINE
            self.ends.extend([settled] if chunk is None or too_long else [])
        else:
            self.ends.extend(sentence.end for sentence in self._sentences(labels, chunk))
        self.labels.extend(() if self.task == "sentences" else labels)
        while self.ends and self.ends[0] <= settled:
            self._write_up_to(self.ends.popleft())

    def close(self) -> None:
        self.write([], None, None)

    def _sentences(self, labels: Sequence[Label], chunk: str | None) -> Sequence[Label]:
        if self.task == "sentences":
            return labels
        self.splitter = self.splitter or tagstream.load("en-sentences").stream()
        return self.splitter.flush() if chunk is None else self.splitter.feed(chunk)

    def _write_up_to(self, end: int) -> None:
        if any(label.end > end for label in takewhile(lambda one: one.start < end, self.labels)):
            return  # a sentence never ends inside a label
        words, rows, text = list(self._words(end)), [], ""
        for number, (start, stop, upos, more) in enumerate(words, 1):
            form = " ".join(self._between(start, stop).split()) or "_"
            attached = self._between(stop, stop + 1).strip()
            misc = ["SpaceAfter=No" if attached else "", more, f"TokenRange={start}:{stop}"]
            columns = [str(number), form, "_", upos, *"_____", "|".join(filter(None, misc))]
            rows.append("\t".join(columns) + "\n")
            text += form if attached else form + " "
        if rows:
            self.count += 1
            heading = f"# sent_id = {self.name}{self.count}\n# text = {text.strip()}\n"
            self.put(heading + "".join(rows) + "\n")

    def _words(self, end: int) -> Iterator[Word]:
        outside = "NER=O" if self.task == "names" else ""
        while self.labels and self.labels[0].start < end:
            label = self.labels.popleft()
            if label.start < self.written:  # a part of the word before
                continue
            yield from ((*span, "_", outside) for span in self._tokens_up_to(label.start))
            tag = "_".join(label.tag.split()).replace("|", "_")
            if self.task == "names":
                for index, span in enumerate(self._tokens_up_to(label.end)):
                    yield *span, "_", f"NER={'I' if index else 'B'}-{tag}"
            elif self.task == "pos":
                yield label.start, label.end, tag, ""
            else:
                yield label.start, label.end, "_", "" if self.task == "segment" else f"Tag={tag}"
            self.written = label.end
        yield from ((*span, "_", outside) for span in self._tokens_up_to(end))

    def _tokens_up_to(self, end: int) -> list[tuple[int, int]]:
        start, self.written = self.written, end
        if not (text := self._between(start, end)).strip():
            return []
        steps = self.tokenizer.start(self.model.options).push(tagstream.Text.of(text), True)
        return [(start + first, start + last) for first, last in steps.spans.tolist()]

    def _between(self, start: int, end: int) -> str:
        return self.text[start - self.base : end - self.base]
