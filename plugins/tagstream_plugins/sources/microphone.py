"""Labels from the microphone, through PortAudio."""

from __future__ import annotations

import math
import threading
import time
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, Self

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.pipeline.labels import Label, Labels
from tagstream.pipeline.model import Model, load
from tagstream.pipeline.stream import Stream

BLOCK_SECONDS = 0.02
QUEUE_SECONDS = 30.0  # how far a reader may fall behind before the oldest audio is dropped
DEAD_SECONDS = 10.0  # a device that gives nothing for this long has gone
CLOCK_DRIFT = 1e-3  # more than a sound card's clock and the computer's can differ by


class AudioLostWarning(UserWarning):
    """Some of what the microphone heard never reached the model."""


def portaudio() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise TagstreamError(
            "The microphone needs the PortAudio library: sudo apt install libportaudio2 "
            "(Fedora: sudo dnf install portaudio). Audio files and pipes work without it."
        ) from error
    except Exception as error:  # importing it also starts PortAudio
        raise TagstreamError(f"PortAudio cannot start: {error}.") from error
    return sounddevice


def input_devices() -> list[dict[str, Any]]:
    """PortAudio's description of each device that can record."""
    devices = [device for device in portaudio().query_devices() if device["max_input_channels"]]
    if not devices:
        raise TagstreamError(
            "No microphone was found. Plug one in and allow this program to use it, "
            "or give a recording to `tagstream tag`."
        )
    return devices


def find_device(device: int | str | None) -> dict[str, Any]:
    """An input by its number or part of its name; the default for None."""
    devices, sounddevice = input_devices(), portaudio()
    if isinstance(device, str) and device.isdecimal():
        device = int(device)
    elif isinstance(device, str):
        # Windows lists each microphone once for each host API: take the default one's.
        usual = sounddevice.default.hostapi
        named = [each for each in devices if device.casefold() in each["name"].casefold()]
        if len(named := [each for each in named if each["hostapi"] == usual]) == 1:
            return named[0]
    try:
        return sounddevice.query_devices(device, "input")
    except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
        known = "; ".join(f"{each['index']}: {each['name']}" for each in devices)
        problem = "is the default" if device is None else f"alone matches {device!r}"
        raise TagstreamError(f"No microphone {problem}. Choose a device from {known}.") from error


class Microphone:
    """An input device at its own rate. Iterating gives float32 [frames, channels] until it stops.

    Audio that was lost, by the device or because the reader fell behind, is reported to `on_loss`
    (start, seconds) and comes as silence of the same length, so that later times stay true.
    """

    def __init__(
        self,
        device: int | str | None = None,
        seconds: float | None = None,
        on_loss: Callable[[float, float], None] | None = None,
    ) -> None:
        if seconds is not None and not 0 < seconds < math.inf:
            raise TagstreamError(f"seconds must be more than 0, not {seconds}.")
        self.device = find_device(device)
        self.rate = round(self.device["default_samplerate"])
        self.lost = 0.0  # seconds in all
        self._on_loss = on_loss or _warn
        self._limit = math.inf if seconds is None else round(seconds * self.rate)
        # (position, samples, whether the device lost some just before); a full one drops its oldest
        self._queue: deque[tuple[int, np.ndarray, bool]] = deque(
            maxlen=round(QUEUE_SECONDS / BLOCK_SECONDS)
        )
        self._arrived = threading.Event()
        self._lock = threading.Lock()
        self._heard = 0
        self._began = math.inf  # by the computer's clock
        self._stream: Any = None

    def start(self) -> Self:
        sounddevice = portaudio()
        # Sound servers offer dozens of channels and fill two; some hardware takes only all it has.
        most = self.device["max_input_channels"]
        for channels in dict.fromkeys([min(2, most), most]):
            try:
                self._stream = sounddevice.InputStream(
                    samplerate=self.rate,
                    blocksize=round(BLOCK_SECONDS * self.rate),
                    device=self.device["index"],
                    channels=channels,
                    dtype="float32",
                    latency=0.1,
                    callback=self._hear,
                )
                self._stream.start()
                return self
            except sounddevice.PortAudioError as error:
                self.stop()
                reason = error
        raise TagstreamError(
            f"Cannot open the microphone {self.device['name']!r}: {reason}. Close any program "
            "that is using it, or choose another from `tagstream listen --list-devices`."
        )

    def stop(self) -> None:
        """Let go of the device, from any thread. What it has heard can still be read."""
        with self._lock:
            stream, self._stream = self._stream, None
        if stream is not None:
            stream.close()
        self._arrived.set()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()

    def _hear(self, samples: np.ndarray, frames: int, times: Any, status: Any) -> None:
        # PortAudio does not say how much an overflow lost, so the clock must. A block can be late
        # but never early, so the earliest start that blocks imply is the true one.
        began = time.monotonic() - (self._heard + frames) / self.rate
        overflowed = bool(status.input_overflow) and self._heard > 0
        if overflowed:
            self._heard += max(0, round((began - self._began) * self.rate))
        else:
            self._began = min(began, self._began + CLOCK_DRIFT * frames / self.rate)
        self._queue.append((self._heard, samples.copy(), overflowed))
        self._heard += frames
        if self._heard >= self._limit:
            self._arrived.set()
            raise portaudio().CallbackStop
        self._arrived.set()

    def __iter__(self) -> Iterator[np.ndarray]:
        given = 0
        while given < self._limit and self._wait():
            position, samples, overflowed = self._queue.popleft()
            gap = int(min(position, self._limit)) - given
            if gap or overflowed:
                self.lost += gap / self.rate
                self._on_loss(given / self.rate, gap / self.rate)
                for filled in range(0, gap, self.rate):
                    yield np.zeros((min(self.rate, gap - filled), samples.shape[1]), np.float32)
            samples = samples[: int(max(0, min(len(samples), self._limit - position)))]
            given += gap + len(samples)
            if len(samples):
                yield samples
        self.stop()

    def _wait(self) -> bool:
        """Until there is a block to read; False if there will be no more."""
        # In short waits, which Ctrl-C can interrupt on Windows too.
        for _ in range(round(DEAD_SECONDS / 0.1)):
            self._arrived.clear()
            if self._queue or self._stream is None:
                return bool(self._queue)
            self._arrived.wait(0.1)
        self.stop()
        raise TagstreamError(
            f"The microphone {self.device['name']!r} stopped giving audio. Is it still plugged in?"
        )


def loss_message(start: float, seconds: float) -> str:
    return f"{seconds:.2f} s of audio was lost at {start:.2f} s: it was not read in time."


def _warn(start: float, seconds: float) -> None:
    warnings.warn(loss_message(start, seconds), AudioLostWarning, stacklevel=2)


def ready_for(microphone: Microphone, model: PathLike | Model, **options: Any) -> Model:
    """The model at the microphone's rate, with its kernels loaded before anyone speaks."""
    model = load(model)
    if model.medium != "audio":
        raise TagstreamError(f"Listening needs a speech model; this one reads {model.medium}.")
    model = model.using(**options | {"rate": microphone.rate})
    model.tag(np.zeros((microphone.rate // 2, 2), np.float32))
    return model


class Listener(Iterator[Label]):
    """Final labels as they are spoken. Times are seconds since listening began."""

    def __init__(self, microphone: Microphone, stream: Stream) -> None:
        self.microphone = microphone
        self._stream = stream
        self._labels = _labels(microphone.start(), stream)
        self._closed = False
        weakref.finalize(self, microphone.stop)

    def __next__(self) -> Label:
        if not self._closed:
            label = next(self._labels)
            if not self._closed:
                return label
        raise StopIteration

    def pending(self) -> Labels:
        """The best guess for what is not yet final. Call it from the thread that iterates."""
        return self._stream.pending()

    def stop(self) -> None:
        """Stop recording, from any thread. Iterating ends after the words already spoken."""
        self.microphone.stop()

    def close(self) -> None:
        """Stop recording, from any thread, and give no more labels."""
        self._closed = True
        self.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _labels(microphone: Microphone, stream: Stream) -> Iterator[Label]:
    try:
        for samples in microphone:
            yield from stream.feed(samples)
    except TagstreamError:  # the device has gone, but its last words count
        yield from stream.close()
        raise
    finally:
        microphone.stop()
    yield from stream.close()


def listen(
    model: PathLike | Model = "en-speech",
    *,
    device: int | str | None = None,
    seconds: float | None = None,
    **options: Any,
) -> Listener:
    """Start listening, until `seconds` have passed or the listener is closed.

    `device` is an input's number or part of its name. `options` are the stream's, such as
    `phrases`. Lost audio raises an `AudioLostWarning`.
    """
    microphone = Microphone(device, seconds)
    return Listener(microphone, ready_for(microphone, model, **options).stream())
