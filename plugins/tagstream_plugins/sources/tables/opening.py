"""A table from a file or a pipe, as blocks of values with their times."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.files import PathLike, read_chunks, split_lines
from tagstream_plugins.sources.tables.layout import Chooser
from tagstream_plugins.sources.tables.ordering import Onward, Sorted
from tagstream_plugins.sources.tables.reader import HEAD, Row, Table

LONGEST_LINE = 1 << 16
TITLES = 200  # lines that may come before a pipe's data
NAMED_SKIPS = 5


def open_file(path: PathLike, choose: Chooser, reading: Any) -> tuple[Sorted | None, int]:
    """Its rows, or None if it is blank, and how many were skipped."""
    # What cannot be read twice, such as a named pipe, is held.
    held = None if os.path.isfile(path) else list(read_chunks(path, reading.encoding))
    skipped = 0

    def lines() -> Iterator[str]:
        chunks = read_chunks(path, reading.encoding) if held is None else held
        return chain.from_iterable(split_lines(chunks, LONGEST_LINE))

    def usable(rows: Iterable[Row]) -> Iterator[Row]:
        nonlocal skipped
        for row in rows:
            if choose.complaint(row.values, row.texts):
                skipped += 1
            else:
                yield row

    with _named(str(path)):
        rest = lines()
        head = list(islice(rest, HEAD))
        if not (table := Table.of(head, choose, reading, live=False)):
            if not any(map(str.strip, chain(head, rest))):
                return None, 0
            raise TagstreamError(f"It holds no {choose.things}.")
        table.survey(lines)
        found = Sorted(usable(table.rows(chain(head[table.first :], rest), table.first)), table)
        if not found.count:
            raise TagstreamError(f"It holds no usable {choose.things}.")
    return found, skipped


def read_live(
    chunks: Iterable[str], choose: Chooser, reading: Any, name: str
) -> Iterator[tuple[np.ndarray, list[str] | None, int]]:
    """For the lines of each chunk: their values, their times, and the lines skipped so far."""
    with _named(name):
        blocks, head = split_lines(chunks, LONGEST_LINE), list[str]()
        table, rest = _await_layout(blocks, head, choose, reading)
        if table is None:
            return
        onward, before, skipped = Onward(table), table.first, 0
        for lines in chain([[head[-1], *rest]], blocks):
            values, times, fault = [], [], None
            try:
                for row in table.rows(lines, before):
                    complaint = choose.complaint(row.values, row.texts)
                    if not complaint and (time := onward.time_of(row)) is not None:
                        values.append(row.values)
                        times.append(time)
                    elif (skipped := skipped + 1) <= NAMED_SKIPS:
                        complaint = complaint or f"{row.time!r} is earlier than the line before"
                        warnings.warn(
                            f"{name}: line {row.line} skipped: {complaint}.", stacklevel=2
                        )
            except TagstreamError as error:
                fault = error  # the lines before it count, however they were cut
            if values or skipped:
                block = np.reshape(values, (len(values), len(table.layout.values)))
                yield block, times if table.layout.time else None, skipped
            if fault:
                raise fault
            before += len(lines)
    if skipped > NAMED_SKIPS:
        warnings.warn(f"{name}: skipped {skipped} lines in all.", stacklevel=2)


def _await_layout(
    blocks: Iterator[list[str]], head: list[str], choose: Chooser, reading: Any
) -> tuple[Table | None, list[str]]:
    """Add lines to `head` up to the first of data. Give the rest of that line's block too."""
    for lines in blocks:
        for used, line in enumerate(lines, 1):
            head.append(line)
            if table := Table.of(head, choose, reading, live=True):
                return table, lines[used:]
            if len(head) >= TITLES:
                raise TagstreamError(f"There are no {choose.things} in its first {TITLES} lines.")
    if any(map(str.strip, head)):
        raise TagstreamError(f"It holds no {choose.things}.")
    return None, []


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except TagstreamError as error:
        if str(error).startswith(("Cannot read", "Cannot decode", f"{name} ")):  # it is named
            raise
        raise TagstreamError(f"{name}: {error}") from error
