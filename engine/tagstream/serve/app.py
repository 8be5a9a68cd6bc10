"""The ASGI application."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, Router, WebSocketRoute
from starlette.types import ASGIApp

from tagstream.channels import to_json
from tagstream.serve import whole
from tagstream.serve.guard import Guard, with_cors
from tagstream.serve.live import Live
from tagstream.serve.service import Models, Service
from tagstream.serve.settings import Settings

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".mp3": "audio/mpeg"}
_PAGE = {
    f"/{file.name}".removesuffix("index.html"): file
    for file in (Path(__file__).parent / "page").iterdir()
    if file.suffix in _TYPES
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(models: Models | None = None, settings: Settings | None = None) -> ASGIApp:
    """The server, for any ASGI host.

    `models` maps the names that clients use to models, registered names or model files. Without
    it, every registered model is served.
    """
    settings = settings or Settings()
    service = Service(models, settings)
    tag = whole.Whole(service, whole.tag, "application/json")
    redact = whole.Whole(service, whole.redact, whole.PLAIN)
    routes: list[BaseRoute] = [
        WebSocketRoute("/stream/{model:path}", Live(service)),
        Route("/tag/{model:path}", tag, methods=["POST"]),
        Route("/redact", redact, methods=["POST"]),
        Route("/mask", whole.Whole(service, whole.mask, "application/json"), methods=["POST"]),
        Route("/unmask", whole.Whole(service, whole.unmask, "application/json"), methods=["POST"]),
        _fixed("/models", to_json(service.catalogue()), "application/json"),
        _fixed("/health", to_json({"status": "ok"}), "application/json"),
    ]
    routes += [_fixed(path, file.read_bytes(), _TYPES[file.suffix]) for path, file in _PAGE.items()]
    guard = Guard(Router(routes), settings, public=frozenset([*_PAGE, "/health"]))
    return with_cors(guard, settings, ["Authorization"])


def _fixed(path: str, content: bytes, media_type: str) -> Route:
    async def endpoint(request: Request) -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)

    return Route(path, endpoint)
