"""The one reader of tables: lines in, rows of numbers out, in flat memory.

A pipe has only its past to go by. A file is read the same way, once `survey` has looked ahead to
settle how its numbers and dates are written.
"""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any, NamedTuple

from tagstream.errors import TagstreamError
from tagstream_plugins.sources.tables import cells, layout
from tagstream_plugins.sources.tables.layout import Chooser, Layout

HEAD = 1000  # lines that a file's layout is judged from
MOST_COLUMNS = 2000


class Row(NamedTuple):
    """`times` holds the time as it reads with the day first (True) or not, where it does."""

    line: int
    values: list[float]
    texts: list[str]
    time: str
    times: dict[bool, datetime]


class Table:
    def __init__(
        self,
        separator: str,
        where: Layout,
        header: Sequence[str],
        first: int,
        sample: list[list[str]],
    ) -> None:
        """`first` is the number of lines before the data, and `sample` the data's first rows."""
        self.separator, self.layout, self.header, self.first = separator, where, header, first
        self.sample = sample
        self.mark: str | None = None
        self.orders = [False, True]
        self.symbol = ""

    @classmethod
    def of(cls, head: list[str], choose: Chooser, reading: Any, live: bool) -> "Table | None":
        """None if the head has no data yet. If `live`, only its last line may be data."""
        if live and cells.is_missing(head[-1]):
            return None
        separator = layout.separator(
            head, head[-1:] if live else head, bool(reading.decimal and choose.may_be_alone)
        )
        # A line at a time, as the head may end within a quoted cell.
        rows = [list(map(cells.clean, next(_split([line], separator, False), []))) for line in head]
        if (width := max(map(len, rows), default=0)) > MOST_COLUMNS:
            raise TagstreamError(f"A line has {width} fields, too many for a table.")
        if live and not (
            any(map(cells.is_value, rows[-1][:1])) or sum(map(cells.is_value, rows[-1])) > 1
        ):
            return None
        top = layout.find_header(rows)
        header = rows[top] if top >= 0 else []
        body = [i for i in range(top + 1, len(rows)) if _is_data(rows[i], header)]
        first = next((i for i in body if any(map(cells.is_value, rows[i]))), None)
        if first is None:
            return None
        names = layout.with_tickers(header, rows[body[0]]) if body[0] < first else header
        first = len(rows) - 1 if live else first if any(header[1:]) else body[0]
        if not (sample := [rows[i] for i in body if i >= first]):
            return None
        table = cls(separator, Layout.of(names, sample, choose), header, first, sample)
        table.mark = reading.decimal
        table.orders = [reading.dates == "day-first"] if reading.dates else table.orders
        return table

    def picked(self, lines: Iterable[str], before: int) -> Iterator[tuple[int, list[str], str]]:
        """Each row's line, its chosen cells and its time. So many lines came `before` these."""
        rows = _split(lines, self.separator, True)
        try:
            for row in rows:
                if _is_data(row := list(map(cells.clean, row)), self.header):
                    texts, time, symbol = self.layout.pick(row)
                    self.symbol = self.symbol or symbol
                    if symbol and symbol != self.symbol:
                        raise TagstreamError(
                            f"it mixes several series ({self.symbol}, {symbol}); split it."
                        )
                    yield before + rows.line_num, texts, time
        except csv.Error as error:
            raise at_line(before + rows.line_num, f"this is not a table: {error}.") from error
        except TagstreamError as error:
            raise at_line(before + rows.line_num, error) from error

    def rows(self, lines: Iterable[str], before: int) -> Iterator[Row]:
        for line, texts, time in self.picked(lines, before):
            self.mark = self.mark or cells.decimal_mark(texts)
            try:
                values = [cells.number(text, self.mark, self.separator) for text in texts]
            except TagstreamError as error:
                raise at_line(line, error) from error
            yield Row(line, values, texts, time, self.times(time) if time else {})

    def times(self, time: str) -> dict[bool, datetime]:
        if len(self.orders) > 1 and not cells.depends_on_order(time):
            return dict.fromkeys(self.orders, found) if (found := cells.moment(time, False)) else {}
        return {order: found for order in self.orders if (found := cells.moment(time, order))}

    def survey(self, again: Any) -> None:
        """Settle the decimal mark and the dates' order. `again()` gives the file's lines anew."""

        def body() -> Iterator[tuple[int, list[str], str]]:
            return self.picked(islice(again(), self.first, None), self.first)

        others = (x for row in self.sample for i, x in enumerate(row) if i not in self.layout.time)
        own = (text for _, texts, _ in body() for text in texts)
        self.mark = self.mark or cells.decimal_mark(chain(own, others))
        stamps = (self.layout.time_of(row) for row in self.sample)
        if len(self.orders) > 1:
            unclear = any(map(cells.depends_on_order, stamps))
            self.orders = [self._order_of_dates(body()) if unclear else False]

    def _order_of_dates(self, body: Iterable[tuple[int, list[str], str]]) -> bool:
        """The one that makes every date real, or else the one that makes them run one way."""
        latest, doubt = dict[bool, float](), None
        ways: dict[bool, set[float]] = {False: set(), True: set()}
        for line, _, time in body:
            times = self.times(time)
            if len(times) == 1:
                return next(iter(times))
            for order, instant in ((order, cells.instant(at)) for order, at in times.items()):
                if step := instant - latest.get(order, instant):
                    ways[order].add(math.copysign(1, step))
                latest[order] = instant
            doubt = doubt or (times and times[False] != times[True] and (line, time))
        running = [order for order, seen in ways.items() if len(seen) < 2]
        if doubt and len(running) != 1:
            advice = "Give --dates day-first or --dates month-first."
            raise at_line(doubt[0], f"{doubt[1]!r} may put the day or the month first. {advice}")
        return bool(doubt) and running[0]


def at_line(line: int, complaint: object) -> TagstreamError:
    return TagstreamError(f"line {line}: {complaint}")


def _split(lines: Iterable[str], separator: str, strict: bool) -> Any:
    if separator == layout.SPACES:
        lines, separator = ("\t".join(line.split()) for line in lines), "\t"
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _is_data(row: Sequence[str], header: Sequence[str]) -> bool:
    repeated = row == header and len(header) > 1  # a lone "null" may have passed for a header
    return any(row) and not repeated and not layout.is_comment(row)
