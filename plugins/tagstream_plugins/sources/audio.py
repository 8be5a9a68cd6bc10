"""Audio from a file, an upload or a pipe, a block at a time."""

from __future__ import annotations

import io
import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from tagstream.channels import Input, Source
from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.plugins.options import option
from tagstream_plugins.sources import wav

if TYPE_CHECKING:
    import numpy as np

BLOCK = 1 << 15  # frames
SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".m4a")
_CONTAINERS = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"ID3", b"FORM", b"NIST")
_CONVERT = "ffmpeg -i FILE -f wav - | tagstream tag MODEL"
_MP3_FRAMES = [bytes([0xFF, version]) for version in (0xFB, 0xFA, 0xF3, 0xF2, 0xE3, 0xE2)]
_NOT_AUDIO = (
    "it is not WAV, FLAC, OGG or MP3. For raw 16-bit PCM (a pipe, .raw or .pcm) give --rate; "
    f"convert anything else: {_CONVERT}"
)
_TRAILER = 1 << 12  # bytes; more than the tags that may follow the sound


class AudioSource(Source):
    @dataclass(frozen=True)
    class Options:
        rate: int | None = option(None, "samples a second of raw 16-bit PCM, which has no header")
        channels: int | None = option(None, "channels of raw 16-bit PCM (default: 1)")

    def open(self, path: Path | None, options: Any) -> Input:
        return open_audio(path, options.rate, options.channels)


def open_audio(
    source: PathLike | bytes | None, rate: int | None = None, channels: int | None = None
) -> Input:
    """A file by its path or its bytes, or standard input for None.

    Chunks are float32 [frames, channels]. `rate` and `channels` describe raw PCM, which is passed
    on as bytes; a header overrules them.
    """
    reader = _read(source, rate, channels)
    return Input(reader, next(reader))


def read_audio(source: PathLike | bytes, max_seconds: float = math.inf) -> tuple[np.ndarray, int]:
    """A whole recording as mono float32, and its rate."""
    import numpy as np

    opened = open_audio(source)
    blocks, frames, rate = [np.empty(0, np.float32)], 0, opened.options["rate"]
    for chunk in opened.chunks:
        blocks.append(chunk.mean(axis=1))
        frames += len(chunk)
        if frames > max_seconds * rate:
            raise TagstreamError(f"Cannot read {_name(source)}: it is over {max_seconds} s long.")
    return np.concatenate(blocks), rate


def _name(source: PathLike | bytes | None) -> PathLike:
    return "the audio" if isinstance(source, bytes) else source or "standard input"


def _read(source: PathLike | bytes | None, rate: int | None, channels: int | None) -> Iterator[Any]:
    """The stream's options, then its chunks. A generator, so that the file closes with it."""
    import soundfile

    try:
        with ExitStack() as files:
            file = files.enter_context(_open(source))
            head = file.read(12)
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
                head = header.data
            suffix = Path(source).suffix.lower() if isinstance(source, str | os.PathLike) else ""
            if not head.startswith(_CONTAINERS) and suffix in ("", ".raw", ".pcm"):
                if head[4:8] == b"ftyp" or head[:4] == b"\x1aE\xdf\xa3":
                    raise TagstreamError(f"it is MP4, M4A or WebM. Convert it: {_CONVERT}")
                if rate is not None:
                    yield {"rate": rate, "channels": channels}
                    yield from chain([head], iter(lambda: file.read1(2 * BLOCK), b""))
                    return
                if not file.seekable() and head[:2] not in _MP3_FRAMES:
                    raise TagstreamError(_NOT_AUDIO)  # at once, as the pipe may never end
            if not file.seekable():  # libsndfile needs to seek in FLAC and MP3
                copy = files.enter_context(tempfile.TemporaryFile())
                copy.write(head)
                shutil.copyfileobj(file, copy)
                file = copy
            file.seek(0)
            yield from _decode(file)
    except soundfile.LibsndfileError as error:
        reason = _NOT_AUDIO if error.code == 1 else f"it is damaged ({error.error_string})"
        raise TagstreamError(f"Cannot read {_name(source)}: {reason}.") from error
    except (OSError, TagstreamError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise TagstreamError(f"Cannot read {_name(source)}: {reason}.") from error


def _open(source: PathLike | bytes | None) -> Any:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    return open(0 if source is None else source, "rb", closefd=source is not None)


def _decode(file: Any) -> Iterator[Any]:
    import soundfile

    class Forward(soundfile.SoundFile):
        # Otherwise soundfile seeks after every read, which garbles MP3 and fails in a FLAC file
        # that does not state its length.
        def seekable(self) -> bool:
            return False

    def seek(offset: int, whence: int) -> None:
        with suppress(OSError, ValueError):  # a damaged header's; it would print a traceback
            file.seek(offset, whence)

    # Without its name, which soundfile would take the format from.
    with Forward(SimpleNamespace(seek=seek, tell=file.tell, readinto=file.readinto)) as sound:
        yield {"rate": sound.samplerate}
        frames = 0
        while len(block := sound.read(BLOCK, "float32", always_2d=True)):
            frames += len(block)
            yield block
        # libsndfile stops without a word where two recordings were joined, or at its own guess at
        # the length of a variable-rate MP3 that states none.
        if sound.format in ("MP3", "OGG") and len(file.read(_TRAILER)) == _TRAILER:
            raise TagstreamError(
                f"only its first {frames / sound.samplerate:.1f} s can be decoded, as it joins "
                f"recordings or misstates its length. Convert it: {_CONVERT}"
            )
