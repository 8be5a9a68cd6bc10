"""Another model as one more recogniser: its spans, the words it suspects, and later mentions."""

from collections import OrderedDict, deque
from functools import lru_cache
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.labels import Label
from tagstream.pipeline.model import Model, load
from tagstream.pipeline.part import State
from tagstream.plugins.registry import registry
from tagstream_plugins.redaction.finding import forms
from tagstream_plugins.redaction.finding.memory import MOST
from tagstream_plugins.redaction.finding.scanner import END, FORM, GAP, GLUED, HASH, SPELLING, START
from tagstream_plugins.redaction.finding.tables import short
from tagstream_plugins.redaction.finding.window import UPPER

MAX_LAG = 64  # long, so that a decision is hardly ever forced
MOST_CONFIDENT = 0.9999  # only rules and lists are certain
Finding = tuple[int, int, str, float]
_load_registered = lru_cache(maxsize=4)(load)


class Tagger:
    def __init__(self, model: Any, threshold: float, everyday: np.ndarray) -> None:
        is_registered = isinstance(model, str) and model in registry().entries["models"]
        loaded: Model = _load_registered(model) if is_registered else load(model)
        if loaded.medium != "text" or getattr(loaded.task, "whole", False):
            raise TagstreamError(
                "Redaction needs a model that finds spans in text, such as en-names; "
                f"this one's task is {loaded.task.name!r}."
            )
        self.threshold, self.everyday = threshold, frozenset(everyday.tolist())
        self.models = [
            loaded.using(max_lag=MAX_LAG) if hasattr(loaded.options, "max_lag") else loaded
        ]
        self.tags = tags = [tag for part in loaded.pipeline for tag in getattr(part, "tags", ())]
        self.foremost = min(tags, key=lambda tag: tag not in ("PERSON", "PER"), default="")
        if self.foremost and hasattr(loaded.options, "steps"):
            self.models.append(self.models[0].using(steps=True))

    def __deepcopy__(self, memo: Any) -> "Tagger":
        return self


class Tagging(State):
    def __init__(self, tagger: Tagger) -> None:
        self.tagger, self.streams = tagger, [model.stream() for model in tagger.models]
        self.steps: deque[list[int]] = deque()
        self.spans: deque[Label] = deque()
        self.names: OrderedDict[Any, str] = OrderedDict()
        self.last: tuple[list[int], str] | None = None

    def find(
        self, chunk: str, notes: np.ndarray, flush: bool, settled: int
    ) -> tuple[list[Finding], list[Finding]]:
        """Spans, and then words that are only suspected. No later step begins before `settled`."""
        least, found, doubts = self.tagger.threshold, [], []
        spans, *suspects = ([*s.feed(chunk), *(s.flush() if flush else ())] for s in self.streams)
        for span in spans:
            if (span.forced or span.confidence >= least) and any(map(str.isalnum, span.text)):
                found.append((span.start, span.end, span.tag, min(span.confidence, MOST_CONFIDENT)))
                self.spans.append(span)
        for step in suspects[0] if suspects else ():
            if step.extra["inside"] >= least and step.text[0].isalnum():
                likely = min(step.extra["inside"], MOST_CONFIDENT)
                doubts.append((step.start, step.end, self.tagger.foremost, likely))
        self.steps += notes[:, [START, END, FORM, GAP, HASH, SPELLING]].tolist()
        known = min(stream.settled for stream in self.streams)
        while self.steps and (flush or self.steps[0][1] <= known):
            doubts += self._mention(self.steps.popleft())
        waiting = self.steps[0][0] if self.steps else settled
        if (
            self.last
            and not flush
            and self.last[0][2] == forms.CHARACTER
            and waiting <= self.last[0][1]
        ):
            waiting = self.last[0][0]
        self.settled = min(known, waiting)
        return found, doubts

    def _mention(self, step: list[int]) -> list[Finding]:
        """Learn a word that is in a span, or find one learnt before. Chinese goes by pairs."""
        start, end, form, gap, hashed, first = step
        while self.spans and self.spans[0].end <= start:
            self.spans.popleft()
        tag = self.spans[0].tag if self.spans and self.spans[0].start < end else ""
        key: Any = hashed
        last, self.last = self.last, (step, tag)
        if form == forms.CHARACTER and last and last[0][2] == form and gap == GLUED:
            key, start, tag = (last[0][4], hashed), last[0][0], tag if tag == last[1] else ""
        elif form != forms.WORD or end - start < 2:
            return []
        if tag:
            self.names[key] = tag
            self.names.move_to_end(key)
            if len(self.names) > 2 * MOST:
                self.names.popitem(last=False)
        elif key in self.names and (
            first & UPPER or short.py_func(hashed) not in self.tagger.everyday
        ):
            return [(start, end, self.names[key], 0.9)]
        return []
