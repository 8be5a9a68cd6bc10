"""Word errors, unsaid words, speed and delay, beside PocketSphinx and Whisper's smallest model.

Dictation is measured on every fourth clip. `--full` takes them all, for which the peers need about
ten minutes. `--systems tagstream` leaves them out.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pocketsphinx
import soxr

import tagstream
from benchmarks.harness import table
from benchmarks.own_words import LEARNT_FROM, learn, speakers
from tagstream_plugins.tasks.speech.evaluation import Clip, align, read_clips, with_noise
from tagstream_plugins.tasks.speech.shipped import COMMANDS
from tagstream_plugins.tasks.speech.spoken import DIGITS, spoken_words

Hearer = Callable[[Clip], list[str]]
RATE = 16_000
SYSTEMS = ("tagstream", "pocketsphinx", "whisper")
WHISPER = "openai/whisper-tiny"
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


def whisper() -> Hearer:
    """It is not live: it hears each clip whole. Greedy search, told that the speech is English."""
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    torch.set_num_threads(1)
    processor: Any = WhisperProcessor.from_pretrained(WHISPER)
    model: Any = WhisperForConditionalGeneration.from_pretrained(WHISPER, dtype=torch.bfloat16)

    def hear(clip: Clip) -> list[str]:
        inputs = processor(clip.samples, sampling_rate=clip.rate, return_tensors="pt")
        most = 10 + round(8 * len(clip.samples) / clip.rate)  # or it may repeat itself at length
        tokens = model.generate(**inputs.to(model.dtype), language="en", max_new_tokens=most)
        return processor.batch_decode(tokens, skip_special_tokens=True)[0].split()

    return hear


def measure(clips: Sequence[Clip], hear: Hearer) -> tuple[str, float]:
    """The word error rate with its counts, and how many times faster than real time it ran.

    Both sides are put as they are said: lower case, no punctuation, numbers in words.
    """
    started = time.process_time()
    texts = [" ".join(hear(clip)) for clip in clips]
    speed = 60 * minutes(clips) / (time.process_time() - started)
    said, heard = [spoken_words(clip.text) for clip in clips], map(spoken_words, texts)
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


def hearers(system: str) -> dict[str, Hearer]:
    """What the system offers for each job."""
    if system == "whisper":
        return {"dictation": whisper()}
    if system == "pocketsphinx":
        return {
            "digits": one_word(DIGITS),
            "noisy digits": one_word(DIGITS, PADDING),
            "both": one_word(DIGITS + COMMANDS),
            "commands": spotter(COMMANDS),
            "dictation": peer(pocketsphinx.Decoder(loglevel="FATAL")),
        }
    digits = tagstream.load("en-digits")
    return {
        "digits": ours(digits),
        "noisy digits": ours(digits),
        "both": ours(digits.using(phrases=DIGITS + COMMANDS)),
        "commands": ours(tagstream.load("en-commands")),
        "dictation": ours(tagstream.load("en-speech")),
    }


def figures(system: str, folder: Path, every: int) -> dict[str, str]:
    single, fsdd, noise, books, voices, accented = (
        list(read_clips(folder / name / "test.tsv.gz"))
        for name in ("commands", "fsdd", "noise", "librispeech", "commonvoice", "speechocean762")
    )
    books, voices = books[::every], voices[::every]
    digits, commands = ([c for c in single if c.text in words] for words in (DIGITS, COMMANDS))
    trials = {
        "Speech Commands, ten digits": ("digits", digits),
        "Speech Commands, digits and commands": ("both", digits + commands),
        "Speech Commands, ten commands (peer: keyword spotting)": ("commands", commands),
        "FSDD, 8 kHz": ("digits", fsdd),
        "Digits in noise at 10 dB": ("noisy digits", list(with_noise(digits, noise, 10))),
        "speechocean762": ("dictation", accented),
        "Common Voice": ("dictation", voices),
        "LibriSpeech": ("dictation", books),
    }
    offered, found = hearers(system), {}
    for name, (job, clips) in trials.items():
        if job in offered:
            found[name], speed = measure(clips, offered[job])
    found["LibriSpeech, times real time"] = f"{speed:.0f}"
    if "commands" in offered:
        for name, clips in (("noise", noise), ("LibriSpeech", books)):
            found[f"Unsaid commands in {name}"] = unsaid(offered["commands"], clips)
    if system == "tagstream":
        found["DSPSpeech-20, own words"] = own_words(folder / "dspspeech/test.tsv.gz")
        for name, model, clips in (
            ("commands", "en-commands", commands),
            ("Common Voice", "en-speech", voices),
            ("LibriSpeech", "en-speech", books),
        ):
            report = tagstream.evaluate(model, clips)
            found[f"Median delay, {name}"] = f"{report['delay']:.2f} s"
            found[f"Calibration error, {name}"] = f"{report['calibration_error']:.3f}"
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    given = parser.parse_args()
    columns = [figures(s, given.data / "speech", 1 if given.full else 4) for s in given.systems]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(column.get(name, "") for column in columns)] for name in names]
    table("Speech: test splits, one core", ["Word error rate", *given.systems], rows)


if __name__ == "__main__":
    main()
