"""A WebSocket is one stream. Every message gets one reply."""

import asyncio
import codecs
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic, thread_time
from typing import Any

import msgspec
from starlette.requests import HTTPConnection
from starlette.types import Message as Event
from starlette.types import Receive, Scope, Send

from tagstream.channels import to_json
from tagstream.errors import TagstreamError
from tagstream.pipeline.labels import NO_LABELS
from tagstream.pipeline.model import Model
from tagstream.serve.cautions import collected
from tagstream.serve.parameters import from_query
from tagstream.serve.service import Refusal, Service
from tagstream.serve.uploads import in_blocks

# Going to a thread costs more than a small feed, so a quick model's short texts stay on the loop.
SMALL = 1024
QUICK_SECONDS = 0.002
# With more streams than FEW, working out pending labels gets about this share of the time.
FEW = 8
PENDING_SHARE = 0.05
IN_A_ROW = 8  # messages of one stream, before the others get a turn
READ_AHEAD = 8  # messages read during long work, to see whether the client has gone
_CLOSE_CODES = {413: 1009, 500: 1011, 503: 1013}
_PENDING = {"auto": None, "true": True, "false": False}


class Message(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    text: str | None = None
    prices: list[float | None] | float | None = None
    options: dict[str, Any] | None = None
    flush: bool = False
    close: bool = False


class Reply(msgspec.Struct, gc=False, omit_defaults=True):
    final: list[Any]
    pending: list[Any] | None
    settled: Any
    closed: bool = False
    warnings: list[str] = []


_parse = msgspec.json.Decoder(Message).decode
_PLAIN = Message()


class Session:
    """The protocol without the socket: a frame in, a reply out."""

    def __init__(
        self, service: Service, name: str, query: dict[str, Any], cautions: list[str]
    ) -> None:
        pending = str(query.pop("pending", "auto")).lower()
        if pending not in _PENDING:
            raise TagstreamError("pending must be auto, true or false.")
        self.service, self.name, self.query = service, name, query
        self.wants_pending, self.pending_due = _PENDING[pending], 0.0
        self.decoder = codecs.getincrementaldecoder("utf-8")()
        self.had_bytes = False
        self.cautions, self.begun, self.spent = cautions, False, 0.0
        self._start(service.configured(name, query))

    def _start(self, model: Model) -> None:
        self.medium, self.stream = model.medium, model.stream()

    def answer(self, frame: str | bytes) -> str:
        began = monotonic()
        message, chunk = self._read(frame)
        final = NO_LABELS if chunk is None else self.stream.feed(chunk)
        reply = self._reply(message, chunk, [] if final is NO_LABELS else list(final))
        self.spent = monotonic() - began
        return reply

    def answer_in_blocks(self, frame: str | bytes) -> Iterator[str]:
        """The last thing that it gives is the reply."""
        began = thread_time()  # CPU time, as a busy server's threads mostly wait for the GIL
        message, chunk = self._read(frame)
        final, self.spent = [], 0.0
        for number, block in enumerate(in_blocks([] if chunk is None else [chunk])):
            if number:
                self.spent += thread_time() - began
                yield ""
                began = thread_time()
            if labels := self.stream.feed(block):
                final.append(msgspec.Raw(to_json(list(labels))[1:-1]))
        reply = self._reply(message, chunk, final)
        self.spent += thread_time() - began
        yield reply

    def _reply(self, message: Message, chunk: Any, final: list[Any]) -> str:
        stream = self.stream
        self.begun = True
        pending: list[Any] | None = []
        if message.close:
            self.decoder.decode(b"", True)
            final += stream.close()
        elif message.flush:
            final += stream.flush()
        else:
            pending = self._pending(asked=chunk is None)
        reply = to_json(Reply(final, pending, stream.settled, message.close, self.cautions))
        self.cautions.clear()
        return reply.decode()

    def _read(self, frame: str | bytes) -> tuple[Message, Any]:
        if isinstance(frame, bytes):
            if self.medium == "numbers":
                raise TagstreamError('This model reads {"prices": [...]}, not binary frames.')
            self.had_bytes = True
            return _PLAIN, self.decoder.decode(frame) if self.medium == "text" else frame
        try:
            message = _parse(frame)
        except msgspec.DecodeError as error:
            raise TagstreamError(
                f'A text frame must be JSON such as {{"text": "..."}}: {error}.'
            ) from error
        if message.options is not None:
            if self.begun:
                raise TagstreamError("Options can only come in the first message.")
            self._start(self.service.configured(self.name, self.query | message.options))
        if message.text is not None:
            self._expect("text")
            if self.had_bytes:
                self.decoder.decode(b"", True)  # half a character must not wait behind this text
        if message.prices is not None:
            self._expect("numbers")
            return message, as_prices(message.prices)
        return message, message.text

    def _expect(self, medium: str) -> None:
        if medium != self.medium:
            raise TagstreamError(f"The model {self.name!r} reads {self.medium}, not {medium}.")

    def _pending(self, asked: bool) -> list[Any] | None:
        if self.wants_pending is False and not asked:
            return None
        if asked or self.wants_pending or self.service.streams <= FEW:
            return list(self.stream.pending())
        now = monotonic()
        if now < self.pending_due or now < self.service.pending_due:
            return None
        began = thread_time()
        labels = list(self.stream.pending())
        pause = (thread_time() - began) / PENDING_SHARE
        self.pending_due = now + pause * self.service.streams  # so that each has its turn
        self.service.pending_due = now + pause  # or streams that begin together would all be due
        return labels


def _may_have_options(frame: str | bytes) -> bool:
    """They can take seconds to compile."""
    with suppress(msgspec.DecodeError):
        return isinstance(frame, str) and _parse(frame).options is not None
    return False


def as_prices(prices: list[float | None] | float) -> list[float]:
    """JSON has no NaN, so null stands for a missing price."""
    listed = prices if isinstance(prices, list) else [prices]
    return [float("nan") if price is None else price for price in listed]


class Live:
    """Plain ASGI, since this runs thousands of times a second."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.costs: dict[str, float] = {}  # of each model's latest messages, for new streams

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        # Accept first: a browser cannot read why a handshake was refused.
        await send({"type": "websocket.accept"})
        farewell: list[dict[str, Any]] = [{"type": "websocket.close", "code": 1000}]
        try:
            with self.service.place(), collected() as cautions:
                query = from_query(HTTPConnection(scope).query_params)
                arguments = self.service, scope["path_params"]["model"], query, cautions
                session = await asyncio.to_thread(Session, *arguments)
                # As a task of its own, or each message would wake every layer of the application.
                if not await asyncio.create_task(self._converse(session, receive, send)):
                    return
        except Exception as error:
            refusal = self.service.refusal(error)
            reply = to_json({"error": str(refusal)}).decode()
            farewell = [
                {"type": "websocket.send", "text": reply},
                {"type": "websocket.close", "code": _CLOSE_CODES.get(refusal.status, 1008)},
            ]
        with suppress(OSError, RuntimeError):  # the client has gone, or does not read
            async with asyncio.timeout(1):
                for event in farewell:
                    await send(event)

    async def _converse(self, session: Session, receive: Receive, send: Send) -> bool:
        """Answer until the stream is closed (True) or the client has gone (False)."""
        idle, limit = self.service.settings.idle_seconds, self.service.settings.max_message
        clock = asyncio.get_running_loop().time
        is_light = session.medium == "text"
        cost, renewed, answered = self.costs.get(session.name, QUICK_SECONDS), clock(), 0
        ahead: deque[Event] = deque()
        # Renewing a timer is dear, so it has a twentieth to spare and is renewed that often.
        async with asyncio.timeout(idle * 1.05) as deadline:
            while not session.stream.closed:
                event = ahead.popleft() if ahead else await receive()
                if event["type"] != "websocket.receive":
                    return False
                if (now := clock()) - renewed > idle * 0.05:
                    renewed = now
                    deadline.reschedule(renewed + idle * 1.05)
                frame = event.get("text")
                if frame is None:
                    frame = event["bytes"]
                if len(frame) > limit:
                    raise Refusal(413, f"A message can be at most {limit} bytes.")
                is_quick = is_light and len(frame) <= SMALL and cost < QUICK_SECONDS
                if is_quick and (session.begun or not _may_have_options(frame)):
                    reply = session.answer(frame)
                elif not (reply := await self._in_turns(session, frame, receive, ahead, deadline)):
                    return False
                self.costs[session.name] = cost = cost + (session.spent - cost) / 4
                if (answered := answered + 1) % IN_A_ROW == 0:
                    await asyncio.sleep(0)  # `receive` does not wait if a message is there
                try:
                    await send({"type": "websocket.send", "text": reply})
                except (OSError, RuntimeError):
                    return False
        return True

    async def _in_turns(
        self,
        session: Session,
        frame: str | bytes,
        receive: Receive,
        ahead: deque[Event],
        deadline: asyncio.Timeout,
    ) -> str:
        """The reply, or nothing if the client goes meanwhile."""

        async def read_ahead() -> None:
            while len(ahead) < READ_AHEAD and not has_gone():
                ahead.append(await receive())

        def has_gone() -> bool:
            return bool(ahead) and ahead[-1]["type"] != "websocket.receive"

        reader, reply, loop = None, "", asyncio.get_running_loop()
        try:
            async for pieces, more in self.service.turns.through(session.answer_in_blocks(frame)):
                reply += "".join(pieces)
                if has_gone():
                    return ""
                if more:
                    reader = reader or loop.create_task(read_ahead())
                    deadline.reschedule(loop.time() + self.service.settings.idle_seconds * 1.05)
        finally:
            if reader:
                reader.cancel()
                await asyncio.wait([reader])  # a socket can have only one reader
        return reply
