"""Runs the app under uvicorn: one listening socket, shared by a process for each core."""

import asyncio
import gc
import logging
import multiprocessing
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from uvicorn.supervisors import Multiprocess

from tagstream.errors import TagstreamError
from tagstream.plugins.registry import PluginWarning
from tagstream.serve.settings import Settings

BACKLOG = 4096
HEADER_SECONDS = 15


def listen(host: str, port: int, settings: Settings) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise TagstreamError(f"Cannot listen on {host}, port {port}: {reason}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # or a client that never reads keeps its socket
        milliseconds = int(min(2 * settings.idle_seconds + 10, 86_400) * 1000)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def run(
    listener: socket.socket, make_app: Callable[[], ASGIApp], settings: Settings, workers: int
) -> None:
    """With several workers, each gets `make_app` by pickle."""
    _allow_many_sockets()
    config = uvicorn.Config(
        partial(_worker_app, make_app),
        factory=True,
        workers=workers,
        backlog=BACKLOG,
        http=_Http,
        ws=_WebSockets,
        ws_max_size=settings.max_message,
        ws_per_message_deflate=False,
        ws_ping_timeout=settings.idle_seconds,
        proxy_headers=False,
        access_log=False,  # URLs hold word lists and tokens
        log_level="warning",
        timeout_graceful_shutdown=3,
        timeout_worker_healthcheck=60,
    )
    with suppress(KeyboardInterrupt):
        if workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, [listener]).run()


def _worker_app(make_app: Callable[[], ASGIApp]) -> ASGIApp:
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[parent], daemon=True).start()
        warnings.simplefilter("ignore", PluginWarning)  # the parent has given them
    # uvicorn's tracebacks are about malformed clients, and could quote them.
    logging.getLogger("uvicorn.error").addFilter(_without_traceback)
    app = make_app()
    sys.setswitchinterval(0.0005)  # or a working thread would hold up each step of a short request
    gc.freeze()  # or every full collection would stall all streams to walk through Numba
    return app


def _stop_after(parent: multiprocessing.process.BaseProcess) -> None:
    parent.join()
    signal.raise_signal(signal.SIGTERM)


def _without_traceback(record: logging.LogRecord) -> bool:
    record.exc_info = None
    return True


def _allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class _Http(HttpToolsProtocol):
    """uvicorn waits for a request's headers for ever; this does not."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch(None)

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(error)

    def _watch(self, finished: Any) -> None:
        self._timer = self.loop.call_later(HEADER_SECONDS, self._check, finished)

    def _check(self, finished: Any) -> None:
        if self not in self.connections:  # it has become a WebSocket
            return
        if self.cycle is finished:
            self.transport.close()
        else:
            self._watch(self.cycle if self.cycle.response_complete else None)


class _WebSockets(WebSocketsSansIOProtocol):
    """uvicorn pauses and resumes the socket for every message; this waits until two are queued."""

    def send_receive_event_to_app(self) -> None:
        spare = self.queue.empty() and not self.read_paused
        self.read_paused |= spare
        super().send_receive_event_to_app()
        self.read_paused &= not spare
