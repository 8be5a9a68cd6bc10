"""The `serve` command. Heavy imports wait until it runs."""

from __future__ import annotations

import os
import sys
import threading
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from tagstream.channels import Command
from tagstream.errors import TagstreamError, import_extra
from tagstream.serve.settings import MB, Settings, check_exposure

if TYPE_CHECKING:
    import socket

MAX_DEFAULT_WORKERS = 4
_WORD_LISTS = ("phrases", "pronunciations")


class Serve(Command):
    def configure(self, parser: ArgumentParser) -> None:
        add, usual = parser.add_argument, Settings()
        add("models", nargs="*", metavar="MODEL", help="a name, a file or NAME=FILE (default: all)")
        add("--host", default="127.0.0.1", help="any but loopback needs a token (%(default)s)")
        add("--port", type=int, default=8000, help="0 picks a free one (%(default)s)")
        add("--token", help="what clients must give (default: $TAGSTREAM_TOKEN)")
        add("--allow-origin", action="append", metavar="URL", help="let this site's pages in")
        add("--workers", type=int, help=f"processes (one a core, up to {MAX_DEFAULT_WORKERS})")
        for flag, kind, default, text in [
            ("--max-streams", int, usual.max_streams, "streams open at once in each worker"),
            ("--max-message", float, usual.max_message / MB, "MB in a WebSocket message"),
            ("--max-upload", float, usual.max_upload / MB, "MB in a POST"),
            ("--idle-seconds", float, usual.idle_seconds, "how long a client may stall"),
        ]:
            add(flag, type=kind, default=default, metavar="N", help=f"{text} ({default:g})")
        add = parser.add_argument_group("Home Assistant").add_argument
        add("--wyoming", type=int, nargs="?", const=10300, metavar="PORT", help="serve it (10300)")
        add("--wyoming-host", metavar="HOST", help="Wyoming has no authentication (127.0.0.1)")
        add("--wyoming-model", metavar="MODEL", help="(the first speech MODEL, or en-speech)")
        add("--phrases", type=Path, metavar="FILE", help="hear only these phrases, one a line")
        add("--pronunciations", type=Path, metavar="FILE", help="for words that the model lacks")

    def run(self, arguments: Namespace) -> None:
        settings = _settings(arguments)
        check_exposure(arguments.host, settings)
        if arguments.workers is not None and arguments.workers < 1:
            raise TagstreamError("--workers must be at least 1.")
        for name in ("wyoming_host", "wyoming_model", *_WORD_LISTS):
            if getattr(arguments, name) and arguments.wyoming is None:
                raise TagstreamError(f"--{name.replace('_', '-')} needs --wyoming.")
        for module in ("starlette", "uvicorn", "httptools", "websockets"):
            import_extra(module, "serve")
        from tagstream.pipeline.batching import cores
        from tagstream.serve import processes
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
        print(f"Serving {', '.join(media)} at http://{_address(listener)}/", file=sys.stderr)
        workers = arguments.workers or min(cores(), MAX_DEFAULT_WORKERS)
        processes.run(listener, named or {name: name for name in media}, settings, workers)


def _settings(arguments: Namespace) -> Settings:
    from_environment = os.environ.get("TAGSTREAM_TOKEN") or None
    try:
        sizes = int(arguments.max_message * MB), int(arguments.max_upload * MB)
    except (ValueError, OverflowError) as error:
        raise TagstreamError("--max-message and --max-upload must be finite.") from error
    return Settings(
        token=from_environment if arguments.token is None else arguments.token,
        origins=tuple(origin.lower().rstrip("/") for origin in arguments.allow_origin or ()),
        max_streams=arguments.max_streams,
        max_message=sizes[0],
        max_upload=sizes[1],
        idle_seconds=arguments.idle_seconds,
    )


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
    from tagstream.serve.service import Service

    [(name, source)] = _named([arguments.wyoming_model or usual]).items()
    model = load(source)
    if model.medium != "audio":
        raise TagstreamError(f"Wyoming needs a speech model, and {name} reads {model.medium}.")
    model = model.using(
        **{key: vars(arguments)[key] for key in _WORD_LISTS if vars(arguments)[key]}
    )
    service = Service({name: model}, settings)
    listener = processes.listen(arguments.wyoming_host or "127.0.0.1", arguments.wyoming, settings)
    server = wyoming.serve(listener, service)
    threading.Thread(target=asyncio.run, args=[server], daemon=True).start()
    print(f"Wyoming: {name} at tcp://{_address(listener)}", file=sys.stderr)


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
