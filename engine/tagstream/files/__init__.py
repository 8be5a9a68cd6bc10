"""Finding, reading and writing users' files."""

from tagstream.files.paths import PathLike, check_readable, check_writable, files_in, visible
from tagstream.files.reading import read_bytes, read_chunks, read_lines, read_text, split_lines
from tagstream.files.writing import write_atomically

__all__ = [
    "PathLike",
    "check_readable",
    "check_writable",
    "files_in",
    "read_bytes",
    "read_chunks",
    "read_lines",
    "read_text",
    "split_lines",
    "visible",
    "write_atomically",
]
