"""A third party's plugin in plain Python: it tags words, and misbehaves on request."""

import os
import re
import time
from dataclasses import dataclass

import numpy as np

import tagstream
from tagstream import Label, Steps, option


class Words(tagstream.Part):
    name = "toy-words"

    def prepare(self):
        if folder := os.environ.get("TOY_LOADS"):
            with open(os.path.join(folder, str(os.getpid())), "a") as loads:
                loads.write("loaded\n")

    def start(self, options):
        return WordsState()


class WordsState(tagstream.State):
    def push(self, text, flush):
        spans, end = [], text.base + len(text.string)
        start, self.settled = self.settled, end
        for word in re.finditer(r"\S+", text.between(start, end)):
            if start + word.end() == end and not flush:
                self.settled = start + word.start()
            else:
                spans.append((start + word.start(), start + word.end()))
        return Steps(np.array(spans, np.int64).reshape(-1, 2), text, self.settled)


class Marks(tagstream.Part):
    name = "toy-marks"

    def start(self, options):
        return MarksState(options.special or ())


class MarksState(tagstream.State):
    def __init__(self, special):
        self.special = special

    def push(self, steps, _):
        self.settled = steps.settled
        return [self.label(steps.data.between(*span), *span) for span in steps.spans.tolist()]

    def label(self, word, start, end):
        if word.startswith("crash:"):
            raise KeyError(word)
        if word.startswith("wait:"):  # says where it is waiting, until the file is taken away
            wait_at(word.removeprefix("wait:"))
        if word.startswith("slow:"):  # takes its time, and keeps a tally
            time.sleep(0.02)
            with open(word.removeprefix("slow:"), "a") as tally:
                tally.write(".")
        tag = "special" if word in self.special else "plain"
        return Label(word, tag, start, end, extra={"length": np.int64(len(word))})


def wait_at(path):
    if os.path.exists(path):
        with open(f"{path}.draft", "w") as note:
            note.write(str(os.getpid()))
        os.rename(f"{path}.draft", f"{path}.pid")
    deadline = time.monotonic() + 60
    while os.path.exists(path) and time.monotonic() < deadline:
        time.sleep(0.02)


class Toy(tagstream.Task):
    name = "toy"

    @dataclass(frozen=True)
    class Options(tagstream.Options):
        special: tuple[str, ...] | None = option(None, "words to mark", lines=True)
        notes: str | None = option(None, "a file that only the operator may choose")


def broken():
    raise RuntimeError("no weights")


@tagstream.hookimpl
def register_parts(register):
    register("toy-words", Words)
    register("toy-marks", Marks)


@tagstream.hookimpl
def register_tasks(register):
    register("toy", Toy)


@tagstream.hookimpl
def register_models(register):
    register("toy", lambda: tagstream.Model("toy", [Words(), Marks()]), "words")
    register("toy-broken", broken)
