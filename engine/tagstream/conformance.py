"""Checks that a model keeps the engine's promises. Under pytest it is one call:

def test_my_model():
    tagstream.conformance.check("my-model", ["some input that it labels"])
"""

import gc
import random
import tracemalloc
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count, islice, repeat, zip_longest
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.pipeline.chain import Chain
from tagstream.pipeline.labels import Label
from tagstream.pipeline.model import Model, load
from tagstream.pipeline.part import State, count_filters
from tagstream.pipeline.stages import Stages
from tagstream.pipeline.stream import Stream

RATE = 16_000  # of audio samples, unless `rate` is given
_TEXTS = [
    "🎉 Dr. Amara Okafor didn't call.\r\nWe met Anne-Marie\tand Jose\u0301 García at 3:30, “late”."
    "\n\n\n  the rest, said tom o'neill, can wait: see https://example.org/a?b=1 or ask Li Wei ",
    "王小明在2024年用5G看了12.5%的电影👍🏽。\n𠮷田說：「我們走吧！」\n\n" + "x" * 700 + " \0end",
]
# In characters, samples and ticks: a small chunk, and enough to fill any bounded buffer.
_SMALL = {"text": 1, "audio": 161, "numbers": 1}
_PLENTY = {"text": 30_000, "audio": 10 * RATE, "numbers": 3_000}
_NOISE = 4096  # bytes that memory may rise by for no fault of the model's


class BrokenPromise(AssertionError):
    """The message names the promise and shows where it failed."""


def check(model: Model | PathLike, samples: Iterable[Any] | None = None, **options: Any) -> None:
    """Raise `BrokenPromise` unless the model keeps promises 1 to 6, and 9.

    `samples` are whole inputs, at best ones that the model finds labels in: strings, arrays of
    audio, or sequences of numbers. Built-in ones are always tried too. `options` go to each stream.
    """
    model = load(model).using(**options)
    if model.medium == "audio" and getattr(model.options, "rate", RATE) is None:
        model = model.using(rate=RATE)
    own = [samples] if isinstance(samples, str) else [] if samples is None else list(samples)
    own = own if model.medium == "text" else [np.asarray(sample) for sample in own]
    inputs = [sample for sample in own if len(sample)] + _usual_samples(model.medium)
    _independent(model, inputs)  # first, as shared state would spoil every other check
    for whole in inputs:
        _exact_offsets(model, whole)
        _any_chunking(model, whole)
        _final(model, whole)
        _bounded_delay(model, whole)
    _interrupted(model, inputs[0])
    _same(1, "tag_many differs", chain(*model.tag_many(inputs)), chain(*map(model.tag, inputs)))
    for kind, chunks in _endless_inputs(model.medium, inputs[0]).items():
        _flat_memory(model, kind, chunks)
    if not any(len(model.tag(whole)) for whole in inputs):
        warnings.warn("No sample gave a label, so little was checked; pass some.", stacklevel=2)


def _any_chunking(model: Model, whole: Any) -> None:
    expected, small = model.tag(whole), _SMALL[model.medium]
    for seed, most in enumerate([small, 5 * small, 60 * small, len(whole)]):
        stream = model.stream()
        parts = [_feed(stream, chunk) for chunk in _cut(whole, most, seed)]
        found = chain(*parts, stream.close())
        _same(1, f"chunks of up to {most} change the labels", found, expected)


def _final(model: Model, whole: Any) -> None:
    stream, found = model.stream(), []
    for chunk in _cut(whole, len(whole) // 20):
        settled = stream.settled
        labels = list(stream.feed(chunk))
        found += labels
        _expect(2, stream.settled >= settled, "`settled` went back")
        for label in chain(labels, stream.pending()):
            _expect(2, label.start >= settled, f"{label} starts before `settled`, {settled}")
    pending, last = stream.pending(), stream.close()
    _same(2, "pending() changes the stream", [*found, *last], model.tag(whole))
    if not any(part.guesses for part in model.pipeline):
        _same(2, "pending() is not what closing gives", pending, last)

    for end in range(0, len(whole), len(whole) // 7 + 1):
        _exact_offsets(model.using(max_lag=end % 3), whole[:end])  # closing always succeeds
    stream, taps = _tapped(model)
    labels = [*stream.feed(whole), *stream.close()]
    _same(1, "its stages give other labels when each runs alone", model.tag(whole), labels)
    if not any(tap.forced for tap in taps) and not any(label.forced for label in labels):
        patient = model.tag(whole, max_lag=max(1000, model.options.max_lag))
        places = ([(one.start, one.end, one.tag) for one in each] for each in (labels, patient))
        _same(2, "waiting longer changes a label that was not forced", *places)


def _interrupted(model: Model, whole: Any) -> None:
    chunks, expected = list(_cut(whole, len(whole) // 4)), model.tag(whole)
    for stage in range(len(model.pipeline)):
        (stream, taps), found = _tapped(model), list[Label]()
        try:
            for index, chunk in enumerate(chunks):
                taps[stage].interrupted = index == len(chunks) // 2
                try:
                    found += stream.feed(chunk)
                except KeyboardInterrupt:
                    if taps[stage].interrupted or index != len(chunks) // 2:
                        raise  # the user's own
                    found += stream.feed(chunk)
            found += stream.close()
        except TagstreamError:
            _same(9, "labels before Ctrl-C are wrong", found, expected[: len(found)])
        else:
            _same(9, "after Ctrl-C it neither goes on correctly nor refuses to", found, expected)


def _bounded_delay(model: Model, whole: Any) -> None:
    if isinstance(model, Chain):  # each model's delay counts in its own steps
        _bounded_delay(model.first, whole)
        _bounded_delay(model.second, " ".join(label.text for label in model.first.tag(whole)))
        return
    # One step more, as a span is known to have ended only by the step after it.
    limit = model.look_ahead + model.options.max_lag + 1
    stream, (tokenizer, *_) = _tapped(model)
    for chunk in [*_cut(whole, _SMALL[model.medium]), None]:
        seen = len(tokenizer.starts)
        for label in stream.close() if chunk is None else stream.feed(chunk):
            waited = seen - bisect_left(tokenizer.starts, label.end - 1e-6)
            _expect(3, waited <= limit, f"{label} waited over {waited} steps; {limit} are allowed")


def _flat_memory(model: Model, kind: str, chunks: Iterator[Any]) -> None:
    stream, sizes, was_tracing = model.stream(), [], tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        for length in (1, 1, 2):
            left = length * _PLENTY[model.medium]
            while left > 0:
                stream.feed(chunk := next(chunks))
                left -= len(chunk)
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        if not was_tracing:
            tracemalloc.stop()
    stream.close()
    # A bounded buffer may grow once; a leak grows each time.
    _expect(4, min(np.diff(sizes)) < _NOISE, f"on {kind}, the bytes in use rose: {sizes}")


def _exact_offsets(model: Model, whole: Any) -> None:
    length, before = float(len(whole)), 0
    if model.medium == "audio":
        length = length / getattr(model.options, "rate", RATE) + 0.1  # the last frame is padded
    for label in model.tag(whole):
        _expect(5, before <= label.start <= label.end <= length, f"{label} is out of place")
        _expect(2, 0 <= label.confidence <= 1, f"{label} has a confidence outside 0 to 1")
        if model.medium == "text":
            there = whole[label.start : label.end]
            _expect(5, label.text == there, f"{label} points at {there!r}")
        before = label.start


def _independent(model: Model, inputs: list[Any]) -> None:
    cuts = [list(_cut(whole, len(whole) // 10)) for whole in inputs]

    def alone(chunks: list[Any]) -> list[Label]:
        stream = model.stream()
        return [*chain(*map(stream.feed, chunks)), *stream.close()]

    expected = list(chain(*map(alone, cuts)))
    streams = [model.stream() for _ in cuts]
    found: list[list[Label]] = [[] for _ in cuts]
    for turn in zip_longest(*cuts):
        for stream, chunk, labels in zip(streams, turn, found, strict=True):
            labels.extend(() if chunk is None else stream.feed(chunk))
    ended = chain(*(labels + s.close() for labels, s in zip(found, streams, strict=True)))
    _same(6, "streams fed in turns affect each other", ended, expected)
    with ThreadPoolExecutor(4) as pool:
        _same(6, "threads affect each other", chain(*pool.map(alone, cuts * 3)), expected * 3)


class _Tap(State):
    """Passes a stage's output on, noting where steps start and whether a run was forced.

    If `interrupted` is set, Ctrl-C comes just before the stage's next turn.
    """

    def __init__(self, state: State, is_filter: bool) -> None:
        self.state, self.is_filter = state, is_filter
        self.forced = self.interrupted = False
        self.starts: list[float] = []

    def push(self, block: Any, steps: Any) -> Any:
        if self.is_filter:
            self.state.settled = self.settled
        if self.interrupted:
            self.interrupted = False
            raise KeyboardInterrupt
        given = self.state.push(block, steps)
        self.settled = self.state.settled
        if hasattr(given, "spans"):
            self.starts += given.spans[:, 0].tolist()
        elif isinstance(given, np.ndarray) and "forced" in (given.dtype.names or ()):
            self.forced |= bool(given["forced"].any())
        return given


def _tapped(model: Model) -> tuple[Stream, list[_Tap]]:
    parts, filters = model.pipeline, count_filters(model.pipeline)
    taps = [
        _Tap(part.start(model.options), i >= len(parts) - filters) for i, part in enumerate(parts)
    ]
    return Stream(Stages(taps, filters), model.medium == "text"), taps


def _usual_samples(medium: str) -> list[Any]:
    chance = np.random.default_rng(0)
    if medium == "numbers":
        return [100 * np.exp(np.cumsum(chance.normal(0, 0.01, 300))), np.full(60, 20.0)]
    if medium == "audio":
        time = np.arange(RATE) / RATE
        buzz = 0.3 * np.sin(900 * time * (1 + time)) ** 5 * (time % 0.5 < 0.3)
        return [buzz.astype(np.float32), chance.normal(0, 0.01, RATE // 2).astype(np.float32)]
    return _TEXTS


def _endless_inputs(medium: str, sample: Any) -> dict[str, Iterator[Any]]:
    size, words = _PLENTY[medium] // 60, (f"w{number} " for number in count())
    copies = size // len(sample) + 1
    if medium != "text":
        return {
            "the first sample repeated": repeat(np.concatenate([sample] * copies)),
            "an input that never changes": repeat(sample[:1].repeat(size, axis=0)),
        }
    return {
        "the first sample repeated": repeat(sample * copies),
        "new words on one line": ("".join(islice(words, size // 6)) for _ in count()),
        "one endless word": repeat("a" * size),
        "endless white space": repeat(" " * size),
    }


def _cut(whole: Any, most: int, seed: int = 0) -> Iterator[Any]:
    """Chunks of random lengths, 0 among them."""
    chance, at = random.Random(seed), 0
    while at < len(whole):
        size = chance.randint(0, max(most, 1))
        yield whole[at : at + size]
        at += size


def _feed(stream: Stream, chunk: Any) -> Iterable[Label]:
    if not isinstance(chunk, np.ndarray):
        return stream.feed(chunk)
    labels = stream.feed(buffer := chunk.copy())
    buffer[:] = 1  # callers reuse their buffers
    return labels


def _same(promise: int, fault: str, found: Iterable[Any], expected: Iterable[Any]) -> None:
    for one, other in zip_longest(found, expected):
        if one != other:
            _expect(promise, False, f"{fault}: got {one}, expected {other}")


_PROMISES = {
    1: "chunking never matters",
    2: "final is final",
    3: "delay is bounded",
    4: "memory is flat",
    5: "offsets are exact",
    6: "streams are independent",
    9: "an error leaves no wrong stream",
}


def _expect(promise: int, kept: Any, fault: str) -> None:
    if not kept:
        raise BrokenPromise(f"Promise {promise} ({_PROMISES[promise]}): {fault}.")
