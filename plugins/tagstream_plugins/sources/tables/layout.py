"""Where a table keeps its header, its times and its values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median_low
from typing import Any, Protocol

from tagstream.errors import TagstreamError
from tagstream_plugins.sources.tables import cells

Row = Sequence[str]
NO_SEPARATOR = "\x1f"
SPACES = " "
# Names in lower case, without punctuation or units. The first that any column has is the price.
_PRICES = [
    re.compile(names)
    for names in (
        r".*(adj(usted)?close|closeadj).*|.+adjusted|.*(复权收盘|调整后收盘|調整後終値).*",
        r"close|closelast|clos(e|ing)price|收[盘盤][价價]?|終値|종가|schluss(kurs)?|cl[oô]ture|cierre",
        r"(?!.*(pre|last.*close|close(time|date))).*clos(e|ing).*",
        r"price|last(price)?|settle(ment)?|最新价|价格|kurs|zuletzt|dernier|[uú]ltimo",
        r"(obs)?value|rate|mid|nav",
    )
]
_TIME = re.compile(
    r"(.*(date|time)(stamp)?(utc|gmt|ms)?|day|ts|t|unix|datum|.*日期|.*[时時][间間]|日付)"
)
_SYMBOL = re.compile(r"symbol|ticker|(ts)?code|pair|stock|name|(股票|证券)?代码")


class Chooser(Protocol):
    """What is wanted from a table."""

    @property
    def things(self) -> str:
        """What to call its values."""

    @property
    def may_be_alone(self) -> bool:
        """Whether a table of one column would do."""

    def columns(self, header: Row, columns: Sequence[Row], time: list[int]) -> list[int]:
        """Which to read, given a sample of each one's filled cells."""

    def is_time(self, column: Row) -> bool:
        """Whether a column that looks like times is that."""

    def complaint(self, values: list[float], texts: list[str]) -> str:
        """Why a row is to be skipped, if it is. A total or a remark has no cells."""


def separator(head: Sequence[str], sample: Sequence[str], decimal_given: bool) -> str:
    """The one that most of the `sample` uses. A comma comes last: it may be a decimal mark."""
    sample = [line for line in sample if line.strip() and line[0] != "#"]
    titles = [line for line in takewhile(cells.is_missing, head) if line.strip()]
    lone_header = titles and not re.search(r"[\t;|,]", titles[-1])
    numbers = all(cells.marks(line.strip()) for line in sample if not cells.is_missing(line))
    if numbers and (decimal_given or lone_header):
        return NO_SEPARATOR
    bare = [re.sub(r'"[^"]*"', "x", line).strip("\r\n ") for line in sample]
    for sign in "\t;|,":
        if 2 * sum(sign in line for line in bare) > len(bare):
            return sign
    ends = [line.rpartition(" ") for line in bare]
    spaced = sum(bool(cells.marks(end)) and not cells.marks(a + b + end) for a, b, end in ends if a)
    return SPACES if 2 * spaced > len(bare) else NO_SEPARATOR


def is_comment(row: Row) -> bool:
    return row[0][:1] == "#" and not re.fullmatch(r"#[A-Z/0]+[!?]?", row[0])  # not #N/A


def find_header(rows: Sequence[Row]) -> int:
    """Which of a table's first rows names the columns, under any titles; -1 if none does."""
    values = [sum(map(cells.is_value, row)) for row in rows]
    usual = median_low([count for count in values if count] or [1])
    first = next((index for index, count in enumerate(values) if count >= usual), len(rows))
    width = _filled(rows[first]) if first < len(rows) else 0
    ranked = [
        (sum(map(bool, row)) + bool(named_prices(row)), index)
        for index, row in enumerate(rows[:first])
        if row
        and 2 * _filled(row) > width
        and not any(map(cells.is_date, row))
        and not is_comment(row)
    ]
    named = [rank for rank in ranked if named_prices(rows[rank[1]])]
    return max(named or ranked, default=(0, -1))[1]


def with_tickers(header: Row, below: Row) -> Row:
    """yfinance names each column's ticker in a second header."""
    if not header or below[0] != "Ticker":
        return header
    named = [f"{name} {ticker}" for name, ticker in zip(header, below, strict=False)]
    return ["Date", *(named if len(set(below[1:]) - {""}) > 1 else header)[1:]]


@dataclass(frozen=True)
class Layout:
    """The values' columns, the time's (a date, then perhaps a clock), and the symbol's."""

    values: list[int]
    #: The values' names or, if they have none, their numbers from 1.
    names: list[str]
    time: list[int]
    symbol: int | None
    width: int

    @classmethod
    def of(cls, header: Row, rows: Sequence[Row], choose: Chooser) -> "Layout":
        """From the header, which may be empty, and some rows of data."""
        width = _filled(header) or max(map(_filled, rows))
        unnamed = any(header) and not _TIME.fullmatch(plain(header[0]))
        if unnamed and all(_filled(row) == width + 1 and cells.is_date(row[0]) for row in rows):
            header, width = ["", *header], width + 1  # R leaves out the name of the dates
        dated = [index + 1 for index, cell in enumerate(rows[0]) if cells.is_date(cell)]
        width = max([width, *dated[:1]])  # the dates may come last, with no name
        header = [*header, *[""] * width][:width]
        names = [plain(name) for name in header]
        columns = [
            [row[index] for row in rows if index < len(row) and not cells.is_missing(row[index])]
            for index in range(width)
        ]
        time = [index for index in _time_columns(names, columns) if choose.is_time(columns[index])]
        found = choose.columns(header, columns, time)
        others = [index for index in range(width) if index not in (*time, *found)]
        symbol = next((i for i in others if _SYMBOL.fullmatch(names[i])), None)
        own = [
            header[i] if header[i] and header.count(header[i]) == 1 else str(i + 1) for i in found
        ]
        return cls(found, own, [index for index in time if index not in found], symbol, width)

    def time_of(self, row: Row) -> str:
        return " ".join([row[index] for index in self.time if index < len(row)]).strip()

    def pick(self, row: list[str]) -> tuple[list[str], str, str]:
        """A row's values, time and symbol."""
        time = self.time_of(row)
        if time and cells.is_missing(time):  # a total or a remark
            return [], time, ""
        if len(row) != self.width:
            if any(map(cells.marks, row[self.width :])):
                raise TagstreamError(
                    f"it has {_filled(row)} fields, but the table has {self.width}."
                )
            row = row + [""] * self.width
        return [row[i] for i in self.values], time, "" if self.symbol is None else row[self.symbol]


def _filled(row: Row) -> int:
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def plain(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.casefold())


def named_prices(header: Row) -> list[int]:
    names = [plain(name) for name in header]
    matches = ([i for i, name in enumerate(names) if form.fullmatch(name)] for form in _PRICES)
    return next(filter(None, matches), [])


def mostly(items: Sequence[Any], test: Callable[[Any], object]) -> bool:
    return 2 * sum(bool(test(item)) for item in items) > len(items)


def _time_columns(names: Row, columns: Sequence[Row]) -> list[int]:
    def is_dated(index: int) -> bool:
        column, named = columns[index], _TIME.fullmatch(names[index])
        # Digits alone may be a volume, unless the name or the place says otherwise.
        if named or (index == 0 and not names[0] and len(columns) > 1):
            counts = mostly(column, lambda cell: cells.moment(cell, True))
            return mostly(column, cells.is_date) or (counts and bool(named or len(column[0]) > 8))
        return mostly(column, lambda cell: cells.is_date(cell) and not cell.isdigit())

    indices = range(len(columns))
    dates = [index for index in indices if is_dated(index)][:1]
    clocks = [index for index in indices if mostly(columns[index], cells.CLOCK.fullmatch)]
    if dates and any(":" in cell for cell in columns[dates[0]]):
        return dates
    return dates + clocks[:1] or [i for i in indices if _TIME.fullmatch(names[i])][:1]
