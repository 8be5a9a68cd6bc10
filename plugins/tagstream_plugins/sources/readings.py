"""Tables of readings, for an HMM: several columns, any sign, and perhaps gaps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagstream.channels import Input, Source
from tagstream.errors import TagstreamError
from tagstream.files import PathLike, read_chunks
from tagstream.plugins.options import option
from tagstream_plugins.sources.prices import PriceSource, Reading, check_history

if TYPE_CHECKING:
    from tagstream.hmm import HMM, Readings
    from tagstream_plugins.sources.tables.ordering import Sorted


@dataclass(frozen=True)
class TableReading(Reading):
    columns: str | None = option(
        None, "an HMM's columns, by name or number, with commas between (default: all of numbers)"
    )


class ReadingSource(Source):
    @dataclass(frozen=True)
    class Options(TableReading, PriceSource.Options):
        pass

    def __init__(self, model: HMM | None = None) -> None:
        self.needs = (model.columns, model.emissions.dimensions) if model else ((), None)

    def open(self, path: Path | None, options: Options) -> Input:
        from tagstream.hmm import Readings
        from tagstream_plugins.sources.tables.opening import read_live

        history = open_table(options.history, options, *self.needs) if options.history else None
        if path is None or not path.is_file():
            chunks, name = read_chunks(path, options.encoding), str(path or "standard input")
            blocks = read_live(chunks, _features(options, *self.needs), options, name)
            return Input((Readings(*block[:2]) for block in blocks), warm_up=_blocks(history))
        table = open_table(path, options, *self.needs)
        check_history(history, table, path)
        return Input(_blocks(table), warm_up=_blocks(history))


def open_table(
    path: PathLike, reading: TableReading, names: Sequence[str], count: int | None
) -> Sorted | None:
    from tagstream_plugins.sources.tables.opening import open_file

    return open_file(path, _features(reading, names, count), reading)[0]


def _features(reading: TableReading, names: Sequence[str], count: int | None) -> Any:
    from tagstream_plugins.sources.tables.columns import Features

    wanted = reading.columns.split(",") if reading.columns else [*filter(None, [reading.column])]
    if wanted and count not in (None, len(wanted)):
        raise TagstreamError(f"The model takes {count} columns, not {len(wanted)}.")
    return Features(wanted or names, count)


def _blocks(table: Sorted | None) -> Iterator[Readings]:
    from tagstream.hmm import Readings

    return (Readings(*block) for block in (table.blocks() if table else ()))
