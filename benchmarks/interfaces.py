"""Each shipped model and main option through every way in, a 50 MB file, and the launch."""

import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import soundfile

import tagstream
from benchmarks.harness import data_folder, seconds, table
from benchmarks.text_peers import corpus
from tagstream.plugins.registry import registry
from tagstream_plugins.tasks.speech.evaluation import read_clips

TAG = [sys.executable, "-m", "tagstream", "tag"]
SENTENCE = "GTC is hosted by Jensen Huang."
SPACY = (
    # spaCy imports these if they are installed, which is slow and which it does not need here.
    "import sys; sys.modules.update(torch=None, transformers=None); "
    "import spacy; nlp = spacy.load('en_core_web_sm', exclude=['tok2vec', 'tagger', 'parser', "
    "'senter', 'attribute_ruler', 'lemmatizer']); print(nlp(input()).ents, flush=True)"
)
RATE, LARGE_FILE = 16_000, 50_000_000
OPTIONS: list[tuple[str, dict[str, Any]]] = [
    ("zh-words", {"grain": "coarse"}),
    ("zh-words", {"grain": "search"}),
    ("pii", {"kinds": "PERSON,EMAIL"}),
    ("en-speech", {"written": True}),
    ("en-speech", {"redact": True}),
    ("en-speech", {"then": "en-names"}),
    ("en-commands", {"wake": "alexa"}),
    ("en-commands", {"grammar": Path("speech/coffee/grammar.yaml")}),
]
BUDGET = 0.4  # seconds that each timed input should take; files take five times as long


@dataclass
class Workload:
    items: list[Any]  # sentences, utterances or price series
    unit: str
    per_unit: int  # characters, samples or ticks in a unit
    small_feed: int

    def joined(self, copies: int = 1) -> Any:
        items = self.items * copies
        return "\n".join(items) + "\n" if isinstance(items[0], str) else np.concatenate(items)

    def saved(self, whole: Any, stem: Path) -> Path:
        path = stem.with_suffix(".wav" if self.per_unit == RATE else ".txt")
        if isinstance(whole, str):
            path.write_text(whole, "utf-8")
        elif self.per_unit == RATE:
            soundfile.write(path, whole, RATE)
        else:
            np.savetxt(path, whole, "%.4f")
        return path


def workload(name: str, medium: str, data: Path) -> Workload:
    if medium == "audio":
        clips = islice(read_clips(data / "speech/librispeech/test.tsv.gz"), 8)
        return Workload([clip[0] for clip in clips], "seconds", RATE, RATE // 10)
    if medium == "numbers":
        moves = np.random.default_rng(0).normal(0, 0.001, (8, 1000))
        return Workload(list(100 * np.exp(moves.cumsum(axis=1))), "ticks", 1, 1)
    folder = "zh/ud-gsdsimp" if name.startswith("zh") else "en/ud-ewt"
    sentences = [example.text for example in corpus(data, folder, "test", "pos")]
    return Workload(sentences, "characters", 1, 2 if name.startswith("zh") else 5)


def read(results: Iterable[Iterable[tagstream.Label]]) -> None:
    for labels in results:
        deque(labels, 0)


def command(*arguments: object) -> tuple[float, float]:
    """The seconds that `tagstream tag` takes, launch included, and its peak memory in MB."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*TAG, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"tagstream tag failed on {arguments}")
    return time.perf_counter() - started, peak / 1e6


def first_line(arguments: Sequence[str], **env: str) -> float:
    started = time.perf_counter()
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, env=os.environ | env, **pipes) as process:
        print(SENTENCE, file=process.stdin)
        process.stdin.close()
        if "Jensen" not in process.stdout.readline():
            raise SystemExit(f"{arguments} found no name")
        return time.perf_counter() - started


def ways_in(name: str, options: dict[str, Any], data: Path, folder: Path) -> list[str]:
    options = {k: data / v if isinstance(v, Path) else v for k, v in options.items()}
    flags = [f"--{k}" if v is True else f"--{k}={v}" for k, v in options.items()]
    chosen = {key: value for key, value in options.items() if key != "then"}
    model = tagstream.load(name).using(**chosen)
    model = model.then(options["then"]) if "then" in options else model
    load = workload(name, model.medium, data)
    once = seconds(lambda: read(map(model.tag, load.items)), 1)
    copies = max(1, round(BUDGET / once))
    items, whole, short = (
        load.items * copies,
        load.joined(copies),
        load.joined()[: 100_000 * load.per_unit],
    )
    feeds = [short[at : at + load.small_feed] for at in range(0, len(short), load.small_feed)]

    def rate(size: int, taken: float) -> str:
        return f"{size / load.per_unit / taken:,.0f}"

    size, large = sum(map(len, items)), load.joined(5 * copies)
    # In turns, so that a slow spell of the machine falls on both.
    turns = [seconds(lambda n=n: read(model.tag_many(items, n)), 1, False) for n in (1, 2) * 8]
    one, two = min(turns[::2]), min(turns[1::2])
    return [
        f"`{' '.join([name, *(flag.split('=/')[0] for flag in flags)])}`",
        load.unit,
        rate(size, seconds(lambda: read(map(model.tag, items)), 2, False)),
        rate(len(whole), seconds(lambda: read([model.tag(whole)]), 2, False)),
        rate(len(short), seconds(lambda: read(map(model.stream().feed, feeds)), 1, False)),
        rate(size, one),
        f"{one / two:.2f}×",
        f"{command(name, load.saved(load.items[0], folder / 'small'), *flags)[0]:.2f} s",
        rate(len(large), command(name, load.saved(large, folder / "large"), *flags)[0]),
    ]


def large_file(data: Path, folder: Path) -> list[list[str]]:
    load, rows = workload("en", "text", data), []
    size = len(load.joined().encode())
    tenth = load.saved(load.joined(LARGE_FILE // size // 10), folder / "tenth")
    path = load.saved(load.joined(LARGE_FILE // size), folder / "large")
    for name, flags in [("en-names", []), ("en-pos", []), ("en-pos", ["--lines", "--jobs", "2"])]:
        model = tagstream.load(name)
        library = size / seconds(lambda model=model: read(map(model.tag, load.items)), 10)
        (taken, peak), (_, early) = (command(name, file, *flags) for file in (path, tenth))
        ours = path.stat().st_size / taken
        rates = [f"{ours / 1e6:.1f}", f"{library / 1e6:.1f}", f"{ours / library:.0%}"]
        rows.append([f"`{' '.join([name, *flags])}`", *rates, f"{early:.0f}, {peak:.0f}"])
    return rows


def main() -> None:
    data = data_folder()
    shipped = [
        n for n, e in registry().entries["models"].items() if e.plugin.startswith("tagstream-")
    ]
    shipped.remove("en-speech-large")  # benchmarks.dictation times it
    runs = [*((name, {}) for name in shipped), *OPTIONS]
    with TemporaryDirectory() as scratch:
        table(
            "Units a second through each interface",
            [
                *("Model", "Unit", "`tag`, each item", "`tag`, all as one", "Small feeds"),
                *("`tag_many`, one core", "Two cores", "Command, one item", "Command, large file"),
            ],
            [ways_in(*run, data.resolve(), Path(scratch)) for run in runs],
        )
        table(
            "The command line on a 50 MB file, to JSON Lines",
            ["", "MB/s", "`model.tag`, a sentence a call", "Share", "Peak MB at 5 and 50 MB"],
            large_file(data, Path(scratch)),
        )
        ours = min(first_line([*TAG, "en-names"]) for _ in range(5))
        spacy = min(first_line([sys.executable, "-c", SPACY]) for _ in range(3))
        first = first_line([*TAG, "en-names"], NUMBA_CACHE_DIR=f"{scratch}/cache")
    table(
        "From launch to the first name",
        ["tagstream", "spaCy, NER only", "Share", "The first launch, with compiling"],
        [[f"{ours:.2f} s", f"{spacy:.2f} s", f"{ours / spacy:.0%}", f"{first:.1f} s"]],
    )


if __name__ == "__main__":
    main()
