"""Audio in any common form, brought to the model's rate and cut into overlapping frames."""

import struct
from dataclasses import dataclass
from typing import Annotated, Any, Self

import msgspec
import numpy as np
import soxr

from tagstream.errors import TagstreamError
from tagstream.jit import kernel
from tagstream.pipeline.part import NO_ENDS, Part, State, Steps
from tagstream.plugins.options import check_within

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
# Decoders and filters overshoot ±1 a little. Far more than that is integers stored as floats.
MAX_FLOAT = 16.0

Rate = Annotated[int, msgspec.Meta(ge=MIN_RATE, le=MAX_RATE)]
Samples = Annotated[int, msgspec.Meta(ge=1, le=1 << 16)]
_PCM = np.dtype("<i2")
_PACKED = (b"fLaC", b"OggS", b"ID3\3", b"ID3\4", b"FORM")
_NOTHING = np.empty(0)
# By kind and size: the value of silence, and of one unit.
_INTEGERS = {("i", 2): (0, 2.0**-15), ("i", 4): (0, 2.0**-31), ("u", 1): (128, 2.0**-7)}


class AudioTokenizer(Part):
    """A step is `frame` samples at `rate`, and the next begins `hop` samples later.

    Streams take 16-bit little-endian PCM bytes, or arrays of int16, int32, uint8 or floats within
    ±1, as (samples,) or (samples, channels). The options `rate` and, for bytes, `channels` describe
    that input. `Steps.data` is float64 [n, frame] and `Steps.spans` is in seconds, one hop a step.
    A flush pads the last frame with zeros; `preemph` is applied before that.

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
        rate, channels = getattr(options, "rate", None), getattr(options, "channels", None)
        rate = self.config.rate if rate is None else rate
        channels = 1 if channels is None else channels
        check_within("rate", rate, MIN_RATE, MAX_RATE)
        check_within("channels", channels, 1, MAX_CHANNELS)
        return AudioState(self, rate, channels)


class AudioState(State):
    def __init__(self, part: AudioTokenizer, rate: int, channels: int) -> None:
        self.part, self.rate, self.channels = part, rate, channels
        self.odd_bytes = b""
        self.samples = self.steps = 0
        self._begin_utterance()

    def _begin_utterance(self) -> None:
        # Times count from the input's own samples, so that resampling cannot make them drift.
        self.settled = self.origin = self.samples / self.rate
        self.first_step = self.steps
        self.held = np.zeros(1)  # the next frame's samples so far, after the one before them
        self.resampler: soxr.ResampleStream | None = None

    def push(self, chunk: Any, flush: bool) -> Steps:
        config, seconds = self.part.config, self.part.step_seconds
        samples = self._read(chunk)
        self.samples += len(samples)
        if self.rate != config.rate:
            if self.resampler is None:
                self.resampler = soxr.ResampleStream(self.rate, config.rate, 1, "float64")
            samples = self.resampler.resample_chunk(samples, last=flush)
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

    def _read(self, chunk: Any) -> np.ndarray:
        if chunk is None:
            return _NOTHING
        if isinstance(chunk, memoryview) and chunk.itemsize == 1:
            chunk = chunk.tobytes()
        if not isinstance(chunk, bytes | bytearray):
            return to_mono(chunk)
        data = self.odd_bytes + chunk
        if not self.samples:
            self._refuse_a_file(data)
        count = len(data) // (_PCM.itemsize * self.channels) * self.channels
        self.odd_bytes = data[count * _PCM.itemsize :]
        pcm = np.frombuffer(data, _PCM, count)
        return to_mono(pcm if self.channels == 1 else pcm.reshape(-1, self.channels))

    def _refuse_a_file(self, head: bytes) -> None:
        """Unless it is a WAV file of just this PCM, a file's bytes would give wrong words."""
        is_wav = head[:4] == b"RIFF" and head[8:16] == b"WAVEfmt " and len(head) >= 36
        other = is_wav and struct.unpack_from("<HI6xH", head, 22) != (self.channels, self.rate, 16)
        if other or head.startswith(_PACKED):
            raise TagstreamError(
                "These bytes are an audio file, not raw PCM. Read it with open_audio, "
                "or POST it to the server."
            )

    def copy(self) -> Self:
        # A resampler cannot be copied, so the twin lacks the few milliseconds inside it.
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), resampler=None)
        return twin


def to_mono(audio: Any) -> np.ndarray:
    """float64 samples within about ±1, from an array of samples."""
    try:
        given = np.asarray(audio)
    except ValueError as error:
        raise TagstreamError("Audio must have the same number of channels throughout.") from error
    kind, size = given.dtype.kind, given.dtype.itemsize
    if given.ndim not in (1, 2) or not (kind == "f" or (kind, size) in _INTEGERS):
        found = f"{given.dtype}{list(given.shape)}" if given.ndim else type(audio).__name__
        raise TagstreamError(
            f"Audio must be PCM bytes, or an array of int16, int32, uint8 or floats, not {found}."
        )
    samples = given.astype(np.float64, order="C")
    if kind != "f":
        centre, unit = _INTEGERS[kind, size]
        if centre:
            samples -= centre
        samples *= unit
    elif not _in_range(samples.reshape(-1)):
        raise TagstreamError(
            "Float audio must be finite and within ±1. Pass 16-bit values as int16."
        )
    if samples.ndim == 1:
        return samples
    if not 1 <= samples.shape[1] <= MAX_CHANNELS:
        raise TagstreamError(
            f"Audio must be (samples, channels) with up to {MAX_CHANNELS} channels, "
            f"not {samples.shape}."
        )
    return _mix(samples)


@kernel
def _in_range(samples: np.ndarray) -> bool:
    good = 0
    for i in range(len(samples)):
        good += abs(samples[i]) <= MAX_FLOAT
    return good == len(samples)


@kernel
def _mix(samples: np.ndarray) -> np.ndarray:
    mono = np.empty(len(samples))
    for i in range(len(samples)):
        total = 0.0
        for channel in range(samples.shape[1]):
            total += samples[i, channel]
        mono[i] = total / samples.shape[1]
    return mono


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
    return frames, spans, signal[count * hop :]
