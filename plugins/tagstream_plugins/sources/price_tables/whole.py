"""A whole table of prices, where every row can help to settle how it is written."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise

import numpy as np
import pandas as pd

from tagstream.errors import TagstreamError
from tagstream_plugins.sources.price_tables import cells, layout
from tagstream_plugins.sources.price_tables.layout import Layout
from tagstream_plugins.sources.prices import Reading
from tagstream_plugins.tokenizers.prices import Ticks

HEAD = 200  # rows that the layout is judged from
MOST_COLUMNS = 2000
_CENTURY = 90 * 365 * 86_400  # a gap this long comes from two-digit years


@contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except TagstreamError as error:
        raise TagstreamError(f"line {line}: {error}") from error


def choose_separator(lines: list[str], reading: Reading) -> str:
    lone_numbers = all(cells.marks(line.strip()) for line in lines if not cells.is_missing(line))
    if lone_numbers and reading.decimal and not reading.column:
        return layout.NO_SEPARATOR
    return layout.separator(lines)


def split(lines: list[str], separator: str) -> list[list[str]]:
    """Each line's cells."""
    width = 1 + max(line.count(separator) for line in lines)
    if separator == layout.SPACES:
        lines, separator = ["\t".join(line.split()) for line in lines], "\t"
    if width > MOST_COLUMNS or width * len(lines) > 100 * sum(map(len, lines)) + 10_000:
        raise TagstreamError(f"A line has {width} fields, too many for a table of prices.")
    try:
        table = pd.read_csv(
            io.StringIO("\n".join(["-", *lines, ""])),  # it would drop a blank first line
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise TagstreamError(f"It is not a table: {str(error).strip()}.") from error
    return [list(map(cells.clean, row)) for row in table.to_numpy()[1:].tolist()]


def read_table(text: str, reading: Reading) -> Ticks:
    lines = re.split("\r*\n|\r", text.rstrip("\x1a\r\n"))
    if not text.strip():
        return Ticks.of([])
    separator = choose_separator([line for line in lines[:HEAD] if line[:1] != "#"], reading)
    rows = split(lines, separator)
    top = layout.find_header(rows[:HEAD])
    header = rows[top] if top >= 0 else []
    body = [(line, row) for line, row in enumerate(rows, 1) if line > top + 1 and any(row)]
    body = [(line, row) for line, row in body if row != header and not layout.is_comment(row)]
    first = next((i for i, (_, row) in enumerate(body) if any(map(cells.is_value, row))), None)
    if first is None:
        raise TagstreamError("It holds no prices.")
    if header and first and body[0][1][0] == "Ticker":  # yfinance's second header
        header = [f"{name} {ticker}" for name, ticker in zip(header, body[0][1], strict=True)]
        header = ["Date", *(header if len(set(body[0][1][1:]) - {""}) > 1 else rows[top])[1:]]
    body = body[first if any(header[1:]) else 0 :]
    sample = [row for _, row in body[:: 1 + len(body) // HEAD]]
    table = Layout.of(header, sample, reading.column)

    others = (cell for row in sample for i, cell in enumerate(row) if i not in table.time)
    own = (row[table.price] for _, row in body)
    mark = reading.decimal or cells.decimal_mark(own) or cells.decimal_mark(others)
    prices, stamps, symbols = [], [], set()
    for line, row in body:
        with at_line(line):
            price, time, symbol = table.pick(row)
            prices.append(cells.number(price, mark, separator))
        if 0 < prices[-1] < np.inf:
            stamps.append((line, time))
            symbols.add(symbol)
    if len(symbols := symbols - {""}) > 1:
        raise TagstreamError(
            f"It mixes several series ({', '.join(sorted(symbols)[:3])}); split it."
        )
    ticks = Ticks.of(prices)
    if not stamps:
        raise TagstreamError("It holds no price above zero.")
    return _in_order(ticks, stamps, reading) if table.time else ticks


def _in_order(ticks: Ticks, stamps: list[tuple[int, str]], reading: Reading) -> Ticks:
    texts = [text for _, text in stamps]
    if not all(cells.moment(text, True) for text in texts[:HEAD]) and all(
        cells.CLOCK.fullmatch(text) or cells.marks(text) for text in texts
    ):
        # Clocks and counts may start again, so they can only show which way the file runs.
        keys = [(len(text.partition(".")[0]), text) for text in texts]
        way = -1 if sum((a > b) - (a < b) for a, b in pairwise(keys)) > 0 else 1
        return Ticks(ticks.prices[::way], texts[::way], ticks.skipped)
    times = _read_times(stamps, reading)
    instants = np.array([cells.instant(time) for time in times])
    gaps = np.abs(np.diff(instants))
    if gaps.max(initial=0) > _CENTURY:
        line, text = stamps[gaps.argmax() + 1]
        raise TagstreamError(
            f"line {line}: the century of {text!r} is unclear; save years in full."
        )
    rows = np.arange(len(times))
    rows = rows[::-1] if instants[0] > instants[-1] else rows  # so equal times turn round too
    order = rows[np.argsort(instants[rows], kind="stable")]
    return Ticks(ticks.prices[order], [cells.spell(times[row]) for row in order], ticks.skipped)


def _read_times(stamps: list[tuple[int, str]], reading: Reading) -> list[datetime]:
    """In the one order of day and month that makes every date real, or else makes them run."""
    orders = [reading.dates == "day-first"]
    if not reading.dates and any(cells.depends_on_order(text) for _, text in stamps):
        orders = [False, True]
    readings: list[list[datetime]] = []
    for day_first in orders:
        parsed = (cells.moment(text, day_first) for _, text in stamps)
        readings.append(list(iter(parsed.__next__, None)))  # up to the first that fails
    furthest = max(map(len, readings))
    if furthest < len(stamps):
        line, text = stamps[furthest]
        raise TagstreamError(f"line {line}: {text!r} is not a date like the others.")
    readings = [times for times in readings if len(times) == furthest]
    if readings[0] == readings[-1]:
        return readings[0]
    if len(running := [times for times in readings if _runs_one_way(times)]) == 1:
        return running[0]
    line, text = next(stamp for stamp, a, b in zip(stamps, *readings, strict=True) if a != b)
    raise TagstreamError(
        f"line {line}: {text!r} may put the day or the month first. "
        "Give --dates day-first or --dates month-first."
    )


def _runs_one_way(times: list[datetime]) -> bool:
    steps = np.diff([cells.instant(time) for time in times])
    return bool((steps >= 0).all() or (steps <= 0).all())
