"""Judges a tagger from raw text: a label is right if its start, end and tag all are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from tagstream.files import PathLike
from tagstream.pipeline.labels import Label
from tagstream.pipeline.model import Model
from tagstream.pipeline.task import Report
from tagstream.reports.calibration import calibration_error
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.preprocessing import steps_of
from tagstream_plugins.tasks.tagging.readers.example import Span

NOTHING = "(none)"
LAGS = (0, 1, 2, 3, 4, 8, 16)
#: How often each (gold tag, given tag) met on the same span; NOTHING where one side had no span.
Confusion = Counter[tuple[str, str]]


class TaggingReport(Report):
    model: Model
    examples: Sequence[Example]
    confusion: Confusion

    def __str__(self) -> str:
        rows = {**self["tags"], "all": self} if len(self["tags"]) != 1 else self["tags"]
        width = max(len(tag) for tag in [*rows, "tag"])
        lines = [f"{'tag':{width}}  precision  recall      F1    right  spurious   missed"]
        lines += [
            f"{tag:{width}}  {row['precision']:9.2%} {row['recall']:7.2%} {row['f1']:7.2%} "
            f"{row['right']:8} {row['spurious']:9} {row['missed']:8}"
            for tag, row in rows.items()
        ]
        lines += [
            "",
            f"examples: {self['examples']}",
            f"mean delay: {self['delay']:.2f} steps",
            f"forced: {self['forced']:.2%}",
            f"calibration error: {self['calibration_error']:.3f}",
        ]
        if self["left_out"]:
            lines.append(f"left out, as the model has no such tags: {', '.join(self['left_out'])}")
        return "\n".join(lines)

    def plot(self, path: PathLike) -> None:
        from tagstream_plugins.tasks.tagging.plot import draw

        draw(path, self.confusion, self.against_delay())

    def against_delay(self, lags: Iterable[int] = LAGS) -> Iterable[tuple[int, float, float]]:
        """(max_lag, mean delay, F1) on the examples as running text."""
        whole = running_text(self.examples)
        for lag in lags:
            labels, delay = stream_by_steps(self.model.using(max_lag=lag), whole.text)
            yield lag, delay, scores(compare([whole], [spans_of(labels)]))["f1"]


def evaluate(model: Model, examples: Sequence[Example]) -> TaggingReport:
    """Accuracy and calibration take an example at a time. Delay and forcing take them all as one
    stream, in which no flush cuts a wait short."""
    if getattr(model.options, "steps", False):
        model = model.using(steps=False)
    gold_tags = {tag for example in examples for _, _, tag in example.spans}
    known = getattr(model.parts[-1], "tags", gold_tags)
    left_out = set() if getattr(model.task, "whole", False) else gold_tags - set(known)
    examples = [example.only(gold_tags - left_out) for example in examples]

    given = [model.tag(example.text) for example in examples]
    found = [spans_of(labels) for labels in given]
    confusion = compare(examples, found)
    stated = [label.confidence for labels in given for label in labels]
    golds = (set(example.spans) for example in examples)
    right = [span in gold for gold, spans in zip(golds, found, strict=True) for span in spans]
    streamed, delay = stream_by_steps(model, running_text(examples).text)
    tags = sorted({tag for pair in confusion for tag in pair} - {NOTHING})
    report = TaggingReport(
        scores(confusion),
        tags={tag: scores(confusion, tag) for tag in tags},
        examples=len(examples),
        left_out=sorted(left_out),
        delay=delay,
        forced=sum(label.forced for label in streamed) / max(len(streamed), 1),
        calibration_error=calibration_error(stated, right),
    )
    report.model, report.examples, report.confusion = model, examples, confusion
    return report


def spans_of(labels: Iterable[Label]) -> list[Span]:
    return [(label.start, label.end, label.tag) for label in labels]


def compare(examples: Iterable[Example], found: Iterable[Iterable[Span]]) -> Confusion:
    confusion: Confusion = Counter()
    for example, spans in zip(examples, found, strict=True):
        gold = {(start, end): tag for start, end, tag in example.spans}
        confusion.update((gold.pop((start, end), NOTHING), tag) for start, end, tag in spans)
        confusion.update((tag, NOTHING) for tag in gold.values())
    return confusion


def scores(confusion: Confusion, tag: str | None = None) -> dict[str, Any]:
    """Precision, recall, F1 and the counts behind them, for one tag or for all."""
    right = spurious = missed = 0
    for (gold, given), count in confusion.items():
        if gold == given:
            right += count * (tag in (None, gold))
        else:
            spurious += count * (given != NOTHING and tag in (None, given))
            missed += count * (gold != NOTHING and tag in (None, gold))
    return {
        "precision": right / max(right + spurious, 1),
        "recall": right / max(right + missed, 1),
        "f1": 2 * right / max(2 * right + spurious + missed, 1),
        "right": right,
        "spurious": spurious,
        "missed": missed,
    }


def running_text(examples: Sequence[Example]) -> Example:
    """All the examples as one, a line each."""
    spans, offset = [], 0
    for example in examples:
        spans += [(start + offset, end + offset, tag) for start, end, tag in example.spans]
        offset += len(example.text) + 1
    return Example("\n".join(example.text for example in examples), spans)


def stream_by_steps(model: Model, text: str) -> tuple[list[Label], float]:
    """Feed a step at a time, with the space after it. Returns the labels and their mean delay:
    how many steps came after a label's last before it was final."""
    starts = steps_of(model.pipeline[0], text).spans[:, 0]
    cuts = [0, *starts[1:].tolist(), len(text)]
    stream, labels, fed = model.stream(), list[Label](), list[int]()
    for count, (start, end) in enumerate(pairwise(cuts), 1):
        labels += stream.feed(text[start:end])
        fed += [count] * (len(labels) - len(fed))
    labels += stream.close()
    fed += [len(starts)] * (len(labels) - len(fed))
    waits = fed - np.searchsorted(starts, [label.end for label in labels])
    return labels, float(waits.mean()) if labels else 0.0
