"""Samples with no header, which only the user can describe."""

import io
from collections.abc import Iterator

import numpy as np

from tagstream.errors import TagstreamError

_READ, _JUDGED = 1 << 16, 1 << 13  # bytes


def read_raw(file: io.BufferedIOBase, head: bytes, codec: str | None) -> Iterator[bytes]:
    """The bytes as they arrive. Unless a codec was named, they must look like 16-bit PCM."""
    data, unjudged = head, b""
    while data:
        yield data
        data = file.read1(_READ)
        unjudged += b"" if codec else data
        if len(unjudged) >= _JUDGED or not data:
            if _has_one_byte_samples(unjudged[: len(unjudged) // 2 * 2]):
                raise TagstreamError(
                    "its samples are not 16-bit PCM, but a byte each. For telephone audio give "
                    "--codec mulaw or --codec alaw; to insist, --codec pcm"
                )
            unjudged = b""


def _has_one_byte_samples(data: bytes) -> bool:
    """Sound's low bytes are spread evenly and its high bytes are not. Here both are alike, and
    uneven; and unlike silence, they would be loud."""
    if len(data) < _JUDGED // 4 or np.frombuffer(data, "<i2").std() < 8000:
        return False
    low, high = (
        np.bincount(half >> 3, minlength=32) / len(half)
        for half in np.frombuffer(data, np.uint8).reshape(-1, 2).T
    )
    return bool(3 * abs(low - high).sum() < abs(low - 1 / 32).sum() > 0.3)
