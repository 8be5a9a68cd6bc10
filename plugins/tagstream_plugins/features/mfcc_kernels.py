"""The arithmetic of `Mfcc`. Every frame takes the same path, so block sizes cannot matter.

It is all in float64: liftering magnifies float32's rounding in a faint band past 1e-3.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from tagstream.jit import FAST, ends_of, inner, intrinsic
from tagstream.native.emitting import loop

Array = np.ndarray

SETTINGS = np.dtype(
    [(name, "i8") for name in ("hop", "stack", "deltas", "wait")]
    + [("floor", "f8"), ("mean_frames", "f8"), ("append_energy", "?"), ("reduce_noise", "?")],
    align=True,
)
# A stream counts its steps, and its utterance's frames and how many of those it has given.
STEPS, FRAMES, GIVEN = range(3)
DELTA_REACH = 2
EPSILON = float(np.finfo(float).eps)

# A stream's memory: the log background of each band and of the total, the mean, and two counts.
BACKGROUND, MEAN, COUNTS, MEMORY_ROWS = range(4)
# The share of the gap that the background closes in a frame: quickly down, slowly up.
FALL, RISE = 0.05, 0.003
SUBTRACTED, KEPT = 2.0, 0.3  # times the background; the least share of a band that is left
SPEECH_MARGIN = 2.0  # in nats above the background
PRIOR_FRAMES = 100.0  # how much speech the mean's starting value of zero counts for


def fft_tables(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Twiddle factors [stages + 1, 2, size / 4] for `_power`, and where each bin ends up."""
    stages = (size // 2).bit_length() - 1
    index = np.arange(size // 4)
    turns = [(index >> stage << stage) / (size // 2) for stage in range(stages)] + [index / size]
    angles = -2 * np.pi * np.array(turns)
    order = [int(f"{i:0{stages}b}"[::-1], 2) for i in range(size // 2)]
    return np.stack([np.cos(angles), np.sin(angles)], axis=1), np.array([*order, 0], np.uint32)


@intrinsic
def _butterflies(typing: Any, source: Any, target: Any, twiddles: Any, half: Any) -> Any:
    """A stage of Pease's FFT. Arrays are [2, n]: the real parts, then the imaginary.

    With a, b = source[j], source[j + half], it sets target[2j] = a + b and target[2j + 1] =
    (a - b) * twiddles[j]. LLVM does not vectorise such interleaved stores well from a plain loop.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, target, twiddles = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[:3], arguments[:3], strict=True)
        )
        half, plus, minus, times = arguments[3], builder.fadd, builder.fsub, builder.fmul
        weave = ir.VectorType(ir.IntType(32), 8)([0, 4, 1, 5, 2, 6, 3, 7])

        def place(array: Any, halves: int, index: Any, lanes: int = 4) -> Any:
            offset = builder.add(builder.mul(half, half.type(halves)), index)
            vector = ir.VectorType(ir.DoubleType(), lanes)
            return builder.bitcast(builder.gep(array, [offset]), vector.as_pointer())

        with loop(builder, half, 4) as j:
            a_re, b_re, a_im, b_im = (builder.load(place(source, i, j), align=8) for i in range(4))
            cos, sin = (builder.load(place(twiddles, i, j), align=8) for i in range(2))
            gap_re, gap_im = minus(a_re, b_re), minus(a_im, b_im)
            re = plus(a_re, b_re), minus(times(gap_re, cos), times(gap_im, sin))
            im = plus(a_im, b_im), plus(times(gap_re, sin), times(gap_im, cos))
            for halves, pair in ((0, re), (2, im)):
                woven = builder.shuffle_vector(*pair, weave)
                builder.store(woven, place(target, halves, builder.add(j, j), 8), align=8)

    return types.none(source, target, twiddles, types.intp), generate


@inner(fastmath=FAST)
def _power(
    samples: Array,
    window: Array,
    twiddles: Array,
    order: Array,
    work: Array,
    power: Array,
) -> None:
    """The squared spectrum, from a complex FFT of half the size over even and odd samples."""
    size, pairs, stages = work.shape[2], len(window) // 2, len(twiddles) - 1
    re, im = work[0, 0], work[0, 1]
    for j in range(size):
        re[j] = im[j] = 0.0
    for j in range(pairs):
        re[j], im[j] = samples[2 * j] * window[2 * j], samples[2 * j + 1] * window[2 * j + 1]
    if len(window) % 2:
        re[pairs] = samples[2 * pairs] * window[2 * pairs]
    for stage in range(stages):
        _butterflies(work[stage % 2], work[1 - stage % 2], twiddles[stage], size // 2)
    re, im = work[stages % 2, 0], work[stages % 2, 1]
    cos, sin = twiddles[stages, 0], twiddles[stages, 1]
    for k in range(size // 2):
        mirror = np.uint32(size - k)
        a, b = order[k], order[mirror]
        even_re, even_im = re[a] + re[b], im[a] - im[b]
        odd_re, odd_im = im[a] + im[b], re[b] - re[a]
        turned_re, turned_im = odd_re * cos[k] - odd_im * sin[k], odd_re * sin[k] + odd_im * cos[k]
        power[k] = 0.25 * ((even_re + turned_re) ** 2 + (even_im + turned_im) ** 2)
        power[mirror] = 0.25 * ((even_re - turned_re) ** 2 + (even_im - turned_im) ** 2)
    power[size // 2] = re[1] ** 2 + im[1] ** 2


@inner(fastmath=FAST)
def _band_energies(power: Array, filters: Array, bins: Array, energies: Array) -> None:
    """Each band's energy, and last the whole frame's."""
    for band in range(len(filters)):
        total = 0.0
        for k in range(np.uint32(bins[band, 0]), np.uint32(bins[band, 1])):
            total += power[k] * filters[band, k]
        energies[band] = total
    total = 0.0
    for k in range(len(power)):
        total += power[k]
    energies[len(filters)] = total / (2 * (len(power) - 1))


@inner
def _follow_background(energies: Array, memory: Array, subtract: bool) -> bool:
    """Track, and perhaps subtract, each background. True if the frame may be speech."""
    background = memory[BACKGROUND]
    memory[COUNTS, 0] += 1
    gap = 0.0
    for band in range(len(energies)):
        gap = math.log(energies[band] + EPSILON) - background[band]
        background[band] += gap * max(RISE if gap > 0 else FALL, memory[COUNTS, 0] ** -2)
        if subtract:
            left = energies[band] - SUBTRACTED * math.exp(background[band])
            energies[band] = max(left, KEPT * energies[band])
    return gap > SPEECH_MARGIN


@inner
def _subtract_mean(row: Array, memory: Array, speech: bool, span: float) -> None:
    """Only speech moves the mean, or a long pause would leave it at the room's noise."""
    memory[COUNTS, 1] += speech
    rate = speech / max(1.0, min(span, PRIOR_FRAMES + memory[COUNTS, 1]))
    for c in range(len(row)):
        memory[MEAN, c] += rate * (row[c] - memory[MEAN, c])
        row[c] -= memory[MEAN, c]


@inner(fastmath=FAST)
def _cepstrum(
    samples: Array, window: Array, twiddles: Array, order: Array, filters: Array, bins: Array,
    cosines: Array, standard: Array, settings: Any, memory: Array, work: Array, power: Array,
    energies: Array, row: Array,
) -> None:  # fmt: skip
    """One frame's coefficients, in `row`."""
    count, bands = cosines.shape
    _power(samples, window, twiddles, order, work, power)
    _band_energies(power, filters, bins, energies)
    speech = False
    if (settings.reduce_noise or settings.mean_frames > 0) and energies[bands] > EPSILON:
        speech = _follow_background(energies, memory, settings.reduce_noise)
    for band in range(bands + 1):
        energy = energies[band] + settings.floor
        energies[band] = math.log(energy if energy > 0 else EPSILON)
    for c in range(count):
        total = 0.0
        for band in range(bands):
            total += energies[band] * cosines[c, band]
        if settings.append_energy and c == 0:
            total = float(energies[bands])
        row[c] = (total - standard[0, c]) * standard[1, c]
    if settings.mean_frames > 0:
        _subtract_mean(row, memory, speech, settings.mean_frames)


@inner(forceinline=True)
def _slope(far_past: float, past: float, soon: float, later: float) -> Any:
    return np.float32((soon - past + 2 * (later - far_past)) / 10)


@inner
def _delta(ring: Array, frames: int, t: int, c: int) -> Any:
    """A coefficient's slope over ±DELTA_REACH of the utterance's frames, its edges repeated."""
    t, last, size = min(max(t, 0), frames - 1), frames - 1, len(ring)
    far_past, past = ring[max(t - 2, 0) % size, c], ring[max(t - 1, 0) % size, c]
    return _slope(
        far_past, past, ring[min(t + 1, last) % size, c], ring[min(t + 2, last) % size, c]
    )


@inner
def _release(settings: Any, ring: Array, counts: Array, until: int, out: Array, made: int) -> int:
    """Give the utterance's steps whose frames lie before `until`, each frame with its deltas."""
    frames, count = counts[FRAMES], ring.shape[1]
    while counts[GIVEN] < until:
        at = 0
        for t in range(counts[GIVEN], counts[GIVEN] + settings.stack):
            frame = ring[t % len(ring)]
            for c in range(count):
                out[made, at + c] = frame[c]
            for c in range(count if settings.deltas else 0):
                out[made, at + count + c] = _delta(ring, frames, t, c)
            for c in range(count if settings.deltas > 1 else 0):
                far_past, past = _delta(ring, frames, t - 2, c), _delta(ring, frames, t - 1, c)
                soon, later = _delta(ring, frames, t + 1, c), _delta(ring, frames, t + 2, c)
                out[made, at + 2 * count + c] = _slope(far_past, past, soon, later)
            at += count * (1 + settings.deltas)
        counts[GIVEN] += settings.stack
        made += 1
    return made


@inner
def mfcc(
    block: Any, steps: Array, out: Array, window: Array, twiddles: Array, order: Array,
    filters: Array, bins: Array, cosines: Array, standard: Array, every_setting: Array,
    memory: Array, work: Array, power: Array, energies: Array, row: Array, ring: Array,
    counts: Array,
) -> int:  # fmt: skip
    """`ring` holds the utterance's latest frames, until their deltas are known."""
    settings, ends, ended = every_setting[0], ends_of(block), 0
    made: Any = np.int64(0)
    for step in range(len(steps) + 1):
        while ended < len(ends) and ends[ended] <= counts[STEPS]:
            made, ended = _release(settings, ring, counts, counts[FRAMES], out, made), ended + 1
            counts[FRAMES] = counts[GIVEN] = 0
        if step == len(steps):
            break
        for frame in range(settings.stack):
            _cepstrum(
                steps[step, frame * settings.hop :], window, twiddles, order, filters, bins,
                cosines, standard, settings, memory, work, power, energies, row,
            )  # fmt: skip
            kept = ring[counts[FRAMES] % len(ring)]
            for c in range(len(row)):
                kept[c] = row[c]
            counts[FRAMES] += 1
        counts[STEPS] += 1
        made = _release(settings, ring, counts, counts[FRAMES] - settings.wait, out, made)
    return made
