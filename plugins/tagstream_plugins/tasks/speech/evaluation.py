"""Word error rate, delay and calibration, on recordings with transcripts."""

import csv
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.files import check_readable, files_in, read_lines, read_text
from tagstream.ngram import MARKERS, UNKNOWN
from tagstream.pipeline.model import Model
from tagstream.pipeline.task import Report
from tagstream.reports.calibration import calibration_error
from tagstream_plugins.sources.audio import SUFFIXES, read_audio
from tagstream_plugins.tasks.speech.lexicon import Lexicon
from tagstream_plugins.tasks.speech.spoken import spoken_words
from tagstream_plugins.tasks.speech.transcripts import is_dictation
from tagstream_plugins.tokenizers.samples import to_mono

LIVE_SECONDS, LIVE_BLOCK = 120, 0.01  # how much is heard again for the delay, and in what blocks
MAX_WORDS = 30_000
_COUNT = re.compile(r"(\d{1,18})(\.0)?")


class Clip(NamedTuple):
    samples: np.ndarray
    rate: int
    text: str


def evaluate(model: Model, data: Iterable[Any]) -> Report:
    """`data` holds indexes, recordings, folders of them, or (samples, rate, text)."""
    split, known = _vocabulary(model)
    counts: Counter[str] = Counter()
    stated, right, delays, live, other_seconds = [], [], [], 0.0, 0.0
    for clip in chain.from_iterable(map(read_clips, data)):
        labels, seconds = model.tag(clip.samples, rate=clip.rate), len(clip.samples) / clip.rate
        said, parts = split(clip.text), [split(label.text) for label in labels]
        heard = list(chain.from_iterable(parts))
        edits, matched = align(said, heard)
        flags = iter(matched)
        right += [all([next(flags) for _ in words]) for words in parts]  # noqa: C419
        stated += [label.confidence for label in labels]
        counts.update(clips=1, forced=sum(label.forced for label in labels))
        if not said or (known and not known.issuperset(said)):
            counts["unsaid"] += (Counter(heard) - Counter(said)).total()
            other_seconds += seconds
            continue
        counts.update(edits, words=len(said))
        if live < LIVE_SECONDS:
            delays += live_delays(model, clip._replace(samples=clip[0][: LIVE_SECONDS * clip.rate]))
            live += seconds
    if not counts["clips"]:
        raise TagstreamError("There are no recordings with transcripts to evaluate.")

    report = Report(clips=counts["clips"], words=counts["words"])
    if counts["words"]:
        kinds = {kind: counts[kind] for kind in ("substitutions", "deletions", "insertions")}
        errors = sum(kinds.values())
        report |= {"word_error_rate": errors / counts["words"], "errors": errors, **kinds}
    if other_seconds:
        report |= {"other_minutes": other_seconds / 60, "unsaid_words": counts["unsaid"]}
    if delays:
        report |= {"delay": float(np.median(delays)), "delay_95": float(np.quantile(delays, 0.95))}
    report["forced"] = counts["forced"] / max(len(stated), 1)
    report["calibration_error"] = calibration_error(stated, right)
    return report


def _vocabulary(model: Model) -> tuple[Callable[[str], list[str]], set[str]]:
    """How it cuts text into words, and all that it listens for; nothing, if that is any word."""
    if is_dictation(model.pipeline):
        return spoken_words, set()
    lexicon = Lexicon(model.parts[-2], model.parts[-1])
    graph: Any = next((part for part in model.pipeline if part.stage == "decoder"), lexicon.graph)
    rejects = graph.config.unknown is not None or UNKNOWN in graph.arrays["spelt"]
    entries = getattr(model.pipeline[-1], "listed", graph.words[len(MARKERS) :])
    known = {word for entry in entries if rejects for word in lexicon.split(entry)}
    return lexicon.split, known


def live_delays(model: Model, clip: Clip) -> list[float]:
    """Seconds of audio from each label's end to its release, as if nobody ended the stream."""
    stream, block = model.stream(rate=clip.rate), max(round(LIVE_BLOCK * clip.rate), 1)
    samples = np.concatenate(
        [clip.samples, np.zeros_like(clip.samples[:1]).repeat(5 * clip.rate, 0)]
    )
    delays = []
    for at in range(0, len(samples), block):
        now = (at + block) / clip.rate
        delays += [now - label.end for label in stream.feed(samples[at : at + block])]
        if stream.settled >= len(clip.samples) / clip.rate:
            break
    return delays + [now - label.end for label in stream.close()]


def align(said: Sequence[str], heard: Sequence[str]) -> tuple[Counter[str], list[bool]]:
    """The fewest edits from one to the other, by kind, and whether each heard word is right."""
    if max(len(said), len(heard)) > MAX_WORDS:
        raise TagstreamError(f"Cut recordings of more than {MAX_WORDS:,} words into shorter ones.")
    ids = {word: index for index, word in enumerate(heard)}
    found, ramp = np.array([ids[word] for word in heard]), np.arange(len(heard) + 1)
    costs = [ramp.astype(np.uint16)]
    for word in said:
        row = costs[-1] + 1
        row[1:] = np.minimum(row[1:], costs[-1][:-1] + (found != ids.get(word, -1)))
        costs.append((np.minimum.accumulate(row - ramp) + ramp).astype(np.uint16))
    edits: Counter[str] = Counter()
    matched, i, j = [False] * len(heard), len(said), len(heard)
    while i or j:
        same = bool(i and j) and said[i - 1] == heard[j - 1]
        if i and j and costs[i][j] == costs[i - 1][j - 1] + (not same):
            matched[j - 1], i, j = same, i - 1, j - 1
            edits["substitutions"] += not same
        elif i and costs[i][j] == costs[i - 1][j] + 1:
            i, edits["deletions"] = i - 1, edits["deletions"] + 1
        else:
            j, edits["insertions"] = j - 1, edits["insertions"] + 1
    return edits, matched


def with_noise(clips: Iterable[Clip], noises: Sequence[Clip], decibels: float) -> Iterator[Clip]:
    """Each clip with a stretch of noise, that much quieter over the whole clip, mixed in."""
    random = np.random.default_rng(0)
    for clip, noise in zip(clips, cycle(noises)):
        at = random.integers(len(noise.samples)) + np.arange(len(clip.samples))
        stretch = noise.samples.take(at, mode="wrap")
        gain = clip.samples.std() / (stretch.std() + 1e-9) / 10 ** (decibels / 20)
        yield clip._replace(samples=(clip.samples + gain * stretch).clip(-1, 1))


def read_clips(item: Any) -> Iterator[Clip]:
    if not isinstance(item, str | os.PathLike):
        match item:
            case [samples, int() | float() | np.integer() as rate, str(text)] if rate % 1 == 0:
                yield Clip(to_mono(samples), int(rate), text)
            case _:
                raise TagstreamError("An example of speech is a path, or (samples, rate, text).")
    elif (path := Path(item)).is_dir():
        for file in files_in(path):
            if file.suffix.lower() in SUFFIXES:
                yield _recording(file, None if file.parent == path else file.parent.name)
    elif path.suffix.lower() in SUFFIXES:
        yield _recording(path, None)
    else:
        yield from _read_index(path)


def _recording(path: Path, folder: str | None) -> Clip:
    check_readable(path)
    transcript = path.with_suffix(".txt")
    text = read_text(transcript) if transcript.exists() else folder
    if text is None:
        raise TagstreamError(f"{path} has no transcript: write what it says in {transcript}.")
    return Clip(*read_audio(path), text)


def _read_index(path: Path) -> Iterator[Clip]:
    """A table with the columns audio and text, and perhaps start and end, in samples."""
    lines = read_lines(path)
    headers = (
        (at, delimiter, names)
        for at, line in enumerate(lines[:20])
        for delimiter in "\t,;"
        if {"audio", "text"} <= set(names := [n.strip(' "').lower() for n in line.split(delimiter)])
    )
    if (header := next(headers, None)) is None:
        raise TagstreamError(f"{path} must be a recording, or a table with columns audio and text.")
    at, delimiter, names = header
    name = None
    for number, line in enumerate(lines[at + 1 :], at + 2):
        try:  # a line at a time, so that a stray quote cannot swallow the rows after it
            cells = next(csv.reader([line], delimiter=delimiter), [])
        except csv.Error as error:
            raise TagstreamError(f"{path}:{number}: {error}.") from error
        row = dict(zip(names, map(str.strip, cells), strict=False))
        if not any(row.values()):
            continue
        if not row.get("audio") or "text" not in row or "".join(cells[len(names) :]).strip():
            raise TagstreamError(f"{path}:{number}: the row does not match the header's columns.")
        if "\0" in row["audio"]:
            raise TagstreamError(f"{path}:{number}: {row['audio']!r} cannot be a file's name.")
        if row["audio"] != name:
            name, (samples, rate) = row["audio"], read_audio(path.parent / row["audio"])
        given = row.get("start") or "0", row.get("end") or str(len(samples))
        start, end = (int(found[1]) if (found := _COUNT.fullmatch(n)) else -1 for n in given)
        if not 0 <= start <= end <= len(samples):
            raise TagstreamError(
                f"{path}:{number}: start and end must be whole samples, from 0 to {len(samples)}."
            )
        yield Clip(samples[start:end], rate, row["text"])
