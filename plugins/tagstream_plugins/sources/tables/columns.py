"""Which of a table's columns are read: one of prices, or several of any readings."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tagstream.errors import TagstreamError
from tagstream_plugins.sources.tables import cells
from tagstream_plugins.sources.tables.layout import Row, mostly, named_prices, plain

_INDEX, _VOLUME = r"index|id|unnamed\d*|", "vol(ume)?|成交量"


@dataclass(frozen=True)
class Price:
    """The column that is `wanted`, by name or number, or else the close."""

    wanted: str | None = None
    things = "prices"

    @property
    def may_be_alone(self) -> bool:
        return not self.wanted

    def columns(self, header: Row, columns: Sequence[Row], time: list[int]) -> list[int]:
        if self.wanted is not None:
            return [_find(self.wanted, header)]
        others = [index for index in range(len(header)) if index not in time]
        found = named_prices([name if i in others else "" for i, name in enumerate(header)])
        found = found or _unnamed_prices(header, columns, others)
        if not found and not any(columns[index] for index in others):
            raise TagstreamError(f"It holds no column of {self.things}.")
        if len(found) != 1:
            raise _choice(f"It is not clear which column holds the {self.things}", header, found)
        return found

    def is_time(self, column: Row) -> bool:
        return True

    def complaint(self, values: list[float], texts: list[str]) -> str:
        if values and 0 < values[0] < math.inf:
            return ""
        return f"{texts[0]!r} is no price" if any(texts) else "it has no price"


@dataclass(frozen=True)
class Features:
    """The columns that are `wanted`, or else all of numbers, of which there must be `count`."""

    wanted: Sequence[str] = ()
    count: int | None = None
    things = "readings"

    @property
    def may_be_alone(self) -> bool:
        return not self.wanted[1:] and self.count in (1, None)

    def columns(self, header: Row, columns: Sequence[Row], time: list[int]) -> list[int]:
        if self.wanted and (any(header) or all(map(str.isdecimal, self.wanted))):
            return [_find(name, header) for name in self.wanted]
        # A pipe's first row may have gaps, which matter only if there is any choice.
        every = len(time) + (self.count or 0) == len(header)
        found = [
            index
            for index, column in enumerate(columns)
            if index not in time
            and (mostly(column, cells.marks) or (every and not column))
            and not (any(header) and re.fullmatch(_INDEX, plain(header[index])))
        ]
        found = [index for index in found if not _counts_rows(columns[index])] or found
        if self.count == 1 and len(found) > 1:
            return Price().columns(header, columns, time)
        if not found:
            raise TagstreamError("It holds no column of numbers.")
        if self.count not in (None, len(found)):
            problem = f"The model takes {self.count} numbers a row, but {len(found)} are there"
            raise _choice(problem, header, [], "--columns")
        return found

    def is_time(self, column: Row) -> bool:
        """A number named "response time", say, is a reading: it does not run one way."""
        if mostly(column, lambda cell: cells.is_date(cell) or not cells.marks(cell)):
            return True
        keys = [(len(cell.partition(".")[0]), cell) for cell in column]
        rises, falls = (sum(a < b for a, b in pairwise(way)) for way in (keys, keys[::-1]))
        return min(rises, falls) <= 0.05 * len(keys)

    def complaint(self, values: list[float], texts: list[str]) -> str:
        return "" if texts else "it has no time"


def _find(wanted: str, header: Row) -> int:
    found = [i for i, name in enumerate(header) if name.casefold() == wanted.strip().casefold()]
    found = found or [i for i in range(len(header)) if str(i + 1) == wanted.strip()]
    if len(found) != 1:
        raise _choice(
            f"There is {'more than one' if found else 'no'} column {wanted!r}", header, found
        )
    return found[0]


def _choice(problem: str, header: Row, found: list[int], flag: str = "--column") -> TagstreamError:
    listed = [f"{i + 1} {header[i]!r}".removesuffix(" ''") for i in found or range(len(header))]
    advice = "" if any(header) or len(header) != 2 else ", or --decimal comma if they are one"
    return TagstreamError(f"{problem}. Give {flag} from: {', '.join(listed[:20])}{advice}.")


def _counts_rows(column: Row) -> bool:
    numbered = len(column) >= 10 and all(map(str.isdecimal, column))
    return numbered and all(int(b) - int(a) == 1 for a, b in pairwise(column))


def _unnamed_prices(header: Row, columns: Sequence[Row], others: list[int]) -> list[int]:
    """Columns that might be the price or, if four are an open, high, low and close, the last."""
    numeric = [index for index in others if mostly(columns[index], cells.marks)]
    if any(header):
        likely = [i for i in numeric if not re.fullmatch(f"{_INDEX}|{_VOLUME}", plain(header[i]))]
        blank = [i for i in others if header[i] and not columns[i]]  # it may open on a holiday
        return likely or ([] if numeric else blank)
    if len(numeric) >= 4:
        bars = list(zip(*(columns[index] for index in numeric[:4]), strict=False))
        mark = cells.decimal_mark(cell for bar in bars for cell in bar) or "point"
        sizes = [[cells.number(cell, mark, "") for cell in bar] for bar in bars]
        if mostly(sizes, lambda bar: bar[1] == max(bar) and bar[2] == min(bar)):
            return numeric[3:4]
    return numeric
