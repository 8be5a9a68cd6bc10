"""What a reader is given: one file's lines, and what the user said about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from tagstream.files import read_chunks, split_lines

HEAD = 50_000  # lines that a layout is judged from


@dataclass(frozen=True)
class File:
    path: Path
    task: str
    encoding: str | None = None
    text_column: str | None = None
    tag_column: str | None = None
    offsets: str | None = None

    @property
    def name(self) -> str:
        return str(self.path)

    @cached_property
    def _lines(self) -> Iterator[str]:
        return chain.from_iterable(split_lines(read_chunks(self.path, self.encoding)))

    @cached_property
    def head(self) -> list[str]:
        return list(islice(self._lines, HEAD))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, read as it is needed. It can be gone through once."""
        return enumerate(chain(self.head, self._lines), 1)
