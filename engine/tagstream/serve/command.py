"""The `serve` command. Heavy imports wait until it runs."""

import os
import sys
import threading
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from tagstream.channels import Command
from tagstream.errors import TagstreamError
from tagstream.serve.flags import add_server_flags, settings_from
from tagstream.serve.settings import Settings

MAX_DEFAULT_WORKERS = 4
# The stream options that Wyoming's flags set.
_LISTENING = ("phrases", "grammar", "within", "pronunciations", "show_guesses", "threshold")
_WAKING = ("wake", "wake_threshold")


class Serve(Command):
    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("models", nargs="*", metavar="MODEL", help="a name, a file or NAME=FILE (default: all)")
        add_server_flags(parser)
        add("--workers", type=int, help=f"processes (one a core, up to {MAX_DEFAULT_WORKERS})")
        add = parser.add_argument_group("Home Assistant").add_argument
        add("--wyoming", type=int, nargs="?", const=10300, metavar="PORT", help="serve it (10300)")
        add("--wyoming-host", metavar="HOST", help="Wyoming has no authentication (127.0.0.1)")
        add("--wyoming-model", metavar="MODEL", help="(the first speech MODEL, or en-speech)")
        add("--phrases", type=Path, metavar="FILE", help="hear only these phrases, one a line")
        add("--grammar", type=Path, metavar="FILE", help="hear only these sentence templates")
        add("--within", action="store_const", const=True, help="find them within other speech")
        add("--threshold", type=float, metavar="X", help="the least confidence of a command")
        add("--wake", action="append", metavar="WORDS", help="also serve this wake word")
        add("--wake-threshold", type=float, metavar="X", help="its least confidence (0.5)")
        add("--pronunciations", type=Path, metavar="FILE", help="for words that the model lacks")
        add("--show-guesses", action="store_const", const=True, help="of how words are said")

    def run(self, arguments: Namespace) -> None:
        settings = settings_from(arguments)
        if arguments.workers is not None and arguments.workers < 1:
            raise TagstreamError("--workers must be at least 1.")
        for name in ("wyoming_host", "wyoming_model", *_LISTENING, *_WAKING):
            if getattr(arguments, name) is not None and arguments.wyoming is None:
                raise TagstreamError(f"--{name.replace('_', '-')} needs --wyoming.")
        from tagstream.native.forking import cores
        from tagstream.serve import processes
        from tagstream.serve.app import create_app
        from tagstream.serve.service import Service

        listener = processes.listen(arguments.host, arguments.port, settings)
        # Loading here finds faults before any worker starts, and compiles once for them all.
        named = _named(arguments.models)
        media = {name: m.medium for name, m in Service(named or None, settings).models.items()}
        if not media:
            raise TagstreamError("There is no model to serve.")
        if arguments.wyoming is not None:
            speech = [model for name, model in named.items() if media[name] == "audio"]
            _start_wyoming(arguments, settings, [*speech, "en-speech"][0])
        address = processes.address(listener)
        print(f"Serving {', '.join(media)} at http://{address}/", file=sys.stderr)
        workers = arguments.workers or min(cores(), MAX_DEFAULT_WORKERS)
        make_app = partial(create_app, named or {name: name for name in media}, settings)
        processes.run(listener, make_app, settings, workers)


def _named(models: list[str]) -> dict[str, str]:
    """Each model by the name that clients will use: a file's is its stem."""
    named: dict[str, str] = {}
    for model in models:
        name = Path(model).stem if os.path.isfile(model) else model
        if "=" in model and not os.path.isfile(model):
            name, model = model.split("=", 1)
        if named.setdefault(name, model) != model:
            raise TagstreamError(f"Two models would be called {name!r}. Name one: NAME=FILE.")
    return named


def _start_wyoming(arguments: Namespace, settings: Settings, usual: str) -> None:
    import asyncio

    from tagstream.pipeline.model import load
    from tagstream.serve import processes, wyoming
    from tagstream.serve.service import Service, warmed

    [(name, source)] = _named([arguments.wyoming_model or usual]).items()
    model = load(source)
    if model.medium != "audio":
        raise TagstreamError(f"Wyoming needs a speech model, and {name} reads {model.medium}.")
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    options = {key: given[key] for key in (*_LISTENING, *_WAKING) if key in given}
    # Home Assistant asks for a wake word and for a transcript apart.
    waker = warmed(model.using(**options)) if arguments.wake else None
    options = {key: value for key, value in options.items() if key in _LISTENING}
    if waker and not options.keys() & {"phrases", "grammar"}:
        options.pop("pronunciations", None)  # they were the wake word's
    service = Service({name: model.using(**options)}, settings)
    listener = processes.listen(arguments.wyoming_host or "127.0.0.1", arguments.wyoming, settings)
    server = wyoming.serve(listener, service, waker)
    threading.Thread(target=asyncio.run, args=[server], daemon=True).start()
    print(f"Wyoming: {name} at tcp://{processes.address(listener)}", file=sys.stderr)
