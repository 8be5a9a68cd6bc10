"""Mel-frequency cepstral coefficients, frame by frame, as python_speech_features defines them."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from tagstream.jit import CompiledStep
from tagstream.pipeline.part import Part
from tagstream_plugins.features import mfcc_kernels as kernels
from tagstream_plugins.tokenizers.audio import AudioTokenizer, Rate

Seconds = Annotated[float, msgspec.Meta(gt=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=1, le=256)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
_WINDOWS: dict[str, Any] = {"rectangular": np.ones, "hamming": np.hamming, "hann": np.hanning}


class Mfcc(Part):
    """`python_speech_features.mfcc` for a stream, with the same settings and defaults.

    winfunc          the window's name
    deltas           1 appends `delta(x, 2)`, 2 also the delta of that; each waits for two frames
    stack            how many frames are joined into one step
    floor            added to each energy, which makes digital silence look like faint noise
    noise_reduction  subtract each band's slowly tracked background
    mean_seconds     subtract the mean over about this much past speech; 0 for none

    The optional float32 arrays `mean` [numcep] and `scale` [numcep] standardise the coefficients,
    before any running mean and deltas. `tokenizer()` makes the part that cuts this one's steps.
    """

    name = "mfcc"
    stage = "features"
    takes: int

    @dataclass(frozen=True)
    class Config:
        samplerate: Rate = 16_000
        winlen: Seconds = 0.025
        winstep: Seconds = 0.01
        numcep: Count = 13
        nfilt: Count = 26
        nfft: Annotated[int, msgspec.Meta(ge=16, le=1 << 13)] = 512
        lowfreq: Amount = 0.0
        highfreq: Amount | None = None
        preemph: float = 0.97
        ceplifter: Amount = 22.0
        appendEnergy: bool = True
        winfunc: Literal["rectangular", "hamming", "hann"] = "rectangular"
        deltas: Literal[0, 1, 2] = 0
        stack: Annotated[int, msgspec.Meta(ge=1, le=16)] = 1
        floor: Amount = 0.0
        noise_reduction: bool = False
        mean_seconds: Amount = 0.0

    def prepare(self) -> None:
        config = self.config
        length, self.hop = (
            int(s * config.samplerate + 0.5) for s in (config.winlen, config.winstep)
        )
        top = config.highfreq or config.samplerate / 2
        self.require(config.nfft.bit_count() == 1, "nfft must be a power of two")
        self.require(1 <= self.hop <= length, "winstep must be from one sample to winlen")
        self.require(length <= config.nfft, f"nfft must be at least a frame's {length} samples")
        self.require(config.numcep <= config.nfilt, "numcep cannot be more than nfilt")
        self.require(
            config.lowfreq < top <= config.samplerate / 2,
            "lowfreq to highfreq must be a range below half the samplerate",
        )
        self.takes = length + (config.stack - 1) * self.hop
        self.gives = config.numcep * (1 + config.deltas) * config.stack
        self.look_ahead = -(-kernels.DELTA_REACH * config.deltas // config.stack)
        self.window = _WINDOWS[config.winfunc](length)
        self.twiddles, self.order = kernels.fft_tables(config.nfft)
        filters, self.cosines = _mel_tables(config)
        self.filters = filters / config.nfft
        used = filters > 0
        first = used.argmax(axis=1)
        self.bins = np.column_stack([first, first + used.sum(axis=1)])
        self.standard = np.stack([self._optional("mean", 0), self._optional("scale", 1)])
        self.wait = self.look_ahead * config.stack  # in frames
        settings = (
            self.hop, config.stack, config.deltas, self.wait, config.floor,
            config.mean_seconds / config.winstep, config.appendEnergy, config.noise_reduction,
        )  # fmt: skip
        self.settings = np.array([settings], kernels.SETTINGS)

    def _optional(self, name: str, default: float) -> np.ndarray:
        if name not in self.arrays:
            return np.full(self.config.numcep, float(default))
        values = self.array(name, np.float32, self.config.numcep)
        self.require(np.isfinite(values).all(), f"its array {name!r} is not finite")
        return values.astype(np.float64)

    def tokenizer(self, padding: int = 0) -> AudioTokenizer:
        config = self.config
        hop = self.hop * config.stack
        return AudioTokenizer(
            AudioTokenizer.Config(config.samplerate, self.takes, hop, config.preemph, padding)
        )

    def start(self, options: Any = None) -> CompiledStep:
        """The background and the running mean belong to the microphone, so they outlast a flush."""
        config, size = self.config, len(self.order)
        spectral = self.window, self.twiddles, self.order, self.filters, self.bins
        shapes: Any = (
            (kernels.MEMORY_ROWS, config.nfilt + 1),
            (2, 2, size - 1),
            size,
            config.nfilt + 1,
        )
        ring = np.zeros((2 * self.wait + config.stack, config.numcep), np.float32)
        return CompiledStep(
            kernels.mfcc,
            takes=(np.float64, (self.takes,)),
            gives=(np.float32, (self.gives,)),
            tables=(*spectral, self.cosines, self.standard, self.settings),
            state=(*map(np.zeros, (*shapes, config.numcep)), ring, np.zeros(3, np.int64)),
            holds=self.look_ahead,
        )

    def run(self, audio: Any, options: Any = None) -> np.ndarray:
        """The rows for one whole recording. `options.rate` is its rate, if not the samplerate."""
        steps = self.tokenizer().start(options).push(audio, True)
        return self.start().push(steps, steps)


def _mel_tables(config: Mfcc.Config) -> tuple[np.ndarray, np.ndarray]:
    """The filters [nfilt, bins], and the liftered cosine transform [numcep, nfilt]."""
    from python_speech_features import base

    filters = base.get_filterbanks(
        config.nfilt, config.nfft, config.samplerate, config.lowfreq, config.highfreq
    )
    cosines = base.dct(np.eye(config.nfilt), norm="ortho")[:, : config.numcep]
    return filters, np.ascontiguousarray(base.lifter(cosines, config.ceplifter).T)
