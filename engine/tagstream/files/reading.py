"""Reading text files as people save them."""

import codecs
import gzip
import math
import os
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from tagstream.errors import TagstreamError
from tagstream.files.paths import PathLike, reason

BLOCK = 1 << 18  # bytes
_DOUBTFUL = 0.05  # chardet's confidence


def read_bytes(path: PathLike) -> bytes:
    """A file's bytes, unpacked if its name ends in .gz."""
    with _opened(path) as file:
        return file.read()


def read_chunks(
    path: PathLike | None, encoding: str | None = None, errors: str = "strict"
) -> Iterator[str]:
    """Text as it arrives, without a byte-order mark and with its line ends as they are.

    None is standard input. Unless `encoding` is given, a file's is detected and a pipe's is UTF-8.
    """
    name = "standard input" if path is None else str(path)
    is_file = path is not None and os.path.isfile(path)
    with _opened(path) as file:
        blocks = iter(lambda: file.read(BLOCK) if is_file else file.read1(BLOCK), b"")
        position = 0
        if is_file and encoding is None:
            # Plain ASCII says nothing about the encoding, so the sample starts where it ends.
            while (block := next(blocks, b"")).isascii() and (position or b"\0" not in block):
                if not block:
                    return
                position += len(block)
                yield block.decode()
            sample = block + next(blocks, b"")
            encoding, blocks = _detect(sample, name), chain([sample], blocks)
        yield from _decode(blocks, encoding or "utf-8", errors, name, position)


def read_text(path: PathLike, encoding: str | None = None, errors: str = "strict") -> str:
    return "".join(read_chunks(path, encoding, errors))


def read_lines(path: PathLike, encoding: str | None = None) -> list[str]:
    return list(chain.from_iterable(split_lines(read_chunks(path, encoding))))


def split_lines(chunks: Iterable[str], longest: float = math.inf) -> Iterator[list[str]]:
    """The lines that each chunk completes, without their ends: LF, CR or CRLF."""
    pieces, held, after_return = list[str](), 0, False
    for chunk in filter(None, chunks):
        rest = chunk.removeprefix("\n" * after_return)
        *lines, rest = re.split("\r\n?|\n", rest) if "\r" in rest else rest.split("\n")
        if lines:
            lines[0], pieces, held = "".join([*pieces, lines[0]]), [], 0
        pieces.append(rest)
        held, after_return = held + len(rest), chunk.endswith("\r")
        if max([held, *map(len, lines)]) > longest:
            raise TagstreamError(f"It has a line over {longest} characters long.")
        yield lines
    if held:
        yield ["".join(pieces)]


@contextmanager
def _opened(path: PathLike | None) -> Iterator[Any]:
    try:
        with open(0 if path is None else path, "rb", closefd=path is not None) as file:
            packed = str(path).lower().endswith(".gz")
            yield gzip.GzipFile(fileobj=file, mode="rb") if packed else file
    except (OSError, EOFError, zlib.error) as error:
        name = "standard input" if path is None else path
        raise TagstreamError(f"Cannot read {name}: {reason(error)}.") from error


def _detect(sample: bytes, name: str) -> str:
    # Other encodings seldom spell valid UTF-8, so this is UTF-8, whose faults the decoder names.
    text = sample.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) - broken > broken and "\0" not in text:
        return "utf-8"
    import chardet

    found = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=BLOCK * 5 // 4,
        prefer_superset=True,
        compat_names=False,
    )
    if found["encoding"] is None:
        raise TagstreamError(f"{name} does not look like text. If it is, give its --encoding.")
    if found["confidence"] < _DOUBTFUL:
        doubt = f"{name} is not valid UTF-8; reading it as {found['encoding']} (see --encoding)"
        warnings.warn(doubt, UnicodeWarning, stacklevel=2)
    return found["encoding"]


def _decode(
    blocks: Iterable[bytes], encoding: str, errors: str, name: str, position: int
) -> Iterator[str]:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as zip
        decoder = codecs.getincrementaldecoder(encoding)(errors)
    except (LookupError, UnicodeError) as error:
        raise TagstreamError(f"Unknown encoding {encoding!r}.") from error
    mark = "" if position else "\ufeff"
    for block in chain(blocks, [b""]):
        position += len(block)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            located = isinstance(error, UnicodeDecodeError) and error
            at = f"byte {position - len(located.object) + located.start}" if located else "it"
            raise TagstreamError(
                f"Cannot decode {name}: {at} is not valid {encoding}. Give the right --encoding."
            ) from error
        if text:
            yield text.removeprefix(mark)
            mark = ""
