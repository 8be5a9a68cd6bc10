"""`tagstream redact`: files or standard input to standard output."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from tagstream.channels import Command
from tagstream.cli.flags import add_flags, given
from tagstream.cli.running import input_paths
from tagstream.errors import TagstreamError
from tagstream.files import check_writable, read_text, write_atomically
from tagstream.plugins.options import build_options
from tagstream_plugins.redaction.options import DEFAULT_MODEL, RedactionOptions
from tagstream_plugins.sources.text import TextSource

Inputs = Iterable[Iterable[str]]


class Redact(Command):
    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("files", metavar="FILE", nargs="*", help="(default: standard input)")
        add("--model", default=DEFAULT_MODEL, help=f"a name or a file (default: {DEFAULT_MODEL})")
        add("--map", metavar="FILE", type=Path, help="number placeholders and keep their text here")
        add("--restore", action="store_true", help="put the text in --map back")
        add_flags(parser, {"redaction": RedactionOptions, "text": TextSource.Options})

    def run(self, arguments: Namespace) -> None:
        options, reading = given(arguments, RedactionOptions, TextSource.Options)
        source = build_options(TextSource.Options, reading)
        paths = input_paths(arguments.files)
        inputs = (TextSource().open(path, source).chunks for path in paths)
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(newline="")
        if arguments.restore:
            if options or not arguments.map:
                raise TagstreamError("--restore needs --map, and takes no redaction flags.")
            _restore(inputs, arguments.map)
            return
        if arguments.map:
            check_writable(arguments.map, sparing=filter(None, paths))
            options["mapping"] = _read_map(arguments.map) if arguments.map.exists() else {}
        if None in paths and os.isatty(0):
            options["lines"] = True
        _redact(inputs, arguments.model, options, arguments.map)


def _redact(inputs: Inputs, model: str, options: dict[str, Any], map_path: Path | None) -> None:
    """Ctrl-C or an error leaves by the exception, so what was held back is never written."""
    from tagstream_plugins.redaction.redactor import Redactor

    redactor, saved = Redactor(model, **options), None

    def write(piece: str) -> None:
        nonlocal saved
        if map_path and saved != redactor.mapping:  # first, so that all output can be restored
            _write_map(map_path, saved := dict(redactor.mapping))
        print(piece, end="", flush=True)

    for chunks in inputs:
        for chunk in chunks:
            write(redactor.feed(chunk))
        write(redactor.flush())


def _restore(inputs: Inputs, map_path: Path) -> None:
    from tagstream_plugins.redaction.restoring import Restorer

    restorer = Restorer({})
    for chunks in inputs:
        for chunk in chunks:
            if "]" in chunk:  # read late, as the other end of a pipeline may be adding to it
                restorer.mapping = _read_map(map_path)
            print(restorer.feed(chunk), end="", flush=True)
        print(restorer.close(), end="", flush=True)


def _read_map(path: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode(read_text(path, "utf-8") or "{}", type=dict[str, str])
    except msgspec.DecodeError as error:
        raise TagstreamError(f"{path} is not a map of placeholders: {error}.") from error


def _write_map(path: Path, mapping: dict[str, str]) -> None:
    text = msgspec.json.format(msgspec.json.encode(mapping)) + b"\n"
    write_atomically(path, text, private=True)  # it holds everything that was removed
