"""A stream of whatever a model suspects, not only of its best path."""

from functools import lru_cache

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.model import Model
from tagstream.stage import Part
from tagstream.stream import Stream
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller
from tagstream_plugins.tasks.tagging.shortcut import Shortcut

MAX_LAG = 64  # long, so that a decision is hardly ever forced


class Suspects:
    """Starts streams whose labels are to be redacted if they are forced or at `least` this sure.

    `tag` is the model's foremost. A model that is not a tagger gives only its own labels.
    """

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
        self.tag, self.least = "PERSON", threshold
        self.parts: list[Part] = []
        if labeller:
            weigher = Weigher(labeller, threshold)
            self.tag, self.least, self.parts = weigher.tags[0], 0.0, [*front, weigher]
            if Shortcut.fits(model.pipeline, self.model.options):
                self.parts = [Shortcut(self.parts, self.model.options)]

    def stream(self) -> Stream:
        if not self.parts:
            return self.model.stream()
        return Stream([part.start(self.model.options) for part in self.parts], True)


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
