"""Runs an `Input` through a model into a `Format`, for any command that labels things."""

from __future__ import annotations

import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagstream.channels import Format, Input
from tagstream.errors import TagstreamError
from tagstream.files import check_readable
from tagstream.plugins.registry import registry

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model


def add_format_flag(parser: ArgumentParser) -> None:
    names = ", ".join(registry().entries["formats"])
    parser.add_argument(
        "--format", metavar="NAME", help=f"{names} (default: terminal at one, jsonl in a pipe)"
    )


def add_then_flag(parser: ArgumentParser) -> None:
    about = "a text model to read the first one's labels; it can be repeated"
    parser.add_argument("--then", metavar="MODEL", action="append", default=[], help=about)


def chained(arguments: Namespace) -> Model:
    """The model that `arguments.model` and `--then` name."""
    from tagstream.pipeline.model import Model, load

    return reduce(Model.then, arguments.then, load(arguments.model))


def find_format(name: str | None, model: Model) -> type[Format]:
    name = name or ("terminal" if sys.stdout.isatty() else "jsonl")
    found = registry().find("formats", name)
    if model.medium not in found.media:
        raise TagstreamError(
            f"The format {name!r} is for {' or '.join(found.media)}; "
            f"this model reads {model.medium}."
        )
    return found


def suited(model: Model, output: type[Format]) -> Model:
    return model.using(**model.task.display_options(model)) if output.for_people else model


def input_paths(files: list[str]) -> list[Path | None]:
    """None stands for standard input. A missing file is refused before any work is done."""
    paths = [None if file == "-" else Path(file) for file in files or ["-"]]
    for path in filter(None, paths):
        check_readable(path)
    return paths


def run(model: Model, opened: Input, out: Format, *, lines: bool = False, jobs: int = 1) -> None:
    """Label one input. A chunk that is None flushes; with `lines`, so does each line's end.

    Ctrl-C ends the input: what is pending is written, and then KeyboardInterrupt is raised.
    """
    model = model.using(**opened.options)
    stream: Any = model.stream()
    if lines:
        from tagstream.cli.lines import LineStream

        stream, out.lines = LineStream(model, jobs), True
    for chunk in opened.warm_up:
        stream.feed(chunk)
    with until_interrupted(opened.chunks) as chunks:
        try:
            for chunk in chunks:
                out.write(stream.flush() if chunk is None else stream.feed(chunk), chunk, stream)
                out.out.flush()
            out.write(stream.close(), None, None)
        except BaseException:
            out.abort()
            raise
        out.close()
        out.out.flush()


@contextmanager
def until_interrupted(chunks: Iterable[Any]) -> Iterator[Iterator[Any]]:
    """The chunks, ending early at Ctrl-C; KeyboardInterrupt is raised when the block is left.

    Ctrl-C breaks only the wait for a chunk, never a stream in mid-step. A second breaks anything.
    """
    waiting = interrupted = False

    def on_signal(*_: Any) -> None:
        nonlocal interrupted
        again, interrupted = interrupted, True
        if waiting or again:
            raise KeyboardInterrupt

    def guarded() -> Iterator[Any]:
        nonlocal waiting, interrupted
        while not interrupted:
            try:
                waiting = True
                chunk = next(source)
                waiting = False
            except (StopIteration, KeyboardInterrupt) as end:
                waiting, interrupted = False, isinstance(end, KeyboardInterrupt)
                return
            yield chunk

    source = iter(chunks)
    handles = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGINT, on_signal) if handles else None
    try:
        yield guarded()
    finally:
        if handles:
            signal.signal(signal.SIGINT, before)
    if interrupted:
        raise KeyboardInterrupt
