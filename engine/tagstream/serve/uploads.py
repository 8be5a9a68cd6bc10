"""A file's bytes, read as the command line reads the file."""

import ctypes
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tagstream.channels import Format, Input, Source
from tagstream.errors import TagstreamError
from tagstream.pipeline.labels import NO_LABELS, Labels
from tagstream.pipeline.model import Model

_BLOCKS: dict[type, int] = {str: 4096, list: 256, bytes: 1 << 14}  # lists hold prices
SCRATCH_PATH = re.compile(r"/proc/self/fd/\d+|\S+tagstream-upload")
if sys.platform == "linux":
    _LIBC = ctypes.CDLL(None, use_errno=True)


@contextmanager
def open_bytes(source: Source, data: bytes, options: Any, name: str) -> Iterator[Input]:
    """`name` stands for the file in error messages."""
    with _scratch_file() as path:
        path.write_bytes(data)
        try:
            yield source.open(path, options)
        except TagstreamError as error:
            error.args = (SCRATCH_PATH.sub(lambda _: name, str(error)),)
            raise


@contextmanager
def _scratch_file() -> Iterator[Path]:
    """Sources read paths. On Linux this one is in memory, so users' text touches no disk."""
    if sys.platform == "linux":
        # Not os.memfd_create: a Python built against an old C library, as conda's is, lacks it.
        descriptor = _LIBC.memfd_create(b"upload", 1)  # MFD_CLOEXEC
        if descriptor < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        with open(descriptor, "rb") as file:
            yield Path(f"/proc/self/fd/{file.fileno()}")
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, "tagstream-upload")


def in_blocks(chunks: Iterable[Any]) -> Iterator[Any]:
    """Each takes a model a few milliseconds."""
    for chunk in chunks:
        if size := _BLOCKS.get(type(chunk)):
            yield from (chunk[at : at + size] for at in range(0, len(chunk), size))
        else:
            yield chunk


def labels_by_block(model: Model, opened: Input, out: Format | None = None) -> Iterator[Labels]:
    """They also go to `out`."""
    stream = model.stream(**opened.options)
    for chunk in in_blocks(opened.warm_up):
        stream.feed(chunk)
        yield NO_LABELS
    for chunk in in_blocks(opened.chunks):
        labels = stream.flush() if chunk is None else stream.feed(chunk)
        if out:
            out.write(labels, chunk, stream)
        yield labels
    labels = stream.close()
    if out:
        out.write(labels, None, None)
        out.close()
    yield labels
