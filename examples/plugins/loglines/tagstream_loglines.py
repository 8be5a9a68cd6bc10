"""A tagstream plugin that sorts log lines into kinds, learnt from lines of `KIND<tab>text`."""

import re
import zlib
from typing import Any

import numpy as np

import tagstream
from tagstream import Label, Part, State, Steps, Text
from tagstream.files import read_lines

MAX_LINE, BUCKETS = 1000, 4096  # a longer line is cut, so that memory stays flat


class Lines(Part):
    """The tokenizer: each line is a step."""

    name = "log-lines"

    def start(self, options: Any) -> State:
        return Cutting()


class Cutting(State):
    line = re.compile(rf"\S[^\r\n]{{0,{MAX_LINE - 1}}}")

    def push(self, text: Text, flush: bool) -> Steps:
        found = self.line.finditer(text.string, self.settled - text.base)
        spans = [(text.base + line.start(), text.base + line.end()) for line in found]
        self.settled = text.base + len(text.string)
        if spans and spans[-1][1] == self.settled and not flush:
            self.settled = spans.pop()[0]  # the last line may go on in the next chunk
        return Steps(np.array(spans, np.int64).reshape(-1, 2), text, self.settled)


class Words(Part, State):
    """The features: how often each hashed word comes in a line. It needs no state of its own."""

    name, gives = "log-words", BUCKETS

    def start(self, options: Any) -> State:
        return self

    def push(self, _: Steps, steps: Steps) -> np.ndarray:
        rows = [self.count(steps.data.between(*span)) for span in steps.spans]
        return np.array(rows, np.float32).reshape(-1, BUCKETS)

    def count(self, line: str) -> np.ndarray:
        ids = [
            zlib.crc32(word.encode()) % BUCKETS for word in re.findall(r"[^\W\d]+", line.lower())
        ]
        return np.bincount(ids, minlength=BUCKETS)


class Kinds(Part):
    """The labeller: naive Bayes."""

    name, takes, Config = "log-kinds", BUCKETS, list[str]

    def prepare(self) -> None:
        self.weights = self.array("weights", np.float64, len(self.config), BUCKETS)

    def start(self, options: Any) -> State:
        return Sorting(self)


class Sorting(State):
    def __init__(self, kinds: Kinds) -> None:
        self.kinds = kinds

    def push(self, rows: np.ndarray, steps: Steps) -> list[Label]:
        self.settled, labels = steps.settled, []
        for row, (start, end) in zip(rows, steps.spans.tolist(), strict=True):
            scores = self.kinds.weights @ row
            kind, chance = (
                self.kinds.config[scores.argmax()],
                1 / np.exp(scores - scores.max()).sum(),
            )
            labels.append(Label(steps.data.between(start, end), kind, start, end, float(chance)))
        return labels


class LogLines(tagstream.Task):
    name = "loglines"

    def train(self, data: list[Any], options: Any) -> tagstream.Model:
        counts: dict[str, np.ndarray] = {}
        for kind, line in self.read(data):
            counts[kind] = counts.get(kind, 0.1) + Words().count(line)
        weights = np.log([row / row.sum() for row in counts.values()])
        return tagstream.Model(self, [Lines(), Words(), Kinds(list(counts), {"weights": weights})])

    def evaluate(self, model: tagstream.Model, data: list[Any], options: Any) -> tagstream.Report:
        right = [model.tag(line)[0].tag == kind for kind, line in self.read(data)]
        return tagstream.Report(lines=len(right), accuracy=sum(right) / len(right))

    def read(self, paths: list[Any]) -> list[list[str]]:
        pairs = []
        for path in paths:
            for number, line in enumerate(read_lines(path), 1):
                if line.strip():
                    pairs.append(line.strip().split("\t", 1))
                    if len(pairs[-1]) != 2:
                        raise tagstream.TagstreamError(f"{path}:{number} is not KIND<tab>text.")
        if not pairs:
            raise tagstream.TagstreamError("The data has no lines.")
        return pairs


@tagstream.hookimpl
def register_parts(register: Any) -> None:
    for part in (Lines, Words, Kinds):
        register(part.name, part)


@tagstream.hookimpl
def register_tasks(register: Any) -> None:
    register("loglines", LogLines, "sort log lines into kinds")
