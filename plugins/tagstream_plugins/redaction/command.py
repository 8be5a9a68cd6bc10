"""`tagstream redact`: files or standard input to standard output."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

from tagstream.channels import Command
from tagstream.cli.flags import add_flags, given
from tagstream.cli.running import input_paths
from tagstream.errors import TagstreamError
from tagstream.files import check_writable
from tagstream.plugins.options import build_options
from tagstream_plugins.redaction.options import DEFAULT_MODEL, RedactionOptions
from tagstream_plugins.sources.text import TextSource

Inputs = Iterable[Iterable[str]]


class Redact(Command):
    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("files", metavar="FILE", nargs="*", help="(default: standard input)")
        add(
            "--model",
            action="append",
            help=f"a name or a file; repeat for several ({DEFAULT_MODEL})",
        )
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
        if None in paths and os.isatty(0):
            options["lines"] = True
        _redact(inputs, options | {"model": arguments.model or DEFAULT_MODEL}, arguments.map)


def _redact(inputs: Inputs, options: dict[str, Any], path: Path | None) -> None:
    """Ctrl-C or an error leaves by the exception, so what was held back is never written."""
    from tagstream_plugins.redaction.map_file import MapFile
    from tagstream_plugins.redaction.redactor import Redactor

    with ExitStack() as stack:
        shared: Callable[[], AbstractContextManager[None]] = nullcontext
        if path:
            file = stack.enter_context(closing(MapFile(path, writable=True)))
            shared, options["mapping"] = file.shared, file.mapping
            with shared():
                pass
        redactor = Redactor(**options)
        if path:
            file.make_private()  # it holds everything that was removed
        for chunks in inputs:
            for chunk in chain(chunks, [None]):
                with shared():  # the map is saved first, so that all output can be restored
                    piece = redactor.flush() if chunk is None else redactor.feed(chunk)
                print(piece, end="", flush=True)


def _restore(inputs: Inputs, path: Path) -> None:
    from tagstream_plugins.redaction.map_file import MapFile
    from tagstream_plugins.redaction.restoring import Restorer

    with ExitStack() as stack:
        file = None
        for chunks in inputs:
            for chunk in chunks:
                if not file:  # opened late, as the other end of a pipeline may be making it
                    file = stack.enter_context(closing(MapFile(path, writable=False)))
                    restorer = Restorer(file.mapping)
                with file.shared():
                    piece = restorer.feed(chunk)
                print(piece, end="", flush=True)
            if file:
                print(restorer.close(), end="", flush=True)
