"""Runs an ASGI application on aiohttp's server.

That reads WebSocket frames in compiled code and gives up on a request whose headers never end,
and the usual ASGI servers do neither.
"""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import unquote

from aiohttp import WSCloseCode, WSMsgType, web
from starlette.types import ASGIApp, Message

from tagstream.serve.settings import Settings

BACKLOG = 4096
HEADER_SECONDS = 15  # for a request to begin and give all its headers
PING_SECONDS = 20  # or a proxy in between would drop a quiet WebSocket
LONGEST_URL = 1 << 16  # it may hold a word list


class _Unquoting(logging.LoggerAdapter):
    def process(self, message: Any, keywords: Any) -> tuple[Any, Any]:
        return message, keywords | {"exc_info": None}  # it could quote a malformed request


@asynccontextmanager
async def hosting(app: ASGIApp, listener: socket.socket, settings: Settings) -> AsyncIterator[None]:
    host = _Host(app, settings)
    server = web.Server(
        host.answer,
        handler_cancellation=True,
        keepalive_timeout=HEADER_SECONDS,
        max_line_size=LONGEST_URL,
        auto_decompress=False,
        access_log=None,  # URLs hold word lists and tokens
        logger=_Unquoting(logging.getLogger("tagstream.serve")),
    )
    runner = web.ServerRunner(server, shutdown_timeout=1.5)
    await runner.setup()
    await web.SockSite(runner, listener, backlog=BACKLOG).start()
    pinging = asyncio.create_task(host.ping())
    try:
        yield
    finally:
        pinging.cancel()
        await host.each_socket(lambda link: link.close(code=WSCloseCode.SERVICE_RESTART))
        await runner.cleanup()


class _Host:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings = app, settings
        self.links: dict[asyncio.Future[None], _Exchange | _WebSocket] = {}

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        is_socket = request.headers.get("upgrade", "").lower() == "websocket"
        link = _WebSocket(request, self.settings) if is_socket else _Exchange(request)
        path, transport = request.rel_url.raw_path, request.transport
        scope = {
            "type": "websocket" if is_socket else "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "scheme": "ws" if is_socket else "http",
            "method": request.method,
            "path": unquote(path),
            "query_string": request.rel_url.raw_query_string.encode(errors="replace"),
            "headers": [(name.lower(), value) for name, value in request.raw_headers],
            "client": (request.remote or "unknown", 0),
        }
        # aiohttp cancels this when the client goes. ASGI tells the application instead.
        running = asyncio.ensure_future(self.app(scope, link.receive, link.send))
        self.links[running] = link
        running.add_done_callback(self.links.pop)
        try:
            await asyncio.shield(running)
        finally:
            link.gone.set()
        if not link.is_whole and transport:
            transport.abort()  # so that the client cannot take a part for the whole
        return link.response

    async def ping(self) -> None:
        while True:
            await asyncio.sleep(PING_SECONDS)
            await self.each_socket(lambda link: link.ping())

    async def each_socket(self, act: Any) -> None:
        responses = [link.response for link in self.links.values()]
        sockets = [r for r in responses if isinstance(r, web.WebSocketResponse) and r.prepared]
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*map(act, sockets), return_exceptions=True), 1)


class _Exchange:
    """A request and its response."""

    def __init__(self, request: web.BaseRequest) -> None:
        self.request, self.response = request, web.StreamResponse()
        self.gone, self.is_whole, self._is_read = asyncio.Event(), False, False
        self._awaits_leave = request.headers.get("expect", "").lower() == "100-continue"

    async def receive(self) -> Message:
        if not self._is_read and not self.gone.is_set():
            with suppress(Exception):  # the client has gone, or garbled its body
                if self._awaits_leave and self.request.transport:
                    self.request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                self._awaits_leave = False
                body = await self.request.content.readany()
                self._is_read = self.request.content.at_eof()
                return {"type": "http.request", "body": body, "more_body": not self._is_read}
            self.gone.set()
        await self.gone.wait()
        return {"type": "http.disconnect"}

    async def send(self, message: Message) -> None:
        response = self.response
        try:
            if message["type"] == "http.response.start":
                response.set_status(message["status"])
                for name, value in message["headers"]:
                    response.headers.add(name.decode(), value.decode("latin-1"))
                await response.prepare(self.request)
                return
            body = b"" if self.request.method == "HEAD" else message.get("body", b"")
            if message.get("more_body"):
                await response.write(body)
            else:
                await response.write_eof(body)
                self.is_whole = True
        except ConnectionError:
            self.gone.set()


class _WebSocket:
    is_whole = True

    def __init__(self, request: web.BaseRequest, settings: Settings) -> None:
        self.request, self.gone, self._has_begun = request, asyncio.Event(), False
        self.response: web.StreamResponse = web.Response(status=403)
        self._socket = web.WebSocketResponse(compress=False, max_msg_size=settings.max_message + 1)

    async def receive(self) -> Message:
        if not self._has_begun:
            self._has_begun = True
            return {"type": "websocket.connect"}
        if self._socket.prepared and not self.gone.is_set():
            kind, data, _ = await self._socket.receive()
            if kind is WSMsgType.TEXT:
                return {"type": "websocket.receive", "text": data}
            if kind is WSMsgType.BINARY:
                return {"type": "websocket.receive", "bytes": data}
        return {"type": "websocket.disconnect"}

    async def send(self, message: Message) -> None:
        kind, link = message["type"], self._socket
        if kind == "websocket.send":
            await link.send_frame(message["text"].encode(), WSMsgType.TEXT)
        elif kind == "websocket.accept":
            try:
                await link.prepare(self.request)
                self.response = link
            except (web.HTTPException, ConnectionError):
                self.response = web.Response(status=400)
        elif link.prepared:
            await link.close(code=message.get("code", WSCloseCode.OK))
