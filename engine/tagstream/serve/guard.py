"""Turns away other sites' pages, and clients without the token."""

from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tagstream.serve.service import Refusal
from tagstream.serve.settings import Settings, is_loopback


def error_response(refusal: Refusal) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
    return JSONResponse({"error": str(refusal)}, refusal.status, challenge)


class Guard:
    """`public` paths need no token: they hold nothing of the models' or the users'."""

    def __init__(self, app: ASGIApp, settings: Settings, public: frozenset[str]) -> None:
        self.app, self.settings, self.public = app, settings, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._check(HTTPConnection(scope))
        if refusal is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, ASGI makes this a 403
        else:
            await error_response(refusal)(scope, receive, send)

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
        elif (scope["path"].removeprefix(scope.get("root_path", "")) or "/") not in self.public:
            scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
            given = bearer if scheme.lower() == "bearer" else request.query_params.get("token", "")
            if not compare_digest(given.encode(), token.encode()):
                return Refusal(
                    401, "Give the token: 'Authorization: Bearer TOKEN' or ?token=TOKEN."
                )
        return None


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
