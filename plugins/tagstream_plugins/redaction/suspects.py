"""A stream of whatever a model suspects, not only of its best path."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.model import Model
from tagstream.pipeline.part import Part, State
from tagstream.pipeline.stages import Layout
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller

MAX_LAG = 64  # long, so that a decision is hardly ever forced
# A model may run on into the punctuation or possessive beside a name.
_tells_nothing = re.compile(r"""['’][sS]|[][(){}<>'’"“”`*_,.;:!?，。：]+""").fullmatch


class Suspects:
    """`tags[0]` is the model's foremost. A model that is not a tagger gives only its own labels."""

    def __init__(self, model: Model, threshold: float) -> None:
        *front, last = model.pipeline
        labeller = last if isinstance(last, SpanLabeller) else None
        if model.medium != "text" or (labeller and labeller.scheme.whole):
            raise TagstreamError(
                "Redaction needs a model that finds spans in text, such as en-names; "
                f"this one's task is {model.task.name!r}."
            )
        patient = {"max_lag": MAX_LAG} if hasattr(model.options, "max_lag") else {}
        self.model = model.using(**patient)
        self.tags, self.least, self.parts = ["PERSON"], threshold, self.model.pipeline
        if labeller:
            self.tags = sorted(labeller.tags, key=lambda tag: tag not in ("PERSON", "PER"))
            self.least, self.parts = 0.0, (*front, Suspicion(labeller, self.tags, threshold))
        self.start = Layout(self.parts, self.model.options).start

    def among(self, found: Any, text: str, base: int) -> Iterator[tuple[int, int, str]]:
        """Where in `text` the labels to redact are, and their tags."""
        spans = [(x.start, x.end, x.tag) for x in found if x.forced or x.confidence >= self.least]
        for start, end, tag in spans:
            if not _tells_nothing(text, start - base, end - base):
                yield start - base, end - base, tag


suspects = lru_cache(maxsize=8)(Suspects)


class Suspicion(Part):
    """Takes a tagger's labeller's place, and labels each step that may be inside a span."""

    def __init__(self, labeller: SpanLabeller, tags: list[str], threshold: float) -> None:
        self.labeller, self.tags, self.threshold = labeller, tags, threshold
        numbers = [tags.index(tag) if tag else -1 for tag, _, _ in labeller.scheme.states]
        # The extra, last role is for a step that is suspect though the best path leaves it out.
        self.roles = np.array([(number, 1, 1) for number in (*numbers, 0)], np.int64)

    def start(self, options: Any) -> State:
        return _Suspecting(
            self, replace(self.labeller.gathering(self.roles, options), tags=self.tags)
        )


class _Suspecting(State):
    def __init__(self, part: Suspicion, gathering: State) -> None:
        self.part, self.gathering = part, gathering

    def push(self, runs: Any, steps: Any) -> Any:
        suspect = runs["forced"] | (runs["background"] <= 1.0 - self.part.threshold)
        runs["state"] = suspect * np.where(runs["state"], runs["state"], len(self.part.roles) - 1)
        labels = self.gathering.push(runs, steps)
        self.settled = self.gathering.settled
        return labels
