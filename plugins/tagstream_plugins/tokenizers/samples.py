"""What users feed a speech model, as float64 samples; and their channels mixed into one."""

import io
import struct
from functools import cache
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.jit import kernel
from tagstream.plugins.options import check_within

MIN_RATE, MAX_RATE, TELEPHONE_RATE = 1_000, 768_000, 8_000
MAX_CHANNELS = 64
# Decoders and filters overshoot ±1 a little. Far more than that is integers stored as floats.
MAX_FLOAT = 16.0

_PCM = np.dtype("<i2")
_PACKED = (b"fLaC", b"OggS", b"ID3\3", b"ID3\4", b"FORM", b"\x1aE\xdf\xa3")
_NOTHING = np.empty(0)
# By kind and size: the value of silence, and of one unit.
_INTEGERS = {("i", 2): (0, 2.0**-15), ("i", 4): (0, 2.0**-31), ("u", 1): (128, 2.0**-7)}
_SAME_CHANNELS = "Audio must have the same number of channels throughout."
_FADE = 1 - 2.0**-15  # of the mixer's sums, a sample


class SampleReader:
    """Reads one stream's chunks. The options `rate`, `channels` and `codec` describe them."""

    def __init__(self, options: Any, usual_rate: int) -> None:
        rate, channels = getattr(options, "rate", None), getattr(options, "channels", None)
        self.codec = getattr(options, "codec", None) or "pcm"
        usual_rate = usual_rate if self.codec == "pcm" else TELEPHONE_RATE
        self.rate = usual_rate if rate is None else rate
        self.channels = 1 if channels is None else channels
        check_within("rate", self.rate, MIN_RATE, MAX_RATE)
        check_within("channels", self.channels, 1, MAX_CHANNELS)
        self.odd_bytes, self.count = b"", 0

    def read(self, chunk: Any, channels: int = 0) -> np.ndarray:
        """(samples,) or (samples, channels). If `channels` is given, there must be so many."""
        if chunk is None:
            return _NOTHING
        if isinstance(chunk, memoryview) and chunk.itemsize == 1:
            chunk = chunk.tobytes()
        samples = to_floats(self._decode(chunk) if isinstance(chunk, bytes | bytearray) else chunk)
        if channels and samples.size != channels * len(samples):
            raise TagstreamError(_SAME_CHANNELS)
        self.count += len(samples)
        return samples

    def _decode(self, chunk: bytes | bytearray) -> np.ndarray:
        data = self.odd_bytes + chunk
        if not self.count:
            self._refuse_a_file(data)
        kind = _PCM if self.codec == "pcm" else np.dtype(np.uint8)
        count = len(data) // (kind.itemsize * self.channels) * self.channels
        self.odd_bytes = data[count * kind.itemsize :]
        pcm: Any = np.frombuffer(data, kind, count)
        pcm = pcm if self.codec == "pcm" else _expansion(self.codec)[pcm]
        return pcm if self.channels == 1 else pcm.reshape(-1, self.channels)

    def _refuse_a_file(self, head: bytes) -> None:
        """Unless it is a WAV file of just this PCM, a file's bytes would give wrong words."""
        is_wav = head[:4] == b"RIFF" and head[8:16] == b"WAVEfmt " and len(head) >= 36
        wanted = self.channels, self.rate, 16 if self.codec == "pcm" else 8
        other = is_wav and struct.unpack_from("<HI6xH", head, 22) != wanted
        if other or head.startswith(_PACKED) or head[4:8] == b"ftyp":
            raise TagstreamError(
                "These bytes are an audio file, not raw PCM. Read it with open_audio, "
                "or POST it to the server."
            )


@cache
def _expansion(codec: str) -> np.ndarray:
    """The 16-bit sample that each byte stands for."""
    import soundfile

    subtype = {"mulaw": "ULAW", "alaw": "ALAW"}[codec]
    raw = {"format": "RAW", "subtype": subtype, "samplerate": TELEPHONE_RATE, "channels": 1}
    return soundfile.read(io.BytesIO(bytes(range(256))), dtype="int16", **raw)[0]


def to_floats(audio: Any) -> np.ndarray:
    """float64 samples within about ±1, from an array of samples."""
    try:
        given = np.asarray(audio)
    except ValueError as error:
        raise TagstreamError(_SAME_CHANNELS) from error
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
    if samples.ndim == 2 and not 1 <= samples.shape[1] <= MAX_CHANNELS:
        raise TagstreamError(
            f"Audio must be (samples, channels) with up to {MAX_CHANNELS} channels, "
            f"not {samples.shape}."
        )
    return samples


class Mixer:
    """Averages channels. One that mirrors the first, as a miswired cable makes it, would cancel
    the speech, so it is turned over."""

    def __init__(self) -> None:
        self.sums = np.zeros((0, 3))  # replaced, never changed, so that a shallow copy will do

    def mix(self, samples: np.ndarray) -> np.ndarray:
        if samples.ndim == 1 or samples.shape[1] == 1:
            return samples.reshape(-1)
        same = len(self.sums) == samples.shape[1]
        self.sums = self.sums.copy() if same else np.zeros((samples.shape[1], 3))
        return _mix(samples, self.sums)


def to_mono(audio: Any) -> np.ndarray:
    """A whole recording as one channel of float64."""
    return Mixer().mix(to_floats(audio))


@kernel
def _in_range(samples: np.ndarray) -> bool:
    good = 0
    for i in range(len(samples)):
        good += abs(samples[i]) <= MAX_FLOAT
    return good == len(samples)


@kernel(fastmath=False)  # reordered sums would depend on where a chunk ends
def _mix(samples: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """`sums` has, for each channel: its recent product with the first, their energy, and whether
    it is turned over."""
    mono = np.empty(len(samples))
    for i in range(len(samples)):
        total = first = samples[i, 0]
        for channel in range(1, samples.shape[1]):
            value = samples[i, channel]
            product = _FADE * sums[channel, 0] + first * value + 1e-30  # never subnormal
            energy = _FADE * sums[channel, 1] + first * first + value * value + 1e-30
            mirrors = product < (-0.1 if sums[channel, 2] else -0.3) * energy
            sums[channel, 0], sums[channel, 1], sums[channel, 2] = product, energy, mirrors
            total += -value if mirrors else value
        mono[i] = total / samples.shape[1]
    return mono
