"""The one server that requests go to, and which headers cross in each direction."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from tagstream.errors import TagstreamError
from tagstream.serve.settings import is_loopback

CONNECT_SECONDS = 30
TOKEN_HEADER = "tagstream-token"
Headers = list[tuple[bytes, bytes]]

# By how their names begin. The client's address and cookies are personal too.
_OF_ONE_HOP = b"""connection keep-alive proxy- trailer transfer-encoding upgrade
    content-length content-encoding content-md5 content-digest """
_NOT_SENT = (
    _OF_ONE_HOP
    + b"""host expect accept-encoding tagstream-
    cookie origin referer forwarded x-forwarded- x-real-ip"""
)
_NOT_RETURNED = (
    _OF_ONE_HOP
    + b"""date server etag
    set-cookie alt-svc location access-control- strict-transport-security"""
)


class Upstream:
    def __init__(self, url: str) -> None:
        try:
            self.url = URL(url.rstrip("/"))
        except ValueError as error:
            raise TagstreamError(f"--upstream is not a URL: {error}.") from error
        host = self.url.host
        if self.url.scheme not in ("http", "https") or not host or self.url.user:
            raise TagstreamError("--upstream must be like https://api.openai.com/v1, with no key.")
        is_direct = is_loopback(host) or proxy_bypass(host)
        self._through = None if is_direct else getproxies().get(self.url.scheme)

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Made at the first request, as it belongs to the running loop, and closed with that."""

        async def hold() -> None:
            async with session:
                await asyncio.Future()

        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),  # or clients would share their cookies
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
            skip_auto_headers=["Content-Type"],
        )
        self._holder = asyncio.create_task(hold())
        return session

    def request(
        self, method: str, path: str, query: list[tuple[str, str]], headers: Headers, body: bytes
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """It waits as long as the client does."""
        base = self.url.path.rstrip("/")
        if path.startswith("/v1/"):  # Anthropic's base URL comes with it or without
            base = base.removesuffix("/v1")
        return self._session.request(
            method,
            self.url.with_path(base + path).with_query([*self.url.query.items(), *query]),
            headers=[(k.decode(), v.decode("latin-1")) for k, v in _but(_NOT_SENT, headers)],
            data=body or None,
            allow_redirects=False,
            proxy=self._through,
        )


def returned_headers(response: aiohttp.ClientResponse) -> Headers:
    return _but(_NOT_RETURNED, response.raw_headers)


def _but(names: bytes, headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    beginnings = tuple(names.split())
    lowered = ((name.lower(), value) for name, value in headers)
    return [(name, value) for name, value in lowered if not name.startswith(beginnings)]
