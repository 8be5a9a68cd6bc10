"""One line of a table, as its fields. A blank row has none."""

import csv
import re
from collections.abc import Callable, Sequence

SEPARATORS = ("\t", ",", ";", "|", " ")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')  # as a spreadsheet saves a cell


def split_fields(line: str) -> list[str]:
    """At tabs if it has any, or else at spaces."""
    return _at_tabs(line) if "\t" in line.strip() else line.split()


def splitter(separator: str) -> Callable[[str], list[str]]:
    def split_csv(line: str) -> list[str]:
        try:  # a line at a time, so that a stray quote cannot swallow the rows after it
            fields = [field.strip() for field in next(csv.reader([line], delimiter=separator), [])]
        except csv.Error:  # a field too long for any token
            return [line]
        while fields and not fields[-1]:
            fields.pop()
        return fields

    return _at_tabs if separator == "\t" else str.split if separator == " " else split_csv


def guess_splitter(lines: Sequence[str]) -> Callable[[str], list[str]]:
    """For columns with no header, which may have been saved as CSV."""
    sample = [line.strip() for line in lines[:400] if line.strip(" ,;")]
    for sign in ",;":
        # A token, then tags in ASCII, of which the last is no number but 0 or 1.
        row = re.compile(rf'("[^\t]*"|[^\s"{sign}]+){sign}[!-~]{{0,80}}(?:\D|(?<={sign})[01])')
        if 2 * sum(bool(row.fullmatch(line)) for line in sample) > len(sample):
            return splitter(sign)
    return split_fields


def _at_tabs(line: str) -> list[str]:
    fields = [field.strip() for field in line.rstrip().split("\t")] if line.strip() else []
    return list(map(_unquoted, fields)) if '"' in line else fields


def _unquoted(field: str) -> str:
    match = _QUOTED.fullmatch(field)
    return match[1].replace('""', '"') if match else field
