"""Takes a request's body, within the limits."""

import asyncio
from collections.abc import Callable

from starlette.requests import Request

from tagstream.serve.service import Refusal
from tagstream.serve.settings import Settings


async def read_body(request: Request, settings: Settings, take: Callable[[int], None]) -> bytes:
    """`take` is from `Service.room`."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise Refusal(415, "Send the body uncompressed.")
    announced = int(request.headers.get("content-length", 0))
    chunks, body = request.stream(), bytearray()
    while max(announced, len(body)) <= settings.max_upload:
        async with asyncio.timeout(settings.idle_seconds):
            chunk = await anext(chunks, None)
        if chunk is None:
            return bytes(body)
        take(len(chunk))
        body += chunk
    raise Refusal(413, f"A body can be at most {settings.max_upload} bytes. See --max-upload.")
