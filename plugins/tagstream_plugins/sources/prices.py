"""Prices from files as people save them, and from standard input line by line."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tagstream.channels import Input, Source
from tagstream.errors import TagstreamError
from tagstream.files import PathLike, read_chunks, read_text
from tagstream.plugins.options import option

if TYPE_CHECKING:
    from tagstream_plugins.tokenizers.prices import Ticks

BLOCK = 4096  # ticks a chunk, so that a long file's calls are written as they are made


@dataclass(frozen=True)
class Reading:
    """What a file may leave open."""

    column: str | None = option(None, "the price column's name or number (default: the close)")
    dates: Literal["day-first", "month-first"] | None = option(None, "how to read 01/02/2024")
    decimal: Literal["point", "comma"] | None = option(None, "the decimal mark")
    encoding: str | None = option(None, "a file's is detected, and a pipe's is UTF-8")


def read_prices(path: PathLike, reading: Reading | None = None) -> Ticks:
    """A file's adjusted closes, or else its closes, oldest first and with ISO 8601 times."""
    from tagstream_plugins.sources.price_tables.whole import read_table

    reading = reading or Reading()
    text = read_text(path, reading.encoding)
    try:
        return read_table(text, reading)
    except TagstreamError as error:
        raise TagstreamError(f"{path}: {error}") from error


class PriceSource(Source):
    @dataclass(frozen=True)
    class Options(Reading):
        history: str | None = option(None, "a file of earlier prices, to warm up on silently")

    def open(self, path: Path | None, options: Options) -> Input:
        from tagstream_plugins.sources.price_tables.live import read_live

        history = [] if options.history is None else [_read_aloud(options.history, options)]
        if path is None or not path.is_file():
            chunks = read_chunks(path, options.encoding)
            return Input(read_live(chunks, options, str(path or "standard input")), warm_up=history)
        ticks = _read_aloud(path, options)
        for earlier in history:
            if earlier.times and ticks.times and _is_later(earlier.times[-1], ticks.times[0]):
                raise TagstreamError(
                    f"The history runs to {earlier.times[-1]}, but {path} starts at "
                    f"{ticks.times[0]}: the calls would know the future."
                )
        return Input(ticks.blocks(BLOCK), warm_up=history)


def _is_later(one: str, other: str) -> bool:
    """Clocks and counts may start again, so only dates can say."""
    from tagstream_plugins.sources.price_tables import cells

    first, second = (cells.is_date(time) and cells.moment(time, False) for time in (one, other))
    return bool(first and second and cells.instant(first) > cells.instant(second))


def _read_aloud(path: PathLike, reading: Reading) -> Ticks:
    ticks = read_prices(path, reading)
    if ticks.skipped:
        rows = f"{ticks.skipped} row{'s' * (ticks.skipped > 1)}"
        warnings.warn(f"{path}: skipped {rows} without a usable price.", stacklevel=2)
    return ticks
