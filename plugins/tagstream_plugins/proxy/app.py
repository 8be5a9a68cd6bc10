"""The proxy as an ASGI application."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import aiohttp
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from tagstream.serve.bodies import read_body
from tagstream.serve.guard import Guard, with_cors
from tagstream.serve.service import Refusal, Service
from tagstream.serve.settings import Settings
from tagstream_plugins.proxy import apis
from tagstream_plugins.proxy.conversation import Conversation, Memory, Policy, to_bytes
from tagstream_plugins.proxy.replies import Events, Restoring, server_sent
from tagstream_plugins.proxy.upstream import TOKEN_HEADER, Headers, Upstream, returned_headers

_PATH = re.compile(r"(?:/token/(?P<token>.+?))?(?:/v1){1,2}(?P<endpoint>(?:/\w[\w.:@+-]*)+)/?")
_KEYS = ("authorization", "x-api-key", "api-key")


def create_app(upstream: str, policy: Policy, settings: Settings, memory: int) -> ASGIApp:
    """`memory` is the most bytes to keep between requests."""
    relay = Relay(Upstream(upstream), policy, Service({}, settings), Memory(memory))

    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def stats(request: Request) -> Response:
        return JSONResponse({"requests": relay.requests, "masked": dict(relay.counts)})

    routes = [Route("/health", health), Route("/stats", stats), Route("/{path:path}", relay)]
    return with_cors(TokenGuard(Router(routes), settings, frozenset(["/health"])), settings, ["*"])


class TokenGuard(Guard):
    """`Authorization` holds the client's key for the upstream, so the token goes elsewhere."""

    advice = "Give the token: the header 'Tagstream-Token', or the base URL /token/TOKEN/v1."

    def token_of(self, request: HTTPConnection) -> str:
        path = _PATH.fullmatch(request.scope["path"])
        return (path and path["token"]) or request.headers.get(TOKEN_HEADER, "")

    def response_to(self, request: HTTPConnection, refusal: Refusal) -> Response:
        return _error_response(request, refusal)


class Relay:
    def __init__(self, upstream: Upstream, policy: Policy, service: Service, memory: Memory):
        self.upstream, self.policy, self.service, self.memory = upstream, policy, service, memory
        self.requests, self.counts = 0, Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, reply = Request(scope, receive), Reply(send)
        try:
            with self.service.place(), self.service.room() as take:
                endpoint, api = self._route(request)
                body = await read_body(request, self.service.settings, take)
                work = asyncio.ensure_future(self._relay(request, endpoint, api, body, reply))
                hang_up = asyncio.ensure_future(receive())
                try:
                    await asyncio.wait([work, hang_up], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    hang_up.cancel()
                    work.cancel()
                with suppress(asyncio.CancelledError):
                    await work
        except ClientDisconnect:
            pass
        except Exception as error:
            refusal = self._refusal(error)
            if reply.events:
                await reply.write(_error_event(request, reply.events, refusal), more=False)
            elif not reply.began:  # otherwise it breaks off, which every client reports
                await _error_response(request, refusal)(scope, receive, send)

    def _route(self, request: Request) -> tuple[str, apis.Api | None]:
        """The endpoint, and its API unless it passes through."""
        path = _PATH.fullmatch(request.scope["path"])
        if not path:
            raise Refusal(404, "Paths begin with /v1: the base URL is http://HOST:PORT/v1.")
        endpoint = path["endpoint"]
        family = "/" + endpoint.split("/")[1]
        api = apis.ENDPOINTS.get(endpoint) if request.method == "POST" else None
        if not api and any(map(self.policy.allowed.__contains__, (family, endpoint))):
            return endpoint, None
        if not api and (request.method, family) != ("GET", "/models"):
            advice = f"To send it on unread, start the proxy with --allow {family}."
            raise Refusal(404, f"Nothing was sent, as {endpoint} cannot be masked. {advice}")
        for name in request.query_params.keys() - apis.QUERY:
            raise Refusal(400, f"Nothing was sent, as the parameter {name!r} cannot be masked.")
        return endpoint, api

    async def _relay(
        self, request: Request, endpoint: str, api: apis.Api | None, body: bytes, reply: "Reply"
    ) -> None:
        conversation, headers = None, []
        if api:
            client = repr([request.headers.getlist(name) for name in _KEYS]).encode()
            conversation = Conversation(api, client, self.policy, self.memory)
            body = await asyncio.to_thread(conversation.mask, body)
            self.requests += 1
            self.counts.update(conversation.counts)
            counts = ", ".join(f"{kind}={n}" for kind, n in sorted(conversation.counts.items()))
            headers.append((b"tagstream-masked", counts.encode()))
        elif request.method == "GET":
            body = b""
        path = "/v1" + endpoint if _is_anthropic(request) else endpoint
        query, given = request.query_params.multi_items(), request.headers.raw
        async with self.upstream.request(request.method, path, query, given, body) as response:
            if 300 <= response.status < 400:  # the client would follow it, with nothing masked
                raise Refusal(502, "The upstream redirects, and is not followed. See --upstream.")
            headers += returned_headers(response)
            if conversation and conversation.api.has_map and response.ok:
                await self._restore(conversation, response, headers, reply)
            else:
                await reply.start(response.status, headers)
                async for data in response.content.iter_any():
                    await reply.write(data)
                await reply.write(b"", more=False)

    async def _restore(
        self,
        conversation: Conversation,
        response: aiohttp.ClientResponse,
        headers: Headers,
        reply: "Reply",
    ) -> None:
        most = self.service.settings.max_upload
        if response.content_type != "text/event-stream":
            body = bytearray()
            async for data in response.content.iter_any():
                body += data
                _check_size(len(body), most)
            with _reading():
                whole = await asyncio.to_thread(Restoring(conversation).whole, bytes(body))
            await reply.start(response.status, [*headers, (b"content-length", b"%d" % len(whole))])
            return await reply.write(whole, more=False)
        await reply.start(response.status, headers)
        events = reply.events = Events(conversation)
        with _reading():
            async for data in response.content.iter_any():
                if restored := events.feed(data):
                    await reply.write(restored)
                _check_size(len(events.unread), most)
            rest = events.feed(b"\n\n")
        if not events.is_complete:
            raise Refusal(502, "The upstream broke off its reply.")
        await reply.write(rest, more=False)

    def _refusal(self, error: Exception) -> Refusal:
        if isinstance(error, aiohttp.ClientError):  # its message may quote a key
            began = not isinstance(error, aiohttp.ClientConnectorError | TimeoutError)
            fault = "broke off its reply" if began else "cannot be reached"
            return Refusal(502, f"The upstream {fault} ({type(error).__name__}).")
        return self.service.refusal(error)


class Reply:
    """What has gone to the client so far."""

    def __init__(self, send: Send) -> None:
        self._send, self.began = send, False
        self.events: Events | None = None

    async def start(self, status: int, headers: Headers) -> None:
        self.began = True
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, data: bytes, more: bool = True) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": more})


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise Refusal(502, "The upstream's reply cannot be read.") from None


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise Refusal(502, f"The upstream's reply is over {most} bytes. See --max-upload.")


def _is_anthropic(request: HTTPConnection) -> bool:
    return "anthropic-version" in request.headers or "/v1/messages" in request.scope["path"]


def _error_response(request: HTTPConnection, refusal: Refusal) -> Response:
    body = apis.error_body(refusal.status, str(refusal), _is_anthropic(request))
    return Response(to_bytes(body), refusal.status, media_type="application/json")


def _error_event(request: Request, events: Events, refusal: Refusal) -> bytes:
    body = apis.error_body(refusal.status, str(refusal), _is_anthropic(request))
    if events.api is apis.RESPONSES:  # its event is flat, but its clients raise only at "error"
        body |= body["error"] | {"type": "error", "sequence_number": events.sequence + 1}
    return server_sent(body)
