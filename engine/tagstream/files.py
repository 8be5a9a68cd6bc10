"""Reading text files as people save them, and writing files whole or not at all."""

import gzip
import os
import zlib
from pathlib import Path

from tagstream.errors import TagstreamError

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    """A file's bytes, unpacked if its name ends in .gz."""
    try:
        data = Path(path).read_bytes()
        return gzip.decompress(data) if Path(path).suffix == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        raise TagstreamError(f"Cannot read {path}: {_reason(error)}.") from error


def read_text(path: PathLike, encoding: str | None = None, errors: str = "strict") -> str:
    """A file's text, without a byte-order mark and with its line ends as they are."""
    import charset_normalizer

    data = read_bytes(path)
    if encoding is None:
        match = charset_normalizer.from_bytes(data).best()
        encoding = match.encoding if match else "utf-8"
    try:
        return data.decode(encoding, errors).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise TagstreamError(f"Cannot decode {path}: {error}. Try --encoding.") from error


def read_lines(path: PathLike, encoding: str | None = None) -> list[str]:
    text = read_text(path, encoding).replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def write_atomically(path: PathLike, data: bytes) -> None:
    target = Path(path)
    draft = target.parent / f".{target.name}.{os.urandom(4).hex()}"
    try:
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TagstreamError(f"Cannot write {path}: {_reason(error)}.") from error


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
