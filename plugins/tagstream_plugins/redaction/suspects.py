"""A stream of whatever a model suspects, not only of its best path."""

from functools import lru_cache
from typing import Any

import numpy as np

from tagstream.decode import RUN
from tagstream.errors import TagstreamError
from tagstream.jit import kernel
from tagstream.labels import Labels
from tagstream.linking import address_of
from tagstream.model import Model
from tagstream.stage import Part, Steps
from tagstream.stream import Stream
from tagstream_plugins.tasks.tagging.labeller import Gathering, SpanLabeller, gather
from tagstream_plugins.tasks.tagging.shortcut import Shortcut

Array = np.ndarray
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
                self.parts = [weigher.shortcut(front, self.model.options)]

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
        self.slope = threshold  # `weigh` takes it where `gather` takes its slope

    def start(self, options: Any) -> Gathering:
        return Weighing(self)

    def shortcut(self, front: list[Part], options: Any) -> Part:
        shortcut = Shortcut([*front, self], options)
        pairs, ints = np.empty((0, 0), np.int64), np.empty(0, np.int64)
        like = np.empty(0, RUN), pairs, ints, 0, pairs, True, 0.0, 0.0, ints
        shortcut.plan["gather"] = address_of(weigh, *like)
        return shortcut


class Weighing(Gathering):
    def push(self, runs: Array, steps: Steps) -> Labels:
        runs = runs.copy()
        promote(runs, self.labeller.roles, self.labeller.slope)
        return super().push(runs, steps)


@kernel
def promote(runs: Array, roles: Array, threshold: float) -> None:
    for run in runs:
        if not (run.forced or run.background <= 1.0 - threshold):
            run.state = 0
        elif run.state == 0:
            run.state = len(roles) - 1


@kernel
def weigh(
    runs: Array,
    spans: Array,
    ends: Array,
    settled: int,
    roles: Array,
    unspaced: bool,
    threshold: float,
    offset: float,
    memory: Array,
) -> Array:
    promote(runs, roles, threshold)
    return gather(runs, spans, ends, settled, roles, unspaced, 1.0, offset, memory)
