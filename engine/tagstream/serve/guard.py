"""Turns away other sites' pages, and clients without the token."""

from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tagstream.serve.service import Refusal
from tagstream.serve.settings import Settings, is_loopback


def error_response(refusal: Refusal) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
    return JSONResponse({"error": str(refusal)}, refusal.status, challenge)


def with_cors(app: ASGIApp, settings: Settings, headers: list[str]) -> ASGIApp:
    """Lets the allowed sites' pages send these headers, and read all of a response's."""
    if not settings.origins:
        return app
    exposed = ["Tagstream-Warning", "*"]
    return CORSMiddleware(app, settings.origins, ["GET", "POST"], headers, expose_headers=exposed)


class Guard:
    """`public` paths need no token: they hold nothing of the models' or the users'."""

    advice = "Give the token: 'Authorization: Bearer TOKEN' or ?token=TOKEN."

    def __init__(self, app: ASGIApp, settings: Settings, public: frozenset[str]) -> None:
        self.app, self.settings, self.public = app, settings, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._check(HTTPConnection(scope))
        if refusal is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, ASGI makes this a 403
        else:
            await self.response_to(HTTPConnection(scope), refusal)(scope, receive, send)

    def token_of(self, request: HTTPConnection) -> str:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        return bearer if scheme.lower() == "bearer" else request.query_params.get("token", "")

    def response_to(self, request: HTTPConnection, refusal: Refusal) -> Response:
        return error_response(refusal)

    def _check(self, request: HTTPConnection) -> Refusal | None:
        token, scope = self.settings.token, request.scope
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if origin is not None and origin.lower() not in (
            f"http://{host}",
            f"https://{host}",
            *self.settings.origins,
        ):
            return Refusal(403, "Other sites' pages may not use this server. See --allow-origin.")
        if token is None:
            # A site can point its own name at this machine; its Host header gives it away.
            if not is_loopback(_hostname(host)):
                return Refusal(403, "Without a token, the server answers only as localhost.")
            # The app may be run by a server that `tagstream serve` did not bind.
            if request.client and not is_loopback(request.client.host):
                return Refusal(403, "Without a token, the server answers only its own machine.")
            return None
        path = scope["path"].removeprefix(scope.get("root_path", "")) or "/"
        if path in self.public or compare_digest(self.token_of(request).encode(), token.encode()):
            return None
        return Refusal(401, self.advice)


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
