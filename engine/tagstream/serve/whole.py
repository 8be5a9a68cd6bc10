"""A POST is one whole input. It is worked through in blocks, so that it holds up nobody."""

import asyncio
import io
import json
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import fields
from email.message import Message
from typing import Any

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

import tagstream
from tagstream.channels import Input, Source, to_json
from tagstream.cli.running import find_format, suited
from tagstream.pipeline.model import Model
from tagstream.plugins.options import build_options
from tagstream.plugins.registry import registry
from tagstream.serve.bodies import read_body
from tagstream.serve.cautions import collected
from tagstream.serve.guard import error_response
from tagstream.serve.live import as_prices
from tagstream.serve.parameters import client_options, from_query
from tagstream.serve.service import Refusal, Service
from tagstream.serve.settings import MB
from tagstream.serve.uploads import SCRATCH_PATH, in_blocks, labels_by_block, open_bytes

_WORDS = ("column", "columns", "encoding")  # sources' options that are text, but not paths
_NAME = "the upload"
_PIECE = 1 << 14  # bytes
_numbers = msgspec.json.Decoder(list[float | None]).decode
PLAIN = "text/plain; charset=utf-8"
Pieces = Generator[bytes, None, None]
Job = Callable[[Service, Request, bytes], Pieces]


def tag(service: Service, request: Request, body: bytes) -> Pieces:
    """The labels of the body, as a JSON array or in the format that is asked for."""
    name, values = request.path_params["model"], from_query(request.query_params)
    asked = values.pop("format", None)
    model = service.model(name)
    with _opened(model.task.source(model), model.medium, request, body, values) as opened:
        model = service.configured(name, values).using(**opened.options)
        yield from _array(model, opened) if asked is None else _formatted(model, opened, str(asked))


def _array(model: Model, opened: Input) -> Pieces:
    separator = b""
    yield b"["
    for labels in labels_by_block(model, opened):
        yield separator + to_json(list(labels))[1:-1] if labels else b""
        separator = b"," if labels else separator
    yield b"]"


def _formatted(model: Model, opened: Input, name: str) -> Pieces:
    written = io.BytesIO()
    text = io.TextIOWrapper(written, "utf-8", "replace", newline="")
    output = find_format(name or "jsonl", model)
    model = suited(model, output)
    for _ in labels_by_block(model, opened, output(text, model)):
        text.flush()
        yield written.getvalue()
        written.seek(0)
        written.truncate()


def redact(service: Service, request: Request, body: bytes) -> Pieces:
    values = from_query(request.query_params)
    with _opened(registry().find("sources", "text")(), "text", request, body, values) as opened:
        redactor = tagstream.Redactor(**_redaction(service, values))
        for chunk in in_blocks(opened.chunks):
            yield redactor.feed(chunk).encode()
        yield redactor.close().encode()


class Masked(msgspec.Struct, forbid_unknown_fields=True):
    """The client keeps its map: the server keeps nothing."""

    value: Any
    mapping: dict[str, str] = {}


def mask(service: Service, request: Request, body: bytes) -> Pieces:
    given = _masked(service, body)
    options = _redaction(service, from_query(request.query_params))
    value = tagstream.mask(given.value, given.mapping, **options)
    yield json.dumps({"value": value, "mapping": given.mapping}).encode()


def unmask(service: Service, request: Request, body: bytes) -> Pieces:
    given = _masked(service, body)
    yield json.dumps({"value": tagstream.unmask(given.value, given.mapping)}).encode()


def _redaction(service: Service, values: dict[str, Any]) -> dict[str, Any]:
    """A served `pii` is used, as its operator may have given it lists and patterns."""
    name = str(values.pop("model", "pii"))
    model = service.models.get(name, name) if name == "pii" else service.model(name)
    return {"model": model} | client_options(tagstream.Redactor.Options, values)


def _opened(
    source: Source, medium: str, request: Request, body: bytes, values: dict[str, Any]
) -> AbstractContextManager[Input]:
    """Read the body as the command line reads a file. Takes the reader's options from `values`."""
    if medium == "numbers" and body.lstrip().startswith(b"["):
        return nullcontext(Input(_listed_prices(body)))
    names = [field.name for field in fields(source.Options)]
    header = Message()
    header["content-type"] = request.headers.get("content-type", "")
    own = {"encoding": header.get_content_charset()} if "encoding" in names else {}
    own |= {name: values.pop(name) for name in names if name in values}
    options = build_options(source.Options, client_options(source.Options, own, _WORDS))
    return open_bytes(source, body, options, _NAME)


def _listed_prices(array: bytes) -> Iterator[list[float]]:
    """In pieces, as Python's numbers take many times the room of their text."""
    at, opening = 0, b""
    while (comma := array.find(b",", at + _PIECE)) >= 0:
        yield as_prices(_numbers(opening + array[at:comma] + b"]"))
        at, opening = comma + 1, b"["
    yield as_prices(_numbers(opening + array[at:]))


def _masked(service: Service, body: bytes) -> Masked:
    if len(body) > (most := service.settings.max_upload // 16):  # parsed, it takes far more room
        raise Refusal(413, f"JSON to mask or restore can be at most {most} bytes. See /redact.")
    return msgspec.json.decode(body, type=Masked)


class Whole:
    def __init__(self, service: Service, job: Job, media_type: str) -> None:
        self.service, self.job, self.media_type = service, job, media_type

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, began = Request(scope, receive), False

        async def write(data: bytes, more: bool) -> None:
            nonlocal began
            async with asyncio.timeout(self.service.settings.idle_seconds):
                if not began:
                    began = True
                    await send(self._head(request, cautions))
                await send({"type": "http.response.body", "body": data, "more_body": more})

        try:
            with self.service.place(), self.service.room() as take, collected() as cautions:
                if request.headers.get("content-type", "").startswith("multipart/"):
                    raise Refusal(
                        415, "Send the file itself as the body: curl --data-binary @FILE."
                    )
                body = await read_body(request, self.service.settings, take)
                with closing(self.job(self.service, request, body)) as pieces:
                    # The first megabyte is held back, so that an error still sets the status.
                    ready = bytearray()
                    async for made, _ in self.service.turns.through(pieces):
                        ready += b"".join(made)
                        if await request.is_disconnected():
                            return
                        if len(ready) >= MB:
                            await write(bytes(ready), True)
                            ready.clear()
                    await write(bytes(ready), False)
        except ClientDisconnect:
            pass
        except Exception as error:
            refusal = self.service.refusal(error)
            if not began:  # otherwise the response breaks off, which every client reports
                await error_response(refusal)(scope, receive, send)

    def _head(self, request: Request, cautions: list[str]) -> dict[str, Any]:
        media_type = PLAIN if "format" in request.query_params else self.media_type
        headers = [(b"content-type", media_type.encode()), (b"x-content-type-options", b"nosniff")]
        for caution in cautions:
            line = SCRATCH_PATH.sub(_NAME, caution)[:300].strip().encode("unicode_escape")
            headers.append((b"tagstream-warning", line))
        return {"type": "http.response.start", "status": 200, "headers": headers}
