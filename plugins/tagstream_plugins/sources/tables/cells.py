"""What one cell says: a number or a time, which may depend on where the file was written."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

from tagstream.errors import TagstreamError

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₿元円]|[A-Z]{3}|kr\.?|zł)?"
_NUMBER = re.compile(
    rf"=?\"?([-+(]?) ?{_CURRENCY} ?(-?)([.,]?\d[\d.,' ]*?(?:[eE][-+]?\d+)?) ?{_CURRENCY}(\)?|-)\"?"
)
# A number with this decimal mark, and no mark but one between thousands before it.
_SPELT = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{2,3}})*[{other}' ]\d{{3}})(?:[{sign}]\d*)?"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, sign, other in (("point", ".", ","), ("comma", ",", "."))
}
_DAY_MONTH = re.compile(r"(?:\w+,? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)[.,]?(.*)")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)[日.]?(.*)")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_OTHER_DATE = re.compile(
    rf"(?:[a-z]+,? )?(?:\d\d?(?:st|nd|rd|th)?[-. ]*{_MONTH}|{_MONTH})[-., ]*\d.*"
    rf"|\d{{4}}[- ]{_MONTH}.*|(?:1[89]|20)\d\d(?:[-/]\d\d?|-?Q[1-4]|[01]\d[0-3]\d(?:[ T]\d.*)?)",
    re.IGNORECASE,
)
# 20240112, formatted as a number
_FORMATTED_DATE = re.compile(r"(19|20)[,. ]?(\d{3})[,. ]?(\d{3})(?:[.,]0+)?")
CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?", re.IGNORECASE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?")
_DIGIT = re.compile(r"\d")
_EPOCH = datetime(1970, 1, 1)
LONGEST = 100


def clean(cell: str) -> str:
    """Without padding, wide forms, unusual spaces or a spreadsheet's leading apostrophe."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate({0x2212: "-", 0x2019: "'"})
        cell = "".join(char for char in cell if unicodedata.category(char) != "Cf")
    return cell.strip().strip("'\x1a")[:LONGEST]


def is_missing(cell: str) -> bool:
    """Empty, or any of the many ways to say so: ".", "null", "#N/A", "-", "#DIV/0!"."""
    return cell.startswith("#") or not _DIGIT.search(cell)


def is_date(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in (_YEAR_FIRST, _DAY_MONTH, _OTHER_DATE))


def is_value(cell: str) -> bool:
    return bool(marks(cell) or is_date(cell) or CLOCK.fullmatch(cell))


def marks(cell: str) -> set[str]:
    """The decimal marks with which this is a number."""
    found = _NUMBER.fullmatch(cell)
    return {mark for mark, form in _SPELT.items() if found and form.fullmatch(found[3])}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The first mark that a cell proves."""
    return next((found.pop() for found in map(marks, cells) if len(found) == 1), None)


def number(cell: str, mark: str | None, separator: str) -> float:
    """NaN if it is missing. With no `mark`, a cell such as 1,234 goes by the table's separator."""
    if mark == "point" and cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(cell)
    if is_missing(cell):
        return float("nan")
    if mark is None:
        mark = "comma" if separator == ";" else "point"
        if ("." if mark == "comma" else ",") in cell and len(marks(cell)) == 2:
            raise TagstreamError(
                f"{cell!r} may hold a decimal mark or a thousands mark. "
                "Give --decimal point or --decimal comma."
            )
    found = _NUMBER.fullmatch(cell)
    if not found or not _SPELT[mark].fullmatch(found[3]):
        raise TagstreamError(f"{cell!r} is not a number with a decimal {mark}.")
    digits = re.sub("[.' ]" if mark == "comma" else "[,' ]", "", found[3]).replace(",", ".")
    return -float(digits) if found[1] in ("-", "(") or found[2] or found[4] else float(digits)


def moment(cell: str, day_first: bool) -> datetime | None:
    """The time that a cell names, if it can be read in this order."""
    try:
        if _ISO.fullmatch(cell):
            return datetime.fromisoformat(cell)
        if found := _YEAR_FIRST.fullmatch(cell):
            year, month, day, rest = found.groups()
        elif found := _DAY_MONTH.fullmatch(cell):
            month, _, day, year, rest = found.groups()
            month, day = (day, month) if day_first else (month, day)
            year = year if len(year) == 4 else str(datetime.strptime(year, "%y").year)
        elif found := _FORMATTED_DATE.fullmatch(cell):
            return _timestamp("".join(found.groups()))
        elif is_date(cell):
            return _timestamp(
                re.sub("-?Q([1-4])$", lambda q: f"-{3 * int(q[1]) - 2}", cell.upper())
            )
        else:
            return _from_count(float(cell.replace(",", ".")))
        clock = rest.lstrip("T ")
        clock = " " * bool(clock) + "0" * (clock[1:2] == ":") + clock
        datetime(int(year), int(month), int(day))  # the parser would swap them to make a date
        return _timestamp(f"{year}-{month:0>2}-{day:0>2}{clock}")
    except (ValueError, ArithmeticError, OSError):
        return None


def depends_on_order(cell: str) -> bool:
    return bool(_DAY_MONTH.fullmatch(cell))


def instant(time: datetime) -> float:
    """For putting times in order. One with no zone counts as UTC."""
    return time.timestamp() if time.tzinfo else (time - _EPOCH).total_seconds()


def spell(time: datetime) -> str:
    return time.isoformat().removesuffix("T00:00:00")


def _timestamp(text: str) -> datetime:
    if _ISO.fullmatch(text):  # fifty times sooner than the parser
        return datetime.fromisoformat(text)
    # The parser takes GMT+3 the POSIX way, as three hours behind; price files mean ahead.
    text = re.sub(r" ?(?:GMT|UTC)(?=[-+]\d)", "", text)
    text = re.sub(r" (?![AP]M|OCT|SEPT)[A-Z]{1,3}T$", "", text)
    time = parser.parse(text, default=datetime.min)
    if time.year == 1:
        raise ValueError("it has no year")
    time.utcoffset()  # raises if it is no real zone
    return time


def _from_count(count: float) -> datetime | None:
    """A spreadsheet's day number, or Unix time in seconds or any thousandth of them."""
    if 10_000 <= count < 80_000:
        return datetime(1899, 12, 30) + timedelta(seconds=round(count * 86_400))
    if not 1e8 <= count < 1e19:
        return None
    while count > 1e10:
        count /= 1000
    return datetime.fromtimestamp(count, UTC)
