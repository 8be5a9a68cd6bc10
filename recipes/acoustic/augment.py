"""Rooms, noises, microphones and voices, made up afresh for each row."""

import math

import torch
from torch.fft import irfft, rfft
from torch.nn.functional import interpolate

from recipes.acoustic.corpus import FRAME, LEVEL, RATE
from recipes.acoustic.spectra import BANDS, CENTRE, FFT, SPREAD, Spectra
from recipes.acoustic.splicing import FRAMES_A_STEP, LEAD_IN

ECHO = 8192
FADE = 32


def unit(waves: torch.Tensor) -> torch.Tensor:
    return waves / (waves.square().mean(1, keepdim=True).sqrt() + 1e-9)


def amplitude(decibels: torch.Tensor) -> torch.Tensor:
    return (decibels * (math.log(10) / 20)).exp()


class Augmenter:
    def __init__(self, speech: torch.Tensor, noise: torch.Tensor, steps: int, variety: int) -> None:
        """`speech` is the corpus's audio, and `variety` how many sounds of a kind are prepared."""
        self.samples = math.ceil(steps * FRAMES_A_STEP * FRAME / ECHO + 0.5) * ECHO
        self.speech = speech
        self.spectra = Spectra()
        self.time = torch.arange(self.samples)
        self.hertz = torch.linspace(0, RATE / 2, self.samples // 2 + 1)
        mel = (1 + self.hertz / 700).log()
        orders = torch.arange(1, 13)[:, None]
        self.ripples = (math.pi * orders * mel / mel[-1]).cos() / orders**0.8
        sounds = [self.excerpts(noise.flatten(), variety) for _ in range(4)]
        sounds += [make(variety) for make in (self.hiss, self.notes, self.knocks)]
        sounds += [self.babble(variety) for _ in range(3)]
        self.noises = rfft(unit(torch.cat(sounds)))
        self.rooms = self.echoes(4 * variety)

    def uniform(self, low: float, high: float, *shape: int) -> torch.Tensor:
        return torch.empty(*shape, 1).uniform_(low, high)

    def chance(self, probability: float, *shape: int) -> torch.Tensor:
        return self.uniform(0, 1, *shape) < probability

    def normal(self, *shape: int) -> torch.Tensor:
        return torch.randn(*shape)

    def pick(self, bank: torch.Tensor, rows: int) -> torch.Tensor:
        return bank[torch.randint(len(bank), (rows,))]

    def colour(self, decibels: float, rows: int) -> torch.Tensor:
        """Smooth random frequency responses."""
        depths = self.normal(rows, len(self.ripples)) * self.uniform(0, decibels, rows)
        return amplitude(depths @ self.ripples)

    def excerpts(self, sound: torch.Tensor, rows: int, stretch: float = 0.4) -> torch.Tensor:
        places = self.time * self.uniform(-stretch, stretch, rows).exp()
        first = torch.randint(len(sound), (rows, 1)) + places.long()
        before, after = sound[first % len(sound)].float(), sound[(first + 1) % len(sound)].float()
        return before.lerp(after, places.frac())

    def hiss(self, rows: int) -> torch.Tensor:
        slope = (self.hertz + 50) ** self.uniform(-1, 0.2, rows)
        swell = interpolate(self.normal(rows, 1, 24), self.samples, mode="linear")[:, 0]
        swell = (swell * self.uniform(-1, 1, rows).clamp(min=0)).exp()
        return irfft(rfft(self.normal(rows, self.samples)) * slope) * swell

    def babble(self, rows: int) -> torch.Tensor:
        """A crowd, heard only through a room's echo."""
        crowd, speech = self.uniform(4, 14, rows), self.speech.flatten()
        talk = sum(
            self.excerpts(speech, rows, 0.2) * self.uniform(0.4, 1, rows) * (talker < crowd)
            for talker in range(14)
        )
        dying = amplitude(-60 * self.time / RATE / self.uniform(0.2, 1.2, rows))
        return irfft(rfft(talk) * rfft(self.normal(rows, self.samples) * dying))

    def notes(self, rows: int) -> torch.Tensor:
        """Beeps, hums and tunes."""
        sound = torch.zeros(rows, self.samples)
        for part in range(3):
            beats = self.time / (RATE * self.uniform(-2.3, 1, rows).exp()) + self.uniform(
                0, 1, rows
            )
            pitch = self.uniform(4, 8.2, rows, 96).exp()[..., 0].gather(1, beats.long())
            playing = self.chance(0.7, rows, 96)[..., 0].gather(1, beats.long())
            playing &= beats.frac() < self.uniform(0.3, 1.2, rows)
            envelope = playing * (-beats.frac() * self.uniform(-3, 6, rows).clamp(min=0)).exp()
            envelope = envelope * self.chance(0.4 if part else 1, rows)
            phase = 2 * math.pi * (self.time * pitch.double() / RATE).frac().float()
            brightness = self.uniform(-0.4, 0.9, rows).clamp(min=0)
            for harmonic in range(1, 9):
                level = brightness ** (harmonic - 1) * (harmonic * pitch < RATE / 2)
                sound += envelope * level * (harmonic * phase).sin()
        return sound

    def knocks(self, rows: int) -> torch.Tensor:
        density = self.uniform(-0.5, 3, rows).exp() / RATE
        hits = self.normal(rows, self.samples) * (
            self.uniform(0, 1, rows, self.samples)[..., 0] < density
        )
        ring = (
            self.normal(rows, self.samples) * (-self.time / self.uniform(2, 7.5, rows).exp()).exp()
        )
        return irfft(rfft(hits) * rfft(ring) * self.colour(12, rows))

    def echoes(self, rows: int) -> torch.Tensor:
        time = self.time[:ECHO] / RATE
        tail = self.normal(rows, ECHO) * amplitude(-60 * time / self.uniform(0.1, 0.8, rows))
        tail = rfft(tail * (time > self.uniform(0.001, 0.015, rows)), self.samples) * self.colour(
            4, rows
        )
        level = amplitude(self.uniform(-16, 4, rows))
        tail *= level / tail.abs().square().mean(1, keepdim=True).sqrt()
        return (1 + tail) / (1 + level.square()).sqrt()

    def assemble(self, frames: torch.Tensor) -> torch.Tensor:
        """The sound of the corpus frames [rows, n], faded into each other where they were cut."""
        waves = self.speech[frames].float()
        going_on = self.speech[(frames[:, :-1] + 1) % len(self.speech), :FADE].float()
        going_on *= frames[:, :-1, None] > 0
        waves[:, 1:, :FADE] = going_on.lerp(waves[:, 1:, :FADE], self.time[:FADE] / FADE)
        return waves.flatten(1)

    def record(self, spectrum: torch.Tensor) -> torch.Tensor:
        """The waves that some microphone in some room would give for these clean spectra."""
        rows = len(spectrum)
        spectrum = torch.where(
            self.chance(0.22, rows), spectrum * self.pick(self.rooms, rows), spectrum
        )
        for probability, loudest, faintest in ((0.4, -5, -32), (0.4, -18, -55)):
            level = LEVEL * amplitude(self.uniform(faintest, loudest, rows))
            colour = self.colour(5, rows)
            colour *= (
                level
                * self.chance(probability, rows)
                / colour[:, : self.samples // 8].mean(1, True)
            )
            spectrum += self.pick(self.noises, rows) * colour
        top = torch.where(self.chance(0.15, rows), self.uniform(4000, 8000, rows), RATE)
        top = torch.where(self.chance(0.18, rows), self.uniform(3300, 4000, rows), top)
        bottom = torch.where(self.chance(0.25, rows), self.uniform(50, 400, rows), 1)
        response = ((top - self.hertz) / self.uniform(15, 80, rows)).sigmoid()
        response *= self.colour(6, rows) / (1 + (bottom / (self.hertz + 1)) ** 3)
        gain = amplitude(self.uniform(-18, 8, rows) + self.uniform(-10, 10, rows))
        waves = irfft(spectrum * response)
        ceiling = torch.where(self.chance(0.04, rows), LEVEL * self.uniform(1, 4, rows), 1 / gain)
        waves = waves.clamp(-ceiling, ceiling) * gain
        return torch.where(self.chance(0.5, rows), (waves * 32768).round() / 32768, waves)

    def vocal_tracts(self, rows: int) -> torch.Tensor:
        """Where each frequency bin is read. The low bins, which show pitch, move on their own."""
        bins = torch.arange(FFT // 2 + 1)
        place = bins / (FFT // 2)
        stretch = self.uniform(-0.11, 0.11, rows) + self.uniform(-0.07, 0.07, rows)
        wobble = interpolate(self.normal(rows, 1, 8), len(bins), mode="linear")[:, 0]
        stretch = stretch + 0.015 * wobble + self.uniform(-0.15, 0.15, rows) * (-bins / 10).exp()
        return (bins * (stretch * (1 - place**3)).exp()).clamp(max=FFT // 2)

    def masks(self, rows: int, size: int, count: int, widest: float) -> torch.Tensor:
        distance = (self.time[:size] - self.uniform(0, size, rows, count)).abs()
        hidden = distance < self.uniform(0, widest / 2, rows, count)
        return (hidden & (self.uniform(0, 1, rows, count) < self.uniform(0, 1.5, rows, 1))).any(1)

    def holes(self, bands: torch.Tensor) -> torch.Tensor:
        """Lossy codecs leave out patches of the spectrum that louder sound would mask."""
        rows, frames, _ = bands.shape
        patches = torch.rand(rows, 1, frames // 2, BANDS // 4) < self.uniform(0, 0.4, rows, 1, 1)
        masked = bands < bands.amax(2, keepdim=True) - self.uniform(0.6, 1.6, rows, 1)
        left_out = interpolate(patches.float(), (frames, BANDS))[:, 0] * masked
        return left_out * self.uniform(0.3, 1.2, rows, 1) * self.chance(0.1, rows, 1)

    def gate(self, frames: torch.Tensor) -> torch.Tensor:
        """Some rows are dead silent in their pauses, as trimmed clips and gated microphones are."""
        rows, spoken = len(frames), frames > 0
        live = spoken | self.chance(0.8, rows) | ~spoken.any(1, keepdim=True)
        live[:, :LEAD_IN] &= spoken[:, :LEAD_IN] | self.chance(0.3, rows)
        return live.repeat_interleave(FRAME, 1)

    def __call__(
        self, frames: torch.Tensor, starts: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Scaled log band energies [rows, spectra, BANDS], and which rows have talk behind them."""
        rows, waves = len(frames), self.assemble(frames)
        talk = self.chance(0.12, rows) & (frames > 0).any(1, keepdim=True)
        waves += waves.roll(1, 0) * talk * amplitude(self.uniform(-24, -9, rows))
        waves = self.record(rfft(waves, self.samples))[:, : waves.shape[1]] * self.gate(frames)
        bands = (self.spectra(waves, starts, self.vocal_tracts(rows)) - CENTRE) / SPREAD
        bands -= self.holes(bands)
        hidden = self.masks(rows, bands.shape[1], 5, 12)[:, :, None]
        hidden = hidden | self.masks(rows, BANDS, 2, 14)[:, None, :]
        return torch.where(hidden, bands.mean(1, keepdim=True), bands), talk
