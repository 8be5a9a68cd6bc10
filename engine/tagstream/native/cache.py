"""Where machine code is kept between runs. Any trouble with it only means compiling again."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tagstream.errors import TagstreamError
from tagstream.files import write_atomically


def read(source: str, name: str, key: bytes) -> bytes | None:
    """What was saved as `name`, if it is whole and was made from the same `key`."""
    for folder in _folders(source):
        with suppress(OSError):
            saved = (folder / name).read_bytes()
            if saved[:32] == _seal(key, saved[32:]):
                return saved[32:]
    return None


def write(source: str, name: str, key: bytes, data: bytes) -> bool:
    for folder in _folders(source):
        with suppress(OSError, TagstreamError):
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, _seal(key, data) + data)
            return True
    return False


def _seal(key: bytes, data: bytes) -> bytes:
    return hashlib.sha256(key + data).digest()


def _folders(source: str) -> Iterator[Path]:
    """All are read, even those that cannot be written, as in an image."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "tagstream")
        return
    yield Path(source).parent / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("tagstream")
