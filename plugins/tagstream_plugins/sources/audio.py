"""Sound from a file, an upload or a pipe, a block at a time."""

from __future__ import annotations

import io
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

from tagstream.channels import Input, Source
from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.plugins.options import option
from tagstream_plugins.sources import wav

if TYPE_CHECKING:
    import numpy as np

Codec = Literal["pcm", "mulaw", "alaw"]
CODEC_HELP = "of raw audio: 16-bit PCM (the default), or a telephone's, at 8000 Hz unless told"
_BARE = {".g722": "g722", ".gsm": "gsm"}  # only the name says what they are
_RAW = {"": None, ".raw": None, ".pcm": None, ".ul": "mulaw", ".ulaw": "mulaw", ".mulaw": "mulaw"}
_RAW |= {".al": "alaw", ".alaw": "alaw"}
SUFFIXES = (
    ".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".m4a", ".aac", ".wma",
    ".amr", ".caf", ".au", ".mp4", ".mov", ".mkv", ".webm", ".avi", ".3gp", *_BARE,
)  # fmt: skip
_MP4 = re.compile(rb"(?s)....(ftyp|moov|mdat|wide)")
_HEADED = re.compile(
    rb"RIF[FX]|RF64|riff|fLaC|OggS|ID3|FORM|NIST|\x1aE\xdf\xa3|caff|\.snd|#!AMR|FLV\x01|0&\xb2u"
)
# Frames of MP3, AAC or MPEG video. Raw samples may begin like this by chance.
_FRAMED = re.compile(rb"\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]|G@|\0\0\x01\xba")
_IF_RAW = "For raw samples (a pipe, .raw or .pcm) give --rate, or --codec mulaw or alaw"


class AudioSource(Source):
    @dataclass(frozen=True)
    class Options:
        rate: int | None = option(None, "samples a second of raw audio, which has no header")
        channels: int | None = option(None, "channels of raw audio (default: 1)")
        codec: Codec | None = option(None, CODEC_HELP)

    def open(self, path: Path | None, options: Any) -> Input:
        return open_audio(path, options.rate, options.channels, options.codec)


def open_audio(
    source: PathLike | bytes | None,
    rate: int | None = None,
    channels: int | None = None,
    codec: Codec | None = None,
) -> Input:
    """An audio or video file by its path or its bytes, or standard input for None.

    Chunks are float32 [frames, channels]. `rate`, `channels` and `codec` describe raw samples,
    which are passed on as bytes; a header overrules them.
    """
    reader = _read(source, {"rate": rate, "channels": channels}, codec)
    return Input(reader, next(reader))


def read_audio(source: PathLike | bytes, max_seconds: float = math.inf) -> tuple[np.ndarray, int]:
    """A whole recording as mono float32, and its rate."""
    import numpy as np

    from tagstream_plugins.tokenizers.samples import Mixer, SampleReader

    opened = open_audio(source)
    reader, mixer = SampleReader(SimpleNamespace(**opened.options), 0), Mixer()
    blocks = [np.empty(0, np.float32)]
    for chunk in opened.chunks:
        blocks.append(mixer.mix(reader.read(chunk)).astype(np.float32))
        if reader.count > max_seconds * reader.rate:
            raise TagstreamError(f"Cannot read {_name(source)}: it is over {max_seconds} s long.")
    return np.concatenate(blocks), reader.rate


def _name(source: PathLike | bytes | None) -> PathLike:
    return "the audio" if isinstance(source, bytes) else source or "standard input"


def _open(source: PathLike | bytes | None) -> Any:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    return open(0 if source is None else source, "rb", closefd=source is not None)


def _read(source: PathLike | bytes | None, raw: dict[str, Any], codec: Any) -> Iterator[Any]:
    """The stream's options, then its chunks. A generator, so that the file closes with it."""
    suffix = Path(source).suffix.lower() if isinstance(source, str | os.PathLike) else ""
    codec = codec or _RAW.get(suffix)
    try:
        with _open(source) as file:
            head, to_the_end = file.read(12), True
            if not head and source is None:
                yield {}
                return
            if not head:
                raise TagstreamError("it is empty")
            if head[:4] == b"RIFF" and head[8:] == b"WAVE":
                header = wav.read_header(file, head)
                if header.is_plain:
                    yield {"rate": header.rate}
                    yield from wav.read_samples(file, header)
                    return
                head, to_the_end = header.data, not header.trailer
            if not (_HEADED.match(head) or _MP4.match(head)) and (codec or suffix in _RAW):
                if raw["rate"] is not None or codec in ("mulaw", "alaw"):
                    from tagstream_plugins.sources.raw import read_raw

                    yield raw | ({"codec": codec} if codec else {})
                    yield from read_raw(file, head, codec)
                    return
                if not _FRAMED.match(head) and (suffix or not file.seekable()):
                    # At once, as a pipe may never end.
                    raise TagstreamError(f"it has no header. {_IF_RAW}")
            yield from _decode(file, head, _BARE.get(suffix), to_the_end)
    except (OSError, TagstreamError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise TagstreamError(f"Cannot read {_name(source)}: {reason}.") from error


def _decode(file: Any, head: bytes, container: str | None, to_the_end: bool) -> Iterator[Any]:
    from tagstream_plugins.sources import media

    with ExitStack() as files:
        if not file.seekable() and _MP4.match(head):  # its index may come last
            copy = files.enter_context(tempfile.TemporaryFile())
            copy.write(head)
            shutil.copyfileobj(file, copy)
            file = copy
        # Without its name, which FFmpeg would take as a hint of the format.
        if live := not file.seekable():
            start = io.BytesIO(head)
            source = SimpleNamespace(read=lambda size: start.read(size) or file.read1(size))
        else:
            file.seek(0)
            source = SimpleNamespace(read=file.read, seek=partial(_seek, file), tell=file.tell)
        try:
            yield from media.decode(source, container, to_the_end, live)
        except media.NotMedia as error:
            headed = _HEADED.match(head) or _MP4.match(head)
            raise TagstreamError("it is damaged" if headed else f"{error}. {_IF_RAW}") from error


def _seek(file: Any, offset: int, whence: int) -> int:
    try:
        return file.seek(offset, whence)
    except (OSError, ValueError):  # a damaged header's; raised, it would print a traceback
        return -1
