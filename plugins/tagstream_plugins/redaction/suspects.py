"""A stream of whatever a model suspects, not only of its best path."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.model import Model
from tagstream.pipeline.stream import joined
from tagstream.rnn import RnnScorer
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller
from tagstream_plugins.tasks.tagging.shortcut import Shortcut

MAX_LAG = 64  # long, so that a decision is hardly ever forced
MARGIN = 11  # nats. A word this surely outside a name need not wait for the last word ahead.
# A model may run on into the punctuation or possessive beside a name.
_tells_nothing = re.compile(r"""['’][sS]|[][(){}<>'’"“”`*_,.;:!?，。：]+""").fullmatch


class Suspects:
    """`tags[0]` is the model's foremost. A model that is not a tagger gives only its own labels."""

    def __init__(self, model: Model, threshold: float, hasty: bool) -> None:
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
            front = [p.hasty(MARGIN) if hasty and isinstance(p, RnnScorer) else p for p in front]
            weigher = Weigher(labeller, threshold)
            self.tags, self.least, self.parts = weigher.tags, 0.0, (*front, weigher)
            if Shortcut.fits(model.pipeline, self.model.options):
                self.parts = (Shortcut(self.parts, self.model.options),)

    def start(self) -> Any:
        """The model's `Stages`, or its shortcut's."""
        return joined([part.start(self.model.options) for part in self.parts])

    def among(self, found: Any, text: str, base: int) -> Iterator[tuple[int, int, str]]:
        """Where in `text` the labels to redact are, and their tags. A shortcut gives a table."""
        if type(found) is np.ndarray:
            spans = [(start, end, self.tags[tag]) for start, end, tag, _, _ in found.tolist()]
        else:
            spans = [
                (x.start, x.end, x.tag) for x in found if x.forced or x.confidence >= self.least
            ]
        for start, end, tag in spans:
            if not _tells_nothing(text, start - base, end - base):
                yield start - base, end - base, tag


suspects = lru_cache(maxsize=8)(Suspects)


class Weigher(SpanLabeller):
    """Takes a tagger's labeller's place, and labels each step that may be inside a span."""

    def __init__(self, labeller: SpanLabeller, threshold: float) -> None:
        super().__init__(labeller.config)
        self.tags = sorted(self.tags, key=lambda tag: tag not in ("PERSON", "PER"))
        numbers = [self.tags.index(tag) if tag else -1 for tag, _, _ in self.scheme.states]
        # The extra, last role is for a step that is suspect though the best path leaves it out.
        self.roles = np.array([(number, 1, 1) for number in (*numbers, 0)], np.int64)
        self.suspicion = threshold
