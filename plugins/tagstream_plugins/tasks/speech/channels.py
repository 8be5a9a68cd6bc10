"""`split_channels`: a stream for each channel, and their labels merged in time order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from tagstream import Label, Model, Part, State, Steps
from tagstream_plugins.tokenizers.samples import SampleReader


class Unmixed(Part):
    """Its steps keep time with those of `tokenizer`, but its data is the chunk's samples."""

    name = "unmixed"
    stage = "tokenizer"

    def __init__(self, tokenizer: Any) -> None:
        super().__init__()
        self.rate, self.step_seconds = tokenizer.config.rate, tokenizer.step_seconds

    def start(self, options: Any) -> State:
        return Reading(SampleReader(options, self.rate), self.step_seconds)


class Reading(State):
    def __init__(self, reader: SampleReader, step_seconds: float) -> None:
        self.reader, self.step_seconds = reader, step_seconds
        self.steps = self.channels = 0

    def push(self, chunk: Any, flush: bool) -> Steps:
        samples = self.reader.read(chunk, self.channels)
        samples = samples[:, None] if samples.ndim == 1 else samples
        self.channels = samples.shape[1] if len(samples) else self.channels
        self.settled = self.reader.count / self.reader.rate
        done, self.steps = self.steps, int(self.settled / self.step_seconds)
        spans = (np.arange(done, self.steps)[:, None] + [0, 1]) * self.step_seconds
        return Steps(spans, samples, self.settled)


class Sides(Part):
    name = "sides"
    stage = "labeller"

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model, self.look_ahead = model, model.look_ahead
        self.guesses = any(part.guesses for part in model.pipeline)

    def shared(self) -> list[Any]:
        return self.model.shared()

    def start(self, options: Any) -> State:
        return Merging(self)


class Merging(State):
    def __init__(self, part: Sides) -> None:
        self.part, self.streams = part, [part.model.stream()]
        self.held: list[Label] = []
        self.settled = 0.0

    def push(self, _: Any, steps: Steps) -> Sequence[Label]:
        samples = steps.data
        while len(samples) and len(self.streams) < samples.shape[1]:
            self.streams.append(self.part.model.stream())
        for channel, stream in enumerate(self.streams):
            labels = [*(stream.feed(samples[:, channel]) if len(samples) else ())]
            labels += stream.flush() if steps.flush else ()
            self.held += [replace(one, extra=one.extra | {"channel": channel}) for one in labels]
        self.held.sort(key=lambda label: (label.start, label.extra["channel"]))
        self.settled = min(stream.settled for stream in self.streams)
        count = sum(steps.flush or label.start < self.settled for label in self.held)
        final, self.held = self.held[:count], self.held[count:]
        return final
