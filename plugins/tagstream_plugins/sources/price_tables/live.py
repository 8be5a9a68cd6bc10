"""Prices from a pipe: each line is passed on as it arrives, so only earlier lines can help."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator

from tagstream.errors import TagstreamError
from tagstream_plugins.sources.price_tables import cells, layout
from tagstream_plugins.sources.price_tables.layout import Layout
from tagstream_plugins.sources.price_tables.whole import HEAD, at_line, choose_separator, split
from tagstream_plugins.sources.prices import Reading
from tagstream_plugins.tokenizers.prices import Ticks

LONGEST_LINE = 1 << 16
NAMED_SKIPS = 5


def read_live(chunks: Iterable[str], reading: Reading, name: str) -> Iterator[Ticks]:
    feed = _Feed(reading, name)
    for lines in _whole_lines(chunks, name):
        prices, times, fault = [], [], None
        try:
            for price, time in feed.take(lines):
                prices.append(price)
                times.append(time)
        except TagstreamError as error:
            fault = error
        if prices or feed.skipped:  # the lines before a fault count, however they were cut
            yield Ticks(prices, times if feed.table and feed.table.time else None, feed.skipped)
        if fault:
            raise TagstreamError(f"{name}: {fault}") from fault
    if feed.skipped > NAMED_SKIPS:
        warnings.warn(f"{name}: skipped {feed.skipped} lines in all.", stacklevel=2)
    if feed.table is None and any(map(str.strip, feed.head)):
        raise TagstreamError(f"{name}: It holds no prices.")


def _whole_lines(chunks: Iterable[str], name: str) -> Iterator[list[str]]:
    rest, after_return = "", False
    for chunk in chunks:
        *lines, rest = re.split("\r\n?|\n", rest + chunk.removeprefix("\n" * after_return))
        after_return = chunk.endswith("\r")
        if len(rest) > LONGEST_LINE:
            raise TagstreamError(f"{name} has a line over {LONGEST_LINE} characters long.")
        yield lines
    yield [rest] if rest else []


class _Feed:
    def __init__(self, reading: Reading, name: str) -> None:
        self.reading, self.name = reading, name
        self.mark: str | None = reading.decimal
        self.table: Layout | None = None
        self.head: list[str] = []
        self.line = self.skipped = 0
        self.separator = self.symbol = ""
        self.orders = [reading.dates == "day-first"] if reading.dates else [False, True]
        self.latest = dict.fromkeys(self.orders, -math.inf)
        self.advanced = False

    def take(self, lines: list[str]) -> Iterator[tuple[float, str]]:
        while lines and self.table is None:
            if not self._find_layout(lines[0]):
                self.line, lines = self.line + 1, lines[1:]
        if not lines:
            return
        for row in split(lines, self.separator):
            self.line += 1
            if any(row) and not layout.is_comment(row):
                with at_line(self.line):
                    tick = self._tick(row)
                if tick:
                    yield tick

    def _find_layout(self, line: str) -> bool:
        """True if this is the first line of data."""
        if not cells.is_missing(line):
            known = [text for text in self.head[-1:] if text.strip()]
            plain = known and not re.search(r"[\t;|,]", known[0]) and cells.marks(line.strip())
            self.separator = (
                layout.NO_SEPARATOR if plain else choose_separator([line], self.reading)
            )
            *above, row = split([*self.head, line], self.separator)
            if cells.is_value(row[0]) or sum(map(cells.is_value, row)) > 1:
                top = layout.find_header([*above, row])
                self.table = Layout.of(above[top] if top >= 0 else [], [row], self.reading.column)
                return True
        if len(self.head) >= HEAD:
            raise TagstreamError(f"There is no price in its first {HEAD} lines.")
        self.head.append(line)
        return False

    def _tick(self, row: list[str]) -> tuple[float, str] | None:
        assert self.table is not None
        text, time, symbol = self.table.pick(row)
        self.symbol = self.symbol or symbol
        if symbol and symbol != self.symbol:
            raise TagstreamError(f"{symbol!r} follows {self.symbol!r}; send one series at a time.")
        self.mark = self.mark or cells.decimal_mark([text])
        price = cells.number(text, self.mark, self.separator)
        if not 0 < price < math.inf:
            self._skip(f"{text!r} is no price" if text else "it has no price")
            return None
        times = {order: found for order in self.orders if (found := cells.moment(time, order))}
        if not times:
            return price, time
        instants = {order: cells.instant(found) for order, found in times.items()}
        onward = [order for order in times if instants[order] >= self.latest[order]]
        if not onward and not self.advanced:
            raise TagstreamError("the rows run newest first; give the file by name to sort them.")
        if not onward:
            self._skip(f"{time!r} is earlier than the line before")
            return None
        self.advanced |= -math.inf < self.latest[onward[0]] < instants[onward[0]]
        self.orders, self.latest = onward, instants
        settled = times[onward[0]] == times[onward[-1]]
        return price, cells.spell(times[onward[0]]) if settled else time

    def _skip(self, reason: str) -> None:
        self.skipped += 1
        if self.skipped <= NAMED_SKIPS:
            warnings.warn(f"{self.name}: line {self.line} skipped: {reason}.", stacklevel=2)
