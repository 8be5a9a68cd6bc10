"""Audio in any common form, brought to the model's rate and cut into overlapping frames."""

import copy
from dataclasses import dataclass
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from tagstream.jit import kernel
from tagstream.pipeline.part import NO_ENDS, Part, State, Steps
from tagstream_plugins.tokenizers.resampling import Resampler
from tagstream_plugins.tokenizers.samples import MAX_RATE, MIN_RATE, Mixer, SampleReader

Rate = Annotated[int, msgspec.Meta(ge=MIN_RATE, le=MAX_RATE)]
Samples = Annotated[int, msgspec.Meta(ge=1, le=1 << 16)]


class AudioTokenizer(Part):
    """A step is `frame` samples at `rate`, and the next begins `hop` samples later.

    Streams take 16-bit little-endian PCM bytes, or arrays of int16, int32, uint8 or floats within
    ±1, as (samples,) or (samples, channels). The options `rate` and, for bytes, `channels` and
    `codec` describe that input. `Steps.data` is float64 [n, frame] and `Steps.spans` is in seconds,
    one hop a step. A flush pads the last frame with zeros; `preemph` is applied before that.

    `padding` steps of silence, which take no time, go before and after each utterance: a network
    hears a word that begins on the very first sample much better with them.
    """

    name = "audio"
    stage = "tokenizer"

    @dataclass(frozen=True)
    class Config:
        rate: Rate = 16_000
        frame: Samples = 400
        hop: Samples = 160
        preemph: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.97
        padding: Annotated[int, msgspec.Meta(ge=0, le=64)] = 0

    def prepare(self) -> None:
        frame, hop = self.config.frame, self.config.hop
        self.require(hop <= frame <= 64 * hop, "its frame must be from 1 to 64 hops long")
        self.gives = frame
        self.step_seconds = hop / self.config.rate

    def start(self, options: Any = None) -> "AudioState":
        return AudioState(self, SampleReader(options, self.config.rate))


class AudioState(State):
    def __init__(self, part: AudioTokenizer, reader: SampleReader) -> None:
        self.part, self.reader, self.mixer, self.rate = part, reader, Mixer(), reader.rate
        self.steps = 0
        self._begin_utterance()

    def _begin_utterance(self) -> None:
        # Times count from the input's own samples, so that resampling cannot make them drift.
        self.settled = self.origin = self.reader.count / self.rate
        self.first_step = self.steps
        self.held = np.zeros(1)  # the next frame's samples so far, after the one before them
        self.resampler: Resampler | None = None

    def push(self, chunk: Any, flush: bool) -> Steps:
        config, seconds = self.part.config, self.part.step_seconds
        samples = self.mixer.mix(self.reader.read(chunk))
        if self.rate != config.rate:
            if self.resampler is None:
                self.resampler = Resampler(self.rate, config.rate)
            samples = self.resampler.resample(samples, flush)
        if config.padding:
            samples = self._pad(samples, flush)
        done = self.steps - self.first_step
        frames, spans, self.held = _cut(
            self.held, samples, config.frame, config.hop, config.preemph, flush, done,
            self.origin, seconds, config.padding,
        )  # fmt: skip
        self.steps += len(frames)
        self.settled = self.origin + max(0, done + len(frames) - config.padding) * seconds
        if not flush:
            return Steps(spans, frames, self.settled)
        ends = np.array([self.steps], np.int64) if self.steps > self.first_step else NO_ENDS
        self._begin_utterance()
        return Steps(np.minimum(spans, self.settled), frames, self.settled, ends)

    def _pad(self, samples: np.ndarray, flush: bool) -> np.ndarray:
        begun = self.steps > self.first_step or len(self.held) > 1
        if (begun and not flush) or not (begun or len(samples)):
            return samples
        silence = self.part.config.padding * self.part.config.hop
        return np.pad(samples, (0 if begun else silence, silence if flush else 0))

    def copy(self) -> Self:
        # A resampler is dear to copy, so the twin lacks the few milliseconds inside it.
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), resampler=None)
        twin.reader, twin.mixer = copy.copy(self.reader), copy.copy(self.mixer)
        return twin


@kernel
def _cut(
    held: np.ndarray,
    samples: np.ndarray,
    frame: int,
    hop: int,
    preemph: float,
    flush: bool,
    done: int,
    origin: float,
    seconds: float,
    padding: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The new frames, their spans and what to hold, `done` frames into an utterance."""
    signal = np.empty(len(held) + len(samples))
    for i in range(len(held)):
        signal[i] = held[i]
    fresh = signal[len(held) :]
    for i in range(len(samples)):
        fresh[i] = samples[i]
    length = len(signal) - 1
    count = max(0, (length - frame) // hop + 1)
    in_a_frame = frame - hop if done + count else 0
    if flush and length - count * hop > in_a_frame:
        count += 1
    frames, spans = np.empty((count, frame)), np.empty((count, 2))
    for step in range(count):
        row, source = frames[step], signal[step * hop : step * hop + frame + 1]
        for i in range(len(source) - 1):
            row[i] = source[i + 1] - preemph * source[i]
        for i in range(len(source) - 1, frame):
            row[i] = 0.0
        spans[step, 0] = origin + max(0, done + step - padding) * seconds
        spans[step, 1] = origin + max(0, done + step + 1 - padding) * seconds
    rest, kept = signal[count * hop :], np.empty(frame + 1)  # not a view of the whole chunk
    for i in range(len(rest)):
        kept[i] = rest[i]
    return frames, spans, kept[: len(rest)]
