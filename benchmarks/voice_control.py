"""Grammars, near misses, wake words and guessed pronunciations, on the test splits.

    python -m benchmarks.voice_control [DATA] [--only PART ...] [--every N]

All of it takes a few minutes; the part `speed` takes a few seconds.
"""

import argparse
import itertools
import resource
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tagstream
from benchmarks import voices
from benchmarks.harness import table
from benchmarks.voices import RATE, clips_of
from recipes.cmudict import is_held_out, read_entries
from tagstream_plugins.tasks.speech.evaluation import Clip, live_delays, read_clips
from tagstream_plugins.tasks.speech.guessing import shipped_guesser
from tagstream_plugins.tasks.speech.shipped import COMMANDS
from tagstream_plugins.tasks.speech.spoken import DIGITS

Rows = Iterator[tuple[str, str]]
WAKE_WORDS = ("alexa", "computer", "smart mirror")
TALK = {None: "quiet", 20: "talk 20 dB quieter", 10: "talk 10 dB quieter"}
OTHER_SPEECH = ("librispeech", "commonvoice", "commands", "coffee", "an4", "speechocean762")


def using(**options: Any) -> tagstream.Model:
    return tagstream.load("en-commands").using(**options)


def share(flags: Iterable[Any]) -> str:
    flags = list(map(bool, flags))
    return f"{np.mean(flags):.1%} ({sum(flags)}/{len(flags)})"


def minutes(clips: list[Clip]) -> float:
    return sum(len(clip.samples) / clip.rate for clip in clips) / 60


def texts(model: tagstream.Model, samples: np.ndarray, tag: str | None = None) -> list[str]:
    return [label.text for label in model.tag(samples) if tag in (None, label.tag)]


def speed(speech: Path, every: int) -> Rows:
    """First, so that the memory is the grammar's."""
    grammar, clips = (
        voices.household(),
        list(itertools.islice(read_clips(speech / "librispeech/test.tsv.gz"), 12)),
    )
    using().tag(np.zeros(RATE))
    started = time.process_time()
    model = using(grammar=grammar)
    model.tag(np.zeros(RATE))
    loading = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    yield (
        "Home Assistant's sentences, 200 names: loading; the whole process",
        f"{loading:.1f} s; {peak:.0f} MB",
    )
    hearers = {
        "that grammar": model.tag,
        "a wake word": using(wake="alexa").tag,
        "openWakeWord": _peer(),
    }
    for name, hear in hearers.items():
        hear(clips[0].samples)
        started = time.process_time()
        for clip in clips:
            hear(clip.samples)
        yield (
            f"Times real time on other speech: {name}",
            f"{60 * minutes(clips) / (time.process_time() - started):.0f}",
        )


def orders(speech: Path, every: int) -> Rows:
    model = using(grammar=speech / "coffee/grammar.yaml")
    for noise in (None, 12, 6):
        heard = [
            ([label.extra["slots"] for label in model.tag(samples)], slots)
            for slots, samples in voices.orders(speech, "test", noise)[::every]
        ]
        right, wrong = (a == [b] for a, b in heard), sum(a not in ([], [b]) for a, b in heard)
        yield (
            f"Orders with every slot right, {f'kitchen at {noise} dB' if noise else 'clean'}",
            f"{share(right)}; {wrong} with a wrong slot",
        )


def unsaid(speech: Path, every: int) -> Rows:
    clips = [c for name in OTHER_SPEECH[:2] for c in clips_of(speech / name / "test.tsv.gz")][
        ::every
    ]
    for name, grammar in (
        ("coffee", speech / "coffee/grammar.yaml"),
        ("Home Assistant's", voices.household()),
    ):
        model = using(grammar=grammar)
        found = [text for clip in clips for text in texts(model, clip.samples)]
        yield (
            f"Commands from {minutes(clips):.0f} minutes of other speech, {name} grammar",
            f"{len(found)} {found or ''}",
        )


def near(speech: Path, every: int) -> Rows:
    listed = voices.listed_commands("test")
    model = using(phrases=listed)
    heard = [(said, texts(model, samples)) for said, samples in voices.near_misses("test")]
    yield (
        "Commands one word away accepted",
        share(found for said, found in heard if said not in listed),
    )
    yield "Listed commands lost", share(found != [said] for said, found in heard if said in listed)


def wake(speech: Path, every: int) -> Rows:
    model = using(wake=WAKE_WORDS)
    for talk, behind in TALK.items():
        clips = voices.wake_words(speech, "test", talk)[::every]
        missed = (word not in texts(model, samples, "wake") for word, samples in clips)
        yield f"Wake words missed, {behind}", share(missed)


def alexa(speech: Path, every: int) -> Rows:
    model, peer = using(wake="alexa"), _peer()
    for talk, behind in TALK.items():
        said = voices.wake_words(speech, "test", talk)
        clips = [samples for word, samples in said if word == "alexa"][::every]
        ours = share(not texts(model, samples, "wake") for samples in clips)
        theirs = share(not peer(samples) for samples in clips)
        yield f'"Alexa" missed, {behind}: ours; openWakeWord', f"{ours}; {theirs}"


def false_wakes(speech: Path, every: int) -> Rows:
    model, found, length = using(wake=WAKE_WORDS), [], 0.0
    for index in (speech / name / "test.tsv.gz" for name in OTHER_SPEECH):
        clips = list(read_clips(index))[::every]
        found += [word for clip in clips for word in texts(model, clip.samples, "wake")]
        length += minutes(clips)
    yield f"False wakes in {length:.0f} minutes of other speech", f"{len(found)} {found or ''}"


def single(speech: Path, every: int) -> Rows:
    clips, digits = clips_of(speech / "commands/test.tsv.gz")[::every], tagstream.load("en-digits")
    both = DIGITS + COMMANDS
    for name, model, words in (
        ("digits", digits, DIGITS),
        ("digits and commands", using(phrases=both), both),
    ):
        yield (
            f"Speech Commands wrong or lost, {name}",
            share(texts(model, c.samples) != [c.text] for c in clips if c.text in words),
        )
    others = [c for c in read_clips(speech / "dspspeech/test.tsv.gz") if c.text.isascii()][::every]
    yield (
        "DSPSpeech's English words taken for digits",
        share(texts(digits, c.samples) for c in others),
    )
    coffee = (
        using(grammar=speech / "coffee/grammar.yaml"),
        clips_of(speech / "coffee/test.tsv.gz")[:8],
    )
    for name, (model, said) in {
        "one-word commands": (using(), [c for c in clips if c.text in COMMANDS][::4]),
        "coffee orders": coffee,
    }.items():
        delays = [delay for clip in said for delay in live_delays(model, clip)]
        yield f"Median delay from the last word's end, {name}", f"{np.median(delays):.2f} s"


def guesses(speech: Path, every: int) -> Rows:
    ways: dict[str, list[str]] = {}
    for word, way in read_entries(speech / "text/cmudict.dict.gz"):
        if is_held_out(word):
            ways.setdefault(word, []).append(" ".join(way))
    guess = shipped_guesser().guess
    yield (
        "Held-out CMUdict words guessed exactly",
        share(guess(word)[0] in own for word, own in list(ways.items())[::every]),
    )


def _peer() -> Any:
    """Whether openWakeWord hears "alexa" at its usual threshold. It needs silence around."""
    from pyopen_wakeword import Model, OpenWakeWord, OpenWakeWordFeatures

    features, alexa = OpenWakeWordFeatures.from_builtin(), OpenWakeWord.from_builtin(Model.ALEXA)

    def wakes(samples: np.ndarray) -> bool:
        features.reset()
        alexa.reset()
        pcm = (np.pad(samples, RATE // 2).clip(-1, 1) * 32767).astype("<i2").tobytes()
        blocks = (pcm[at : at + 2560] for at in range(0, len(pcm), 2560))
        frames = (frame for block in blocks for frame in features.process_streaming(block))
        return max((p for frame in frames for p in alexa.process_streaming(frame)), default=0) > 0.5

    return wakes


def main() -> None:
    parts = {
        part.__name__: part
        for part in (speed, orders, unsaid, near, wake, alexa, false_wakes, single, guesses)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth clip")
    arguments = parser.parse_args()
    for name in arguments.only:
        table(
            f"Voice control: {name}",
            ["", "Result"],
            list(parts[name](arguments.data / "speech", arguments.every)),
        )


if __name__ == "__main__":
    main()
