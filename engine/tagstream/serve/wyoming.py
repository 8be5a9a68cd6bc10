"""Speech to text and wake words for Home Assistant, over the Wyoming protocol.

An event is a line of JSON, then `data_length` bytes of JSON, then `payload_length` bytes. The
`wyoming` package's reader accepts any lengths, so events are read here.
"""

import asyncio
import socket
from contextlib import suppress
from importlib.metadata import version
from typing import Annotated, Any

import msgspec

from tagstream.channels import to_json
from tagstream.errors import TagstreamError, unknown
from tagstream.pipeline.labels import Labels
from tagstream.pipeline.model import Model
from tagstream.pipeline.stream import Stream
from tagstream.serve.cautions import collected
from tagstream.serve.service import Refusal, Service

Length = Annotated[int, msgspec.Meta(ge=0)]
MAX_WORDS = 10_000  # in one transcript, which is held until the audio stops


class Header(msgspec.Struct):
    type: str
    data: dict[str, Any] | None = None
    data_length: Length | None = None
    payload_length: Length | None = None


class Sound(msgspec.Struct):
    rate: int
    width: int
    channels: int


async def serve(listener: socket.socket, service: Service, waker: Model | None = None) -> None:
    """Transcribe with the service's one model, and detect the wake words of `waker`."""

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await Conversation(service, waker, reader, writer).run()

    limit = service.settings.max_message
    async with await asyncio.start_server(connected, sock=listener, limit=limit) as server:
        await server.serve_forever()


class Conversation:
    def __init__(
        self,
        service: Service,
        waker: Model | None,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.service, self.reader, self.writer = service, reader, writer
        [(self.name, self.model)] = service.models.items()
        self.language = self.model.info.get("language", "en")
        self.stream: Stream | None = None
        self.sound: Sound | None = None
        self.words: list[str] = []
        self.waker = waker
        self.wake_words = [" ".join(w.split()) for w in (waker.options.wake if waker else ())]
        self.wanted: list[str] | None = None  # the wake words to detect, if not transcribing
        self.woke = False

    async def run(self) -> None:
        try:
            with self.service.place(), collected():
                while True:
                    async with asyncio.timeout(self.service.settings.idle_seconds):
                        await self._handle(*await self._read())
                        await self.writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        except Exception as error:
            with suppress(OSError):
                self._write("error", text=str(self.service.refusal(error)))
        finally:
            self.writer.close()

    async def _read(self) -> tuple[str, dict[str, Any], bytes]:
        limit = self.service.settings.max_message
        too_large = Refusal(413, f"An event can be at most {limit} bytes.")
        try:
            header = msgspec.json.decode(await self.reader.readuntil(b"\n"), type=Header)
        except asyncio.LimitOverrunError:
            raise too_large from None
        if (header.data_length or 0) + (header.payload_length or 0) > limit:
            raise too_large
        data = header.data or {}
        if header.data_length:
            more = await self.reader.readexactly(header.data_length)
            data |= msgspec.json.decode(more, type=dict[str, Any])
        return header.type, data, await self.reader.readexactly(header.payload_length or 0)

    def _write(self, event: str, **data: Any) -> None:
        body = to_json(data)
        self.writer.write(to_json({"type": event, "data_length": len(body)}) + b"\n" + body)

    async def _handle(self, event: str, data: dict[str, Any], payload: bytes) -> None:
        if event == "describe":
            wake = [self._program(*({"name": w, "phrase": w} for w in self.wake_words))]
            self._write(
                "info", asr=[self._program({"name": self.name})], wake=wake * bool(self.waker)
            )
        elif event in ("detect", "transcribe"):
            self.stream, self.wanted = None, self._choose(data) if event == "detect" else None
        elif event == "ping":
            self._write("pong", text=data.get("text"))
        elif event == "audio-start":
            self.stream, self.words, self.woke = None, [], False
        elif event == "audio-chunk":
            stream = self._stream_for(msgspec.convert(data, Sound))
            self._hear(await asyncio.to_thread(stream.feed, payload), data.get("timestamp"))
        elif event == "audio-stop":
            if self.stream is not None:
                self._hear(await asyncio.to_thread(self.stream.close), data.get("timestamp"))
            if self.wanted is None:
                self._write("transcript", text=" ".join(self.words), language=self.language)
            elif not self.woke:
                self._write("not-detected")
            self.stream, self.words, self.woke = None, [], False

    def _choose(self, detect: dict[str, Any]) -> list[str]:
        if not self.wake_words:
            raise TagstreamError("This server has no wake word. Start it with --wake.")
        names = msgspec.convert(detect.get("names") or self.wake_words, list[str])
        for name in names:
            if name not in self.wake_words:
                raise unknown("wake word", name, self.wake_words)
        return names

    def _stream_for(self, sound: Sound) -> Stream:
        if sound.width != 2:
            raise TagstreamError(f"Send 16-bit audio (width 2), not width {sound.width}.")
        if self.stream is None:
            model = self.waker if self.waker and self.wanted else self.model
            self.stream = model.stream(rate=sound.rate, channels=sound.channels)
            self.sound = sound
        elif sound != self.sound:
            raise TagstreamError("The audio's rate or channels changed part-way.")
        return self.stream

    def _hear(self, labels: Labels, timestamp: Any) -> None:
        for label in labels:
            if self.wanted is None:
                # Home Assistant matches the transcript against its devices' names as written.
                self.words.append(label.extra.get("written", label.text))
            elif label.tag == "wake" and label.text in self.wanted:
                self.woke = True
                at = timestamp if isinstance(timestamp, int) else round(1000 * label.end)
                self._write("detection", name=label.text, timestamp=at)
        if len(self.words) > MAX_WORDS:
            raise TagstreamError(f"A transcript can be at most {MAX_WORDS} words.")

    def _program(self, *models: dict[str, str]) -> dict[str, Any]:
        about = {
            "attribution": {"name": "tagstream", "url": ""},
            "installed": True,
            "description": "tagstream speech recognition",
            "version": version("tagstream"),
        }
        described = [model | {"languages": [self.language], **about} for model in models]
        return {"name": "tagstream", "models": described, **about}
