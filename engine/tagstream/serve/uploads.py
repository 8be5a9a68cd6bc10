"""A file's bytes, read as the command line reads the file."""

import ctypes
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from tagstream.channels import Input, Source
from tagstream.errors import TagstreamError
from tagstream.pipeline.labels import Labels
from tagstream.pipeline.model import Model

BLOCK = 4096  # characters or prices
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
            raise TagstreamError(SCRATCH_PATH.sub(lambda _: name, str(error))) from error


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


def in_blocks(opened: Input) -> Iterator[Any]:
    for chunk in opened.chunks:
        if isinstance(chunk, str | list):
            yield from (chunk[at : at + BLOCK] for at in range(0, len(chunk), BLOCK))
        else:
            yield chunk


def labels_by_block(model: Model, opened: Input) -> Iterator[Labels]:
    stream = model.stream(**opened.options)
    for chunk in opened.warm_up:
        stream.feed(chunk)
    for chunk in chain(in_blocks(opened), [None]):
        yield stream.flush() if chunk is None else stream.feed(chunk)
