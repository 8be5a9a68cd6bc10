"""Where a table keeps its header, its times and its prices."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any

from tagstream.errors import TagstreamError
from tagstream_plugins.sources.price_tables import cells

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
_NOT_A_PRICE = re.compile(r"vol(ume)?|index|id|unnamed\d*|成交量|")


def separator(lines: Sequence[str]) -> str:
    """The separator that most of these lines use. A comma comes last: it may be a decimal mark."""
    bare = [re.sub(r'"[^"]*"', "x", line).strip("\r\n ") for line in lines if line.strip()]
    for sign in "\t;|,":
        if 2 * sum(sign in line for line in bare) > len(bare):
            lone_header = bare[0].replace(" ", "").isalpha() and all(map(cells.marks, bare[1:]))
            return NO_SEPARATOR if lone_header else sign
    ends = [line.rpartition(" ") for line in bare]
    spaced = sum(bool(cells.marks(end)) and not cells.marks(a + b + end) for a, b, end in ends if a)
    return SPACES if 2 * spaced > len(bare) else NO_SEPARATOR


def is_comment(row: Row) -> bool:
    return row[0].startswith("#") and not re.fullmatch(r"#[A-Z/0]+[!?]?", row[0])  # not #N/A


def find_header(rows: Sequence[Row]) -> int:
    """Which of a table's first rows names the columns, under any titles; -1 if none does."""
    values = [sum(map(cells.is_value, row)) for row in rows]
    usual = median_low([count for count in values if count] or [1])
    first = next((index for index, count in enumerate(values) if count >= usual), len(rows))
    width = _filled(rows[first]) if first < len(rows) else 0
    ranked = [
        (sum(map(bool, row)) + bool(_named_prices(row)), index)
        for index, row in enumerate(rows[:first])
        if 2 * _filled(row) > width and not any(map(cells.is_date, row)) and not is_comment(row)
    ]
    named = [rank for rank in ranked if _named_prices(rows[rank[1]])]
    return max(named or ranked, default=(0, -1))[1]


@dataclass(frozen=True)
class Layout:
    """The price's column, the time's (a date, then perhaps a clock), and the symbol's."""

    price: int
    time: list[int]
    symbol: int | None
    width: int

    @classmethod
    def of(cls, header: Row, rows: Sequence[Row], wanted: str | None) -> "Layout":
        """From the header, which may be empty, and some rows of data."""
        width = _filled(header) or max(map(_filled, rows))
        unnamed = any(header) and not _TIME.fullmatch(_plain(header[0]))
        if unnamed and all(_filled(row) == width + 1 and cells.is_date(row[0]) for row in rows):
            header, width = ["", *header], width + 1  # R leaves out the name of the dates
        dated = [index + 1 for index, cell in enumerate(rows[0]) if cells.is_date(cell)]
        width = max([width, *dated[:1]])  # the dates may come last, with no name
        header = [*header, *[""] * width][:width]
        names = [_plain(name) for name in header]
        columns = [
            [row[index] for row in rows if index < len(row) and not cells.is_missing(row[index])]
            for index in range(width)
        ]
        time = _time_columns(names, columns)
        others = [index for index in range(width) if index not in time]
        if wanted is not None:
            found = [i for i in range(width) if header[i].casefold() == wanted.strip().casefold()]
            found = found or [i for i in range(width) if str(i + 1) == wanted]
        else:
            found = _named_prices([header[i] if i in others else "" for i in range(width)])
            found = found or _unnamed_prices(header, columns, others)
        if len(found) != 1:
            listed = [f"{i + 1} {header[i]!r}".removesuffix(" ''") for i in found or range(width)]
            problem = "It is not clear which column holds the price"
            if wanted is not None and not found:
                problem = f"There is no column {wanted!r}"
            elif not found and not any(columns[index] for index in others):
                raise TagstreamError("It holds no column of prices.")
            advice = "" if any(header) or width != 2 else ", or --decimal comma if they are one"
            raise TagstreamError(
                f"{problem}. Give --column with one of: {', '.join(listed[:20])}{advice}."
            )
        symbol = next((i for i in others if _SYMBOL.fullmatch(names[i])), None)
        return cls(found[0], [index for index in time if index != found[0]], symbol, width)

    def pick(self, row: Row) -> tuple[str, str, str]:
        """A row's price, time and symbol."""
        padded = [*row, *[""] * self.width]
        time = " ".join(padded[index] for index in self.time).strip()
        if time and cells.is_missing(time):  # a total or a remark
            return "", time, ""
        if any(map(cells.marks, row[self.width :])):
            raise TagstreamError(f"it has {_filled(row)} fields, but the table has {self.width}.")
        return padded[self.price], time, "" if self.symbol is None else padded[self.symbol]


def _filled(row: Row) -> int:
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def _plain(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.casefold())


def _named_prices(header: Row) -> list[int]:
    names = [_plain(name) for name in header]
    matches = ([i for i, name in enumerate(names) if form.fullmatch(name)] for form in _PRICES)
    return next(filter(None, matches), [])


def _mostly(items: Sequence[Any], test: Callable[[Any], object]) -> bool:
    return 2 * sum(bool(test(item)) for item in items) > len(items)


def _time_columns(names: Row, columns: Sequence[Row]) -> list[int]:
    def is_dated(index: int) -> bool:
        column, named = columns[index], _TIME.fullmatch(names[index])
        # Digits alone may be a volume, unless the name or the place says otherwise.
        if named or (index == 0 and not names[0] and len(columns) > 1):
            counts = _mostly(column, lambda cell: cells.moment(cell, True))
            return _mostly(column, cells.is_date) or (counts and bool(named or len(column[0]) > 8))
        return _mostly(column, lambda cell: cells.is_date(cell) and not cell.isdigit())

    indices = range(len(columns))
    dates = [index for index in indices if is_dated(index)][:1]
    clocks = [index for index in indices if _mostly(columns[index], cells.CLOCK.fullmatch)]
    if dates and any(":" in cell for cell in columns[dates[0]]):
        return dates
    return dates + clocks[:1] or [i for i in indices if _TIME.fullmatch(names[i])][:1]


def _unnamed_prices(header: Row, columns: Sequence[Row], others: list[int]) -> list[int]:
    """Columns that might be the price or, if four are an open, high, low and close, the last."""
    numeric = [index for index in others if _mostly(columns[index], cells.marks)]
    if any(header):
        likely = [index for index in numeric if not _NOT_A_PRICE.fullmatch(_plain(header[index]))]
        blank = [i for i in others if header[i] and not columns[i]]  # it may open on a holiday
        return likely or ([] if numeric else blank)
    if len(numeric) >= 4:
        bars = list(zip(*(columns[index] for index in numeric[:4]), strict=False))
        mark = cells.decimal_mark(cell for bar in bars for cell in bar) or "point"
        sizes = [[cells.number(cell, mark, "") for cell in bar] for bar in bars]
        if _mostly(sizes, lambda bar: bar[1] == max(bar) and bar[2] == min(bar)):
            return numeric[3:4]
    return numeric
