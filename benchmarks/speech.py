"""Word errors, unsaid words, speed and delay, beside PocketSphinx.

Dictation is measured on every fourth LibriSpeech clip. `--full` takes them all.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pocketsphinx
import soxr

import tagstream
from benchmarks.harness import table
from benchmarks.own_words import LEARNT_FROM, learn, speakers
from tagstream_plugins.tasks.speech.evaluation import Clip, align, read_clips, with_noise
from tagstream_plugins.tasks.speech.shipped import COMMANDS
from tagstream_plugins.tasks.speech.spoken import DIGITS

Hearer = Callable[[Clip], list[str]]
RATE = 16_000
# The peer's best on the dev splits.
KEYWORD_THRESHOLD = 1e5
PADDING = 0.2  # seconds of silence around a clip, which help it in noise and to spot keywords


def ours(model: tagstream.Model) -> Hearer:
    model.tag(np.zeros(RATE))
    return lambda clip: [label.text for label in model.tag(clip.samples, rate=clip.rate)]


def peer(decoder: pocketsphinx.Decoder, padding: float = 0.0) -> Hearer:
    """It hears each clip whole, which lets it normalise over all of it."""

    def hear(clip: Clip) -> list[str]:
        samples = np.pad(soxr.resample(clip.samples, clip.rate, RATE), round(padding * RATE))
        decoder.start_utt()
        decoder.process_raw((samples.clip(-1, 1) * 32767).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr.split() if decoder.hyp() else []

    return hear


def one_word(words: Sequence[str], padding: float = 0.0) -> Hearer:
    """Unlike tagstream, the peer is told that each clip holds exactly one of the words."""
    decoder = pocketsphinx.Decoder(lm=None, loglevel="FATAL", bestpath=False)
    decoder.add_jsgf_string("one", f"#JSGF V1.0; grammar g; public <w> = {' | '.join(words)};")
    decoder.activate_search("one")
    return peer(decoder, padding)


def spotter(words: Sequence[str]) -> Hearer:
    """Keyword spotting, the peer's way to ignore other speech."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "keywords")
        path.write_text("".join(f"{word} /{KEYWORD_THRESHOLD}/\n" for word in words))
        return peer(pocketsphinx.Decoder(kws=str(path), loglevel="FATAL"), PADDING)


def measure(hear: Hearer, clips: Sequence[Clip]) -> tuple[str, float]:
    """The word error rate with its counts, and how many times faster than real time it ran."""
    started = time.process_time()
    heard = [hear(clip) for clip in clips]
    speed = 60 * minutes(clips) / (time.process_time() - started)
    said = [clip.text.split() for clip in clips]
    errors = sum(align(*pair)[0].total() for pair in zip(said, heard, strict=True))
    return rate(errors, sum(map(len, said))), speed


def rate(errors: int, words: int) -> str:
    return f"{errors / words:.1%} ({errors}/{words})"


def minutes(clips: Iterable[Clip]) -> float:
    return sum(len(clip.samples) / clip.rate for clip in clips) / 60


def unsaid(hear: Hearer, clips: Sequence[Clip]) -> str:
    count = sum((Counter(hear(clip)) - Counter(clip.text.split())).total() for clip in clips)
    return f"{count} ({count / minutes(clips):.2f} a minute)"


def own_words(index: Path) -> str:
    """Each speaker's words, learnt from the first three takes and tried on the other two."""
    counts: Counter[str] = Counter()
    for takes in speakers(index):
        hear = learn(takes)
        for word, own in takes.items():
            for take in own[LEARNT_FROM:]:
                counts.update(errors=align([word], hear(take))[0].total(), words=1)
    return rate(**counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.data / "speech"
    single, fsdd, noise, books, accented = (
        list(read_clips(folder / name / "test.tsv.gz"))
        for name in ("commands", "fsdd", "noise", "librispeech", "speechocean762")
    )
    books = books if arguments.full else books[::4]
    digits, commands, dictation = map(tagstream.load, ("en-digits", "en-commands", "en-speech"))
    both = DIGITS + COMMANDS
    said_digits, said_commands = ([c for c in single if c.text in w] for w in (DIGITS, COMMANDS))
    counters = ours(digits), one_word(DIGITS)
    spotters = ours(commands), spotter(COMMANDS)
    writers = ours(dictation), peer(pocketsphinx.Decoder(loglevel="FATAL"))
    trials = {
        "Speech Commands, ten digits": (said_digits, counters),
        "Speech Commands, digits and commands": (
            said_digits + said_commands,
            (ours(digits.using(phrases=both)), one_word(both)),
        ),
        "Speech Commands, ten commands (peer: keyword spotting)": (said_commands, spotters),
        "FSDD, 8 kHz": (fsdd, counters),
        "Digits in noise at 10 dB": (
            list(with_noise(said_digits, noise, 10)),
            (ours(digits), one_word(DIGITS, PADDING)),
        ),
        "speechocean762, en-speech": (accented, writers),
        "LibriSpeech, en-speech": (books, writers),
    }
    rows: list[list[object]] = []
    for name, (clips, hearers) in trials.items():
        errors, speeds = zip(*(measure(hear, clips) for hear in hearers), strict=True)
        rows.append([name, *errors])
    rows.append(["Dictation speed, times real time", *(f"{speed:.0f}" for speed in speeds)])
    rows.append(["DSPSpeech-20, own words", own_words(folder / "dspspeech/test.tsv.gz"), ""])
    for name, clips in (("noise", noise), ("LibriSpeech", books)):
        rows.append([f"Unsaid commands in {name}", *(unsaid(hear, clips) for hear in spotters)])
    for name, model, clips in (
        ("commands", commands, said_commands),
        ("dictation", dictation, books),
    ):
        report = tagstream.evaluate(model, clips)
        rows.append([f"Median delay, {name}", f"{report['delay']:.2f} s", "the utterance's end"])
        rows.append([f"Calibration error, {name}", f"{report['calibration_error']:.3f}", ""])
    table("Speech: test splits, one core", ["Word error rate", "tagstream", "PocketSphinx"], rows)


if __name__ == "__main__":
    main()
