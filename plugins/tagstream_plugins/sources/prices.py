"""Prices from files as people save them, and from standard input line by line."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tagstream.channels import Input, Source
from tagstream.errors import TagstreamError
from tagstream.files import PathLike, read_chunks
from tagstream.plugins.options import option

if TYPE_CHECKING:
    from tagstream_plugins.sources.tables.ordering import Sorted
    from tagstream_plugins.tokenizers.prices import Ticks


@dataclass(frozen=True)
class Reading:
    """What a file may leave open."""

    column: str | None = option(None, "the price column's name or number (default: the close)")
    dates: Literal["day-first", "month-first"] | None = option(None, "how to read 01/02/2024")
    decimal: Literal["point", "comma"] | None = option(None, "the decimal mark")
    encoding: str | None = option(None, "a file's is detected, and a pipe's is UTF-8")


def read_prices(path: PathLike, reading: Reading | None = None) -> Ticks:
    """A file's adjusted closes, or else its closes, oldest first and with ISO 8601 times."""
    import numpy as np

    from tagstream_plugins.tokenizers.prices import Ticks

    table, skipped = _open(path, reading or Reading())
    if not table:
        return Ticks.of([])
    prices, times = zip(*table.blocks(), strict=True)
    every = [time for block in times for time in block] if table.layout.time else None
    return Ticks(np.concatenate(prices)[:, 0], every, skipped)


def follow_prices(chunks: Iterable[str], reading: Reading, name: str) -> Iterator[Ticks]:
    """Each line's price as soon as the line arrives."""
    from tagstream_plugins.sources.tables.columns import Price
    from tagstream_plugins.sources.tables.opening import read_live
    from tagstream_plugins.tokenizers.prices import Ticks

    for values, times, skipped in read_live(chunks, Price(reading.column), reading, name):
        yield Ticks(values[:, 0], times, skipped)


class PriceSource(Source):
    @dataclass(frozen=True)
    class Options(Reading):
        history: str | None = option(None, "a file of earlier rows, to warm up on silently")

    def open(self, path: Path | None, options: Options) -> Input:
        history, warm_up = (
            (None, ()) if options.history is None else _ticks(options.history, options)
        )
        if path is None or not path.is_file():
            chunks, name = read_chunks(path, options.encoding), str(path or "standard input")
            return Input(follow_prices(chunks, options, name), warm_up=warm_up)
        table, ticks = _ticks(path, options)
        check_history(history, table, path)
        return Input(ticks, warm_up=warm_up)


def check_history(history: Sorted | None, table: Sorted | None, path: Path) -> None:
    """Clocks and counts may start again, so only dates can say that it is later."""
    if history and table and history.dated and table.dated:
        last, first = history.end(last=True), table.end(last=False)
        if last[0] > first[0]:
            raise TagstreamError(
                f"The history runs to {last[1]}, but {path} starts at {first[1]}: "
                "the labels would know the future."
            )


def _open(path: PathLike, reading: Reading) -> tuple[Sorted | None, int]:
    from tagstream_plugins.sources.tables.columns import Price
    from tagstream_plugins.sources.tables.opening import open_file

    return open_file(path, Price(reading.column), reading)


def _ticks(path: PathLike, reading: Reading) -> tuple[Sorted | None, Iterable[Ticks]]:
    from tagstream_plugins.tokenizers.prices import Ticks

    table, skipped = _open(path, reading)
    if skipped:
        rows = f"{skipped} row{'s' * (skipped > 1)}"
        warnings.warn(f"{path}: skipped {rows} without a usable price.", stacklevel=2)
    blocks = table.blocks() if table else ()
    return table, (Ticks(values[:, 0], times, skipped) for values, times in blocks)
