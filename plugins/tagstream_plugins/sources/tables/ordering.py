"""Rows oldest first: a file's are sorted, and a pipe's must come so."""

import math
import sqlite3
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tagstream.errors import TagstreamError
from tagstream_plugins.sources.tables import cells
from tagstream_plugins.sources.tables.reader import Row, Table, at_line

BLOCK = 4096  # rows a chunk, so that a long file's labels are written as they are made
_CENTURY = 90 * 365 * 86_400  # a gap this long comes from two-digit years


class Sorted:
    """All of a file's rows, checked. SQLite sorts them, in a temporary file if there are many."""

    def __init__(self, rows: Iterable[Row], table: Table) -> None:
        stamps = [t for t in map(table.layout.time_of, table.sample) if not cells.is_missing(t)]
        counted = all(cells.CLOCK.fullmatch(time) or cells.marks(time) for time in stamps)
        self.dated = bool(stamps) and (not counted or all(map(table.times, stamps)))
        self.layout, self._way = table.layout, 0.0
        self._store = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._store.close)
        self._store.execute("CREATE TABLE rows (instant, time, numbers)")
        keyed = self._by_date(rows) if self.dated else self._as_they_run(rows)
        records = ((key, time, array("d", values).tobytes()) for key, time, values in keyed)
        try:
            self.count = self._store.executemany(
                "INSERT INTO rows VALUES (?,?,?)", records
            ).rowcount
        except sqlite3.OperationalError as error:
            raise TagstreamError(f"Cannot sort its rows in TMPDIR: {error}.") from error

    def blocks(self) -> Iterator[tuple[np.ndarray, list[str] | None]]:
        """Values [rows, columns] and their times. Equal times turn round with the file."""
        order = "DESC" if self._way < 0 else "ASC"
        found = self._store.execute(
            f"SELECT time, numbers FROM rows ORDER BY instant, rowid {order}"
        )
        while block := found.fetchmany(BLOCK):
            times, numbers = zip(*block, strict=True)
            values = np.frombuffer(bytearray().join(numbers)).reshape(len(block), -1)
            yield values, list(times) if self.layout.time else None

    def end(self, last: bool) -> tuple[float, str]:
        """The first or last row's instant and time."""
        query = f"SELECT {'max' if last else 'min'}(instant), time FROM rows"
        return self._store.execute(query).fetchone()

    def _by_date(self, rows: Iterable[Row]) -> Iterator[tuple[float, str, Sequence[float]]]:
        before = None
        for line, values, _, time, times in rows:
            if not times:
                raise at_line(line, f"{time!r} is not a date like the others.")
            [moment] = times.values()
            instant = cells.instant(moment)
            step, before = 0 if before is None else instant - before, instant
            if abs(step) > _CENTURY:
                raise at_line(line, f"the century of {time!r} is unclear; save years in full.")
            self._way += step
            yield instant, cells.spell(moment), values

    def _as_they_run(self, rows: Iterable[Row]) -> Iterator[tuple[float, str, Sequence[float]]]:
        """Clocks and counts may start again, so they can only show which way the file runs."""
        before = None
        for row in rows:
            key = len(row.time.partition(".")[0]), row.time
            self._way += (key > before) - (key < before) if before else 0
            before = key
            yield 0, row.time, row.values


class Onward:
    """Follows a pipe's times. Its rows also show which order of day and month they are in."""

    def __init__(self, table: Table) -> None:
        self.table, self.advanced = table, False
        self.latest = dict.fromkeys(table.orders, -math.inf)

    def time_of(self, row: Row) -> str | None:
        """As written if it is no date, or not yet a sure one. None if it is out of order."""
        if not row.times:
            return row.time
        instants = {order: cells.instant(found) for order, found in row.times.items()}
        onward = [order for order in instants if instants[order] >= self.latest[order]]
        if not onward and not self.advanced:
            raise at_line(
                row.line, "the rows run newest first; give the file by name to sort them."
            )
        if not onward:
            return None
        self.advanced |= -math.inf < self.latest[onward[0]] < instants[onward[0]]
        self.table.orders, self.latest = onward, instants
        first, last = row.times[onward[0]], row.times[onward[-1]]
        return cells.spell(first) if first == last else row.time
