"""How much labelled personal data is left, and how much else is taken."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tagstream.pipeline.model import Model
from tagstream.pipeline.task import Report
from tagstream.reports.calibration import calibration_error
from tagstream_plugins.redaction.finding.options import KINDS
from tagstream_plugins.tasks.tagging.corpus import read_examples

Span = tuple[int, int, str]


@dataclass
class Tally:
    """A private span leaks if any letter or digit of it is left. A word is wrongly removed if any
    of it is, and it touches no labelled span, private or not."""

    spans: Counter[str] = field(default_factory=Counter)
    leaks: Counter[str] = field(default_factory=Counter)
    words: int = 0
    removed: int = 0

    def add(self, text: str, spans: Iterable[Span], found: Iterable[tuple[int, int]]) -> None:
        gone, labelled = bytearray(len(text)), bytearray(len(text))
        for start, end in found:
            gone[start:end] = b"\1" * (end - start)
        for start, end, tag in spans:
            labelled[start:end] = b"\1" * (end - start)
            if tag in KINDS:
                self.spans[tag] += 1
                self.leaks[tag] += any(text[i].isalnum() and not gone[i] for i in range(start, end))
        for word in re.finditer(r"\S+", text):
            if any(map(str.isalnum, word[0])) and labelled.find(1, *word.span()) < 0:
                self.words += 1
                self.removed += gone.find(1, *word.span()) >= 0

    @property
    def leaked(self) -> float:
        return self.leaks.total() / max(self.spans.total(), 1)


def evaluate(model: Model, data: list[Any]) -> Report:
    """A finding counts as right if it touches a private span."""
    tally, confidences, right = Tally(), [], []
    for text, spans, *_ in read_examples(data, "names"):
        labels = model.tag(text)
        tally.add(text, spans, ((label.start, label.end) for label in labels))
        for x in labels:
            confidences.append(x.confidence)
            right.append(any(a < x.end and x.start < b and tag in KINDS for a, b, tag in spans))
    report = Report(spans=tally.spans.total(), leaked=tally.leaked)
    for kind in filter(tally.spans.get, KINDS):
        report[f"leaked, {kind}"] = tally.leaks[kind] / tally.spans[kind]
    report["other words removed"] = tally.removed / max(tally.words, 1)
    report["calibration error"] = calibration_error(np.array(confidences), np.array(right))
    return report
