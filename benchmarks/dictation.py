"""en-speech-large on clips joined into one live stream, beside Whisper tiny on each clip whole.

By default it takes the first ten clips of each. `--full` takes them all, in about five minutes.
Set OMP_NUM_THREADS=1 for one core.
"""

import argparse
import io
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile
import soxr

import tagstream
from benchmarks.harness import table
from tagstream.reports.calibration import calibration_error
from tagstream_plugins.tasks.speech.evaluation import Clip, align, read_clips
from tagstream_plugins.tasks.speech.spoken import spoken_words

STREAMS = ("commonvoice", "librispeech", "telephone")
BLOCK = 0.1  # seconds
QUICK_CLIPS = 10


def by_telephone(clip: Clip) -> Clip:
    """At 8 kHz, through mu-law and back."""
    file, narrow = io.BytesIO(), soxr.resample(clip.samples, clip.rate, 8000).clip(-1, 1)
    soundfile.write(file, narrow, 8000, "ULAW", format="WAV")
    return Clip(*soundfile.read(io.BytesIO(file.getvalue())), clip.text)


def error_rate(clips: Sequence[Clip], heard: str) -> str:
    said = spoken_words(" ".join(clip.text for clip in clips))
    errors = align(said, spoken_words(heard))[0].total()
    return f"{errors / len(said):.1%} ({errors}/{len(said):,})"


def live(model: tagstream.Model, clips: Sequence[Clip]) -> list[str]:
    samples, rate = np.concatenate([clip.samples for clip in clips]), clips[0].rate
    stream, block = model.stream(rate=rate), round(BLOCK * rate)
    labels, delays, started = [], [], time.process_time()
    for end in range(block, len(samples) + block, block):
        final = stream.feed(samples[end - block : end])
        labels += final
        delays += [end / rate - label.end for label in final]
    labels += stream.close()
    speed = len(samples) / rate / (time.process_time() - started)
    heard = [" ".join(spoken_words(label.text)) for label in labels]
    right = align(list(chain(*(spoken_words(clip.text) for clip in clips))), heard)[1]
    return [
        error_rate(clips, " ".join(heard)),
        f"{speed:.1f}×",
        "{:.2f} s; {:.2f} s".format(*np.quantile(delays, [0.5, 0.95])),
        f"{calibration_error([label.confidence for label in labels], right):.3f}",
    ]


def whisper(clips: Sequence[Clip]) -> str:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained("openai/whisper-tiny")
    network, heard = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny"), []
    for at in range(0, len(clips), 10):
        batch = [soxr.resample(clip.samples, clip.rate, 16_000) for clip in clips[at : at + 10]]
        inputs = processor(batch, sampling_rate=16_000, return_tensors="pt")
        # The limit keeps a clip on which it repeats itself from counting for hundreds of errors.
        most = 8 + round(5 * max(map(len, batch)) / 16_000)
        pieces = network.generate(**inputs, language="en", max_new_tokens=most)
        heard += processor.batch_decode(pieces, skip_special_tokens=True)
    return error_rate(clips, " ".join(heard))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--peer", action="store_true", help="measure Whisper tiny instead")
    parser.add_argument("--only", nargs="+", choices=STREAMS, default=STREAMS)
    arguments = parser.parse_args()
    model = tagstream.load("en-speech-large")

    def row(name: str) -> list[str]:
        corpus = name.replace("telephone", "commonvoice")
        clips = list(read_clips(arguments.data / f"speech/{corpus}/test.tsv.gz"))
        clips = clips if arguments.full else clips[:QUICK_CLIPS]
        clips = list(map(by_telephone, clips)) if name == "telephone" else clips
        return [name, whisper(clips)] if arguments.peer else [name, *live(model, clips)]

    header = ["Stream", "Word error", "Speed", "Delay: median; 95%", "Calibration error"]
    if arguments.peer:
        table("Whisper tiny", header[:2], [row(name) for name in arguments.only])
    else:
        model.tag(np.zeros(16_000))
        table("en-speech-large", header, [row(name) for name in arguments.only])


if __name__ == "__main__":
    main()
