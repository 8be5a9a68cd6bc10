"""Uncompressed WAV as it arrives. libsndfile decodes the samples; this finds where they lie.

A recorder that writes to a pipe, or that crashed, leaves its length fields zero, huge or stale,
and FFmpeg and libsndfile would silently stop there.
"""

from __future__ import annotations

import io
import math
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tagstream.errors import TagstreamError

if TYPE_CHECKING:
    import numpy as np

MAX_HEADER = 1 << 26
_READ = 1 << 17
_WIDTHS = {
    "PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4,
    "FLOAT": 4, "DOUBLE": 8, "ULAW": 1, "ALAW": 1,
}  # fmt: skip


@dataclass(frozen=True)
class Header:
    data: bytes
    rate: int
    channels: int
    subtype: str
    length: int  # of the samples in bytes, as stated
    trailer: int  # bytes of other chunks after the samples; if there are any, `length` is true

    @property
    def is_plain(self) -> bool:
        return self.subtype in _WIDTHS


def read_header(file: io.BufferedIOBase, head: bytes) -> Header:
    """Read from the first 12 bytes, `head`, up to the first sample."""
    import soundfile

    data = bytearray(head)
    while len(chunk := file.read(8)) == 8 and chunk[:4] != b"data":
        size = _size(chunk)
        if len(data) + size > MAX_HEADER or not any(chunk[:4]):
            break
        data += chunk + file.read(size + size % 2)
    if len(chunk) < 8 or chunk[:4] != b"data":
        raise TagstreamError("its WAV header is damaged or cut short")
    data += chunk
    length = _size(chunk)
    trailer = _size(head) + 8 - len(data) - length - length % 2
    if not (length and 8 <= trailer <= MAX_HEADER):
        trailer = 0
    with suppress(soundfile.LibsndfileError), soundfile.SoundFile(io.BytesIO(data)) as info:
        return Header(bytes(data), info.samplerate, info.channels, info.subtype, length, trailer)
    return Header(bytes(data), 0, 0, "", length, trailer)  # FFmpeg may know its codec


def read_samples(file: io.BufferedIOBase, header: Header) -> Iterator[np.ndarray]:
    """Blocks of float32 [frames, channels]. Files joined end to end are read in turn."""
    while True:
        after = yield from _read_data(file, header)
        if not after:
            return
        rate, header = header.rate, read_header(file, after)
        if header.rate != rate or not header.is_plain:
            raise TagstreamError("it joins WAV files of different kinds. Give them one by one")


def _read_data(file: io.BufferedIOBase, header: Header) -> Generator[np.ndarray, None, bytes]:
    """One file's samples. Returns the first 12 bytes of the next file, if there is one."""
    import soundfile

    frame = _WIDTHS[header.subtype] * header.channels
    left: float = header.length
    held = b""
    while True:
        if left:
            data = file.read1(int(min(left, _READ)))
            left -= len(data)
        else:
            padding = file.read(header.length % 2)
            file.read(header.trailer)
            data = file.read(12)
            if data.startswith(b"RIFF"):
                return data
            if header.trailer or not data or data.startswith((b"TAG", b"ID3", b"LIST", b"id3 ")):
                return b""
            data, left = padding + data, math.inf  # the length was not true
        if not data:
            return b""
        data = held + data
        whole = len(data) - len(data) % frame
        held = data[whole:]
        if whole:
            yield soundfile.read(
                io.BytesIO(data[:whole]), dtype="float32", always_2d=True, format="RAW",
                subtype=header.subtype, samplerate=header.rate, channels=header.channels,
                endian="LITTLE",
            )[0]  # fmt: skip


def _size(chunk: bytes) -> int:
    return int.from_bytes(chunk[4:8], "little")
