"""The flags that every server takes: where it listens, who may connect, and its limits."""

import os
from argparse import ArgumentParser, Namespace

from tagstream.errors import TagstreamError, import_extra
from tagstream.serve.settings import MB, Settings, check_exposure


def add_server_flags(parser: ArgumentParser, websockets: bool = True) -> None:
    add, usual = parser.add_argument, Settings()
    add("--host", default="127.0.0.1", help="any but loopback needs a token (%(default)s)")
    add("--port", type=int, default=8000, help="0 picks a free one (%(default)s)")
    add("--token", help="what clients must give (default: $TAGSTREAM_TOKEN)")
    add("--allow-origin", action="append", metavar="URL", help="let this site's pages in")
    for flag, kind, default, text in [
        ("--max-streams", int, usual.max_streams, "streams open at once in each worker"),
        ("--max-message", float, usual.max_message / MB, "MB in a WebSocket message"),
        ("--max-upload", float, usual.max_upload / MB, "MB in a POST"),
        ("--idle-seconds", float, usual.idle_seconds, "how long a client may stall"),
    ]:
        if websockets or flag != "--max-message":
            add(flag, type=kind, default=default, metavar="N", help=f"{text} ({default:g})")
    parser.set_defaults(max_message=usual.max_message / MB)


def settings_from(arguments: Namespace) -> Settings:
    """Also checks that a server may run so, and can."""
    from_environment = os.environ.get("TAGSTREAM_TOKEN") or None
    try:
        sizes = int(arguments.max_message * MB), int(arguments.max_upload * MB)
    except (ValueError, OverflowError) as error:
        raise TagstreamError("--max-message and --max-upload must be finite.") from error
    settings = Settings(
        token=from_environment if arguments.token is None else arguments.token,
        origins=tuple(origin.lower().rstrip("/") for origin in arguments.allow_origin or ()),
        max_streams=arguments.max_streams,
        max_message=sizes[0],
        max_upload=sizes[1],
        idle_seconds=arguments.idle_seconds,
    )
    check_exposure(arguments.host, settings)
    for module in ("starlette", "aiohttp"):
        import_extra(module, "serve")
    return settings
