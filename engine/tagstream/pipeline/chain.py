"""Chains: one model's labels, joined by spaces, are the text that another reads."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import field, fields, make_dataclass
from functools import cache
from typing import Any, Self, get_type_hints

import numpy as np
from msgspec.structs import replace

from tagstream.errors import TagstreamError, unknown
from tagstream.pipeline import modelfile
from tagstream.pipeline.labels import NO_LABELS, Label
from tagstream.pipeline.model import Model, from_bytes
from tagstream.pipeline.part import Part, State, Steps, Text
from tagstream.pipeline.task import ChainTask

# So long without a label ends the second model's sentence, or its last labels could wait for ever.
# In characters, seconds and ticks.
GAP = {"text": 1024, "audio": 2.0, "numbers": 1024}


class Chain(Model):
    """It takes the options of both models. One that they share goes to the first."""

    def __init__(self, first: Model, second: Model) -> None:
        if second.medium != "text":
            raise TagstreamError(
                f"Only a text model can follow another, not one of {second.medium}."
            )
        self.first, self.second = first, second
        self.task = ChainTask()
        kinds: Any = first.task.Options, second.task.Options
        merged = _merged(*kinds)
        vars(self.task).update(medium=first.medium, Options=merged)
        credits = [line for model in (first, second) for line in model.info.get("credits", ())]
        self.info = {"credits": list(dict.fromkeys(credits))}
        self.options = merged(**vars(second.options) | vars(first.options))
        self.pipeline = (*first.pipeline, Relay(second, GAP[first.medium]))
        self.parts = (*first.parts, self.pipeline[-1])
        self._chosen, self._latest, self._layout = {}, None, None

    @classmethod
    def of(cls, parts: Sequence[Part]) -> Self:
        links = [part for part in parts if isinstance(part, Link)]
        if not len(links) == len(parts) == 2:
            raise TagstreamError("A chain must hold two models.")
        return cls(links[0].model(), links[1].model())

    def using(self, **options: Any) -> Self:
        if not options:
            return self
        for name in options.keys() - vars(self.options):
            raise unknown("option", name, vars(self.options))
        own = {name: options.pop(name) for name in vars(self.first.options) if name in options}
        models = self.first.using(**own), self.second.using(**options)
        twin = self._latest
        if twin is None or (twin.first, twin.second) != models:
            twin = self._latest = type(self)(*models)
        return twin

    def to_bytes(self) -> bytes:
        return modelfile.dump("chain", [Link.of(self.first), Link.of(self.second)], self.info)

    def __reduce__(self) -> tuple[Any, ...]:
        return Chain, (self.first, self.second)

    def __repr__(self) -> str:
        return f"{self.first!r}.then({self.second!r})"


@cache
def _merged(first: Any, second: Any) -> Any:
    hints, taken = get_type_hints(second), {each.name for each in fields(first)}
    more = [
        (each.name, hints[each.name], field(default=each.default, metadata=each.metadata))
        for each in fields(second)
        if each.name not in taken
    ]
    return make_dataclass("ChainOptions", more, bases=(first,), frozen=True)


class Link(Part):
    """A model in a chain's file: its own file, and as config the options that it was given."""

    name = "link"

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model._chosen, {"file": np.frombuffer(model.to_bytes(), np.uint8)})

    def model(self) -> Model:
        return from_bytes(self.array("file", "uint8", None).tobytes(), self.config)


class Relay(Part):
    """The filter that feeds the second model, and puts its labels in the first one's offsets."""

    name = "relay"
    stage = "filter"

    def __init__(self, model: Model, gap: float) -> None:
        super().__init__()
        self.model, self.gap = model, gap

    def shared(self) -> list[Any]:
        return self.model.shared()

    def start(self, options: Any) -> State:
        return Relaying(self)


class Relaying(State):
    def __init__(self, relay: Relay) -> None:
        self.gap, self.stream = relay.gap, relay.model.stream()
        # The labels fed that are not yet settled, and where each starts in the joined text.
        self.sources: list[Label] = []
        self.starts: list[int] = []
        self.fed = 0
        self.deadline: Any = None  # for the next label, while a sentence is open

    def push(self, labels: Sequence[Label], steps: Steps) -> Sequence[Label]:
        if not labels and self.deadline is None:
            return NO_LABELS
        found: list[Label] = []
        words: list[str] = []
        for label in labels:
            if self.deadline is not None and label.start >= self.deadline:
                found += self._end_sentence(words)
            self.sources.append(label)
            self.starts.append(self.fed)
            words.append(label.text + " ")
            self.fed, self.deadline = self.fed + len(words[-1]), label.end + self.gap
        if steps.flush or steps.settled >= self.deadline:
            found += self._end_sentence(words)
        elif words:
            found += self.stream.feed("".join(words))
        text = steps.data if type(steps.data) is Text else None
        placed = [self._placed(label, text) for label in found]

        settled = self.stream.settled if self.deadline is not None else self.fed
        spent = len(self.starts) if settled >= self.fed else bisect_right(self.starts, settled) - 1
        del self.sources[: max(spent, 0)], self.starts[: max(spent, 0)]
        self.settled = min([steps.settled, *(source.start for source in self.sources)])
        return placed

    def _end_sentence(self, words: list[str]) -> Iterable[Label]:
        found = self.stream.feed("".join(words), True)
        words.clear()
        self.deadline = None
        return found

    def _placed(self, label: Label, text: Text | None) -> Label:
        first = bisect_right(self.starts, label.start) - 1
        last = max(first, bisect_left(self.starts, label.end) - 1)
        opening, closing = self.sources[first], self.sources[last]
        if text is None:
            end = max(source.end for source in self.sources[first : last + 1])
            return replace(label, start=opening.start, end=end)
        start = min(opening.start + label.start - self.starts[first], opening.end)
        end = max(start, min(closing.start + label.end - self.starts[last], closing.end))
        return replace(label, text=text.between(start, end), start=start, end=end)
