"""Follows the columns of CSV, Markdown tables and SQL inserts, so that a cell knows its heading.

A row is a line, or what stands in round brackets. A row of short cells without figures becomes
the header, unless it has as many cells as the header before it.
"""

from tagstream.jit import inner
from tagstream_plugins.redaction.finding.window import (
    CELL,
    COLUMN,
    COLUMNS,
    HEADER,
    MAX_COLUMNS,
    PLAIN_ROW,
    QUOTED,
    ROW,
    Array,
)

COMMA, BAR, SEMICOLON, OPEN, CLOSE, QUOTE, APOSTROPHE, HYPHEN = b",|;()\"'-"
MOST_WORDS = 4  # in a heading


@inner
def end_row(w: Array) -> None:
    cells = w[COLUMN] + 1
    if w[PLAIN_ROW] > 1 and cells > 1 and cells != w[COLUMNS] and cells <= MAX_COLUMNS:
        w[COLUMNS] = cells
        for i in range(2 * cells):
            w[HEADER + i] = w[ROW + i]
    w[COLUMN] = w[CELL] = w[QUOTED] = w[PLAIN_ROW] = w[ROW] = w[ROW + 1] = 0


@inner
def end_cell(w: Array) -> None:
    w[COLUMN], w[CELL] = w[COLUMN] + 1, 0
    if w[COLUMN] < MAX_COLUMNS:
        w[ROW + 2 * w[COLUMN]] = w[ROW + 2 * w[COLUMN] + 1] = 0


@inner
def see_sign(w: Array, code: int) -> None:
    if w[QUOTED]:
        w[QUOTED] = 0 if code == w[QUOTED] else w[QUOTED]
    elif code in (QUOTE, APOSTROPHE) and not w[CELL]:
        w[QUOTED] = code
    elif code in (COMMA, BAR, SEMICOLON):
        end_cell(w)
    elif code == CLOSE or (code == OPEN and not (w[COLUMN] and w[COLUMNS])):
        end_row(w)


@inner(forceinline=True)
def see_word(w: Array, key: int) -> None:
    """`key` is 0 for anything but letters. A heading is known by its first and last words."""
    w[CELL] += 1
    if not key or w[CELL] > MOST_WORDS or w[COLUMN] >= MAX_COLUMNS:
        w[PLAIN_ROW] = -1
    elif w[PLAIN_ROW] >= 0:
        w[PLAIN_ROW] += 1
        w[ROW + 2 * w[COLUMN] + 1] = key
        if w[CELL] == 1:
            w[ROW + 2 * w[COLUMN]] = key
