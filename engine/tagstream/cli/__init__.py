"""The command line: finds the command, runs it, and turns each failure into one line."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NoReturn

from tagstream.cli.notices import announcing_compilation, say, show_warning
from tagstream.errors import TagstreamError, cause_of
from tagstream.plugins.registry import Entry, registry

FAILED, MISUSED, INTERRUPTED = 1, 2, 130
_OWN = {
    name: Entry(f"tagstream.cli.commands:{name.title()}", summary, "tagstream")
    for name, summary in [
        ("tag", "label text, audio or prices from files or standard input"),
        ("train", "train a model on your own data"),
        ("eval", "measure a model on labelled data"),
        ("compile", "fill the kernel cache, so that no later run waits for it"),
        ("list", "show the models, tasks, formats and plugins"),
    ]
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{message}. See '{self.prog} --help'.")
        raise SystemExit(MISUSED)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Searching Numba's many objects for garbage, as it loads and again at exit, would
        # take a third of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemError as error:
        if not isinstance(cause_of(error), KeyboardInterrupt):
            raise
        return INTERRUPTED
    except BrokenPipeError:  # the reader has all it wants
        _abandon_output()
    except TagstreamError as error:
        say(str(error))
        return FAILED
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        _abandon_output()
        return FAILED
    return 0


def _run(argv: list[str]) -> None:
    entries = registry().entries
    commands = entries["commands"] = _OWN | entries["commands"] | _OWN  # first, and not replaced
    if not argv or argv[0].startswith("-"):
        _overview(argv)
        return
    name, *rest = argv
    command = registry().find("commands", name)()
    # No abbreviations: installing a plugin would change what they mean.
    parser = Parser(f"tagstream {name}", description=commands[name].summary, allow_abbrev=False)
    command.configure(parser)
    arguments = parser.parse_intermixed_args(rest)
    with announcing_compilation() if command.runs_models else nullcontext():
        command.run(arguments)


def _overview(argv: list[str]) -> None:
    commands = registry().entries["commands"]
    listing = "".join(f"\n  {name:<10}  {entry.summary}" for name, entry in commands.items())
    parser = Parser(
        "tagstream",
        usage="tagstream COMMAND ...",
        description=f"Label text, speech and prices as they arrive.\n\ncommands:{listing}",
        epilog="'tagstream COMMAND --help' lists a command's flags.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if parser.parse_args(argv).version:
        from importlib.metadata import version

        print("tagstream", version("tagstream"))
    else:
        parser.print_help()


def _abandon_output() -> None:
    """Python flushes standard output as it exits; give a broken one somewhere to go."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
