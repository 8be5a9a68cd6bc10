"""Training from scratch: the methods, the Elman cell, and new languages beside a CRF.

This trains a dozen models, so it takes about a quarter of an hour.
"""

import time
from pathlib import Path
from typing import Any

import tagstream
from benchmarks.harness import data_folder, table
from benchmarks.text_peers import Example, cell, corpus, crf, judge, judge_model

HEADER = ["Test F1 from raw text (spurious / missed)", "Seconds to train"]


def splits(data: Path, folder: str, task: str) -> list[list[Example]]:
    return [corpus(data, folder, split, task) for split in ("train", "dev", "test")]


def trial(task: str, train: list[Example], test: list[Example], **options: Any) -> list[str]:
    started = time.perf_counter()
    model = tagstream.train(task, train, start="none", **options)
    taken = time.perf_counter() - started
    return [cell(judge_model(model, test)), f"{taken:.0f}"]


def languages(data: Path) -> None:
    rows = []
    for name, folder, task, peer in [
        ("Turkish parts of speech", "tr/ud-atis", "pos", "python-crfsuite, given gold tokens"),
        ("Thai words", "th/ud-tud", "segment", "python-crfsuite"),
    ]:
        train, dev, test = splits(data, folder, task)
        rows.append([name, "tagstream", *trial(task, train, test)])
        rows.append([name, peer, cell(judge(test, crf(task, train, dev)(test))), ""])
    table("New languages", ["", "", *HEADER], rows)


def methods(data: Path) -> None:
    rows = []
    for name, folder, task in [
        ("EWT parts of speech", "en/ud-ewt", "pos"),
        ("GSDSimp words", "zh/ud-gsdsimp", "segment"),
    ]:
        train, _, test = splits(data, folder, task)
        rows += [[name, m, *trial(task, train, test, method=m)] for m in ("rnn", "hmm", "words")]
    table("The three methods on the same data", ["", "Method", *HEADER], rows)


def cells(data: Path) -> None:
    train, _, test = splits(data, "en/uner-ewt", "names")
    rows = [
        ["Elman, word one-hots", *trial("names", train, test, cell="elman", features="word")],
        ["Elman, letter one-hots", *trial("names", train, test, cell="elman", features="letters")],
        ["GRU, all one-hots (the default)", *trial("names", train, test)],
        ["en-names, which had more data", cell(judge_model(tagstream.load("en-names"), test)), ""],
    ]
    table("People in UNER EWT", ["", *HEADER], rows)


if __name__ == "__main__":
    for comparison in (languages, methods, cells):
        comparison(data_folder())
