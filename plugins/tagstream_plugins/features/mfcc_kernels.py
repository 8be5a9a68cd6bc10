"""The arithmetic of `Mfcc`. Every frame takes the same path, so block sizes cannot matter.

It is all in float64: liftering magnifies float32's rounding in a faint band past 1e-3.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tagstream.jit import FAST, inner, intrinsic, kernel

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

        with cgutils.for_range_slice(builder, half.type(0), half, half.type(4)) as (j, _):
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
    samples: np.ndarray,
    window: np.ndarray,
    twiddles: np.ndarray,
    order: np.ndarray,
    work: np.ndarray,
    power: np.ndarray,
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
def _band_energies(
    power: np.ndarray, filters: np.ndarray, bins: np.ndarray, energies: np.ndarray
) -> None:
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
def _follow_background(energies: np.ndarray, memory: np.ndarray, subtract: bool) -> bool:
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
def _subtract_mean(row: np.ndarray, memory: np.ndarray, speech: bool, span: float) -> None:
    """Only speech moves the mean, or a long pause would leave it at the room's noise."""
    memory[COUNTS, 1] += speech
    rate = speech / max(1.0, min(span, PRIOR_FRAMES + memory[COUNTS, 1]))
    for c in range(len(row)):
        memory[MEAN, c] += rate * (row[c] - memory[MEAN, c])
        row[c] -= memory[MEAN, c]


@kernel(fastmath=FAST)
def cepstra(
    steps: np.ndarray,
    window: np.ndarray,
    twiddles: np.ndarray,
    order: np.ndarray,
    filters: np.ndarray,
    bins: np.ndarray,
    cosines: np.ndarray,
    standard: np.ndarray,
    memory: np.ndarray,
    hop: int,
    stack: int,
    floor: float,
    append_energy: bool,
    reduce_noise: bool,
    mean_frames: float,
) -> np.ndarray:
    """float32 [len(steps) * stack, numcep]."""
    count, bands = cosines.shape
    out = np.empty((len(steps) * stack, count), np.float32)
    work, power = np.empty((2, 2, len(order) - 1)), np.empty(len(order))
    energies, row = np.empty(bands + 1), np.empty(count)
    for frame in range(len(out)):
        _power(steps[frame // stack, frame % stack * hop :], window, twiddles, order, work, power)
        _band_energies(power, filters, bins, energies)
        speech = False
        if (reduce_noise or mean_frames > 0) and energies[bands] > EPSILON:
            speech = _follow_background(energies, memory, reduce_noise)
        for band in range(bands + 1):
            energy = energies[band] + floor
            energies[band] = math.log(energy if energy > 0 else EPSILON)
        for c in range(count):
            total = 0.0
            for band in range(bands):
                total += energies[band] * cosines[c, band]
            if append_energy and c == 0:
                total = float(energies[bands])
            row[c] = (total - standard[0, c]) * standard[1, c]
        if mean_frames > 0:
            _subtract_mean(row, memory, speech, mean_frames)
        for c in range(count):
            out[frame, c] = row[c]
    return out


@kernel
def with_deltas(frames: np.ndarray, orders: int) -> np.ndarray:
    """Each frame followed by its slopes over ±DELTA_REACH frames, the edge frames repeated."""
    length, count = frames.shape
    out = np.empty((length, count * (1 + orders)), np.float32)
    for t in range(length):
        for c in range(count):
            out[t, c] = frames[t, c]
    for first in range(0, count * orders, count):
        for t in range(length):
            far_past, past = out[max(t - 2, 0)], out[max(t - 1, 0)]
            soon, later = out[min(t + 1, length - 1)], out[min(t + 2, length - 1)]
            for c in range(first, first + count):
                out[t, c + count] = (soon[c] - past[c] + 2 * (later[c] - far_past[c])) / 10
    return out
