"""One listening socket, shared by a process for each core."""

import asyncio
import gc
import multiprocessing
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from starlette.types import ASGIApp

from tagstream.errors import TagstreamError
from tagstream.plugins.registry import PluginWarning
from tagstream.serve.host import BACKLOG, hosting
from tagstream.serve.settings import Settings

MakeApp = Callable[[], ASGIApp]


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


def run(listener: socket.socket, make_app: MakeApp, settings: Settings, workers: int) -> None:
    """Until Ctrl-C or SIGTERM. With several workers, each gets `make_app` by pickle."""
    _allow_many_sockets()
    if workers == 1:
        return _work(listener, make_app, settings)

    def started() -> BaseProcess:
        spawning = multiprocessing.get_context("spawn")
        process = spawning.Process(target=_work, args=[listener, make_app, settings])
        process.start()
        return process

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    running: list[BaseProcess] = []
    try:
        with suppress(KeyboardInterrupt):
            while True:
                running = [process for process in running if process.is_alive()]
                running += (started() for _ in range(workers - len(running)))
                wait([process.sentinel for process in running])
                time.sleep(1)  # in case it dies each time
    finally:
        for process in running:
            process.terminate()
        for process in running:
            process.join()


def _work(listener: socket.socket, make_app: MakeApp, settings: Settings) -> None:
    async def serve(app: ASGIApp) -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        async with hosting(app, listener, settings):
            await stop.wait()

    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[parent], daemon=True).start()
        warnings.simplefilter("ignore", PluginWarning)  # the parent has given them
    with suppress(KeyboardInterrupt):
        app = make_app()
        gc.freeze()  # or every full collection would stall all streams to walk through Numba
        sys.setswitchinterval(0.0005)  # or a working thread would hold up every short step
        if sys.platform == "win32":
            asyncio.run(serve(app))
        else:
            import uvloop

            uvloop.run(serve(app))


def _stop_after(parent: BaseProcess) -> None:
    parent.join()
    signal.raise_signal(signal.SIGTERM)


def _allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
