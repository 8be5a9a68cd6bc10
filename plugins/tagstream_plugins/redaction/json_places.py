"""Follows JSON through arriving text, wherever it stands: alone, in a log line, in a JSON string.

The writer and the restorer both run this over the masked text, so they agree on every place.
"""

import json
import re
from typing import NamedTuple

ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})')
IN_STRING = re.compile(rf'(?:[^"\\\n]++|{ESCAPE.pattern})*+')
LITERALS = "true", "false", "null", "NaN", "Infinity"
NUMBER_SIGNS = "-+.0123456789eE"
MAX_NESTING = 1000

_OPENER = re.compile(r"[{\[](?![a-dg-mo-su-zA-DF-HJ-MO-Z])")  # what ends at once is passed over
_BRACKETS = re.compile(r"[{\[]+|[}\]]+")
_FLAT = re.compile(rf'(?:[-+.0-9eE,: \t\r\n]++|"{IN_STRING.pattern}"|{"|".join(LITERALS)})*+')
_HALF_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{0,3})?")
_HALF_LITERALS = {word[:size] for word in LITERALS for size in range(1, len(word))}


class Place(NamedTuple):
    """Where the next character lands."""

    depth: int = 0  # how many JSON strings enclose it
    levels: int = 0  # how many JSON documents do: one more than `depth` between tokens
    is_key: bool = False
    last: str = ""  # the innermost document's last character, but for spaces and numbers
    takes_value: bool = False
    has_strings: bool = False


OUTSIDE = Place()


class JsonPlaces:
    """Whatever JSON does not allow ends the document, and the search for another begins."""

    def __init__(self) -> None:
        self.unfinished = ""  # half an escape or a literal
        self._brackets = self._last = ""
        self._has_strings = False
        self._string: JsonPlaces | None = None  # follows the text of the string that is open

    def place(self) -> Place:
        if not self._brackets:
            return OUTSIDE
        in_object = self._brackets[-1] == "{"
        if self._string is None:
            takes_value = self._last in (":" if in_object else "[,")
            return Place(0, 1, False, self._last, takes_value, self._has_strings)
        inner = self._string.place()
        if inner is OUTSIDE:
            return Place(1, 1, in_object and self._last in "{,")
        return Place(inner.depth + 1, inner.levels + 1, *inner[2:])

    def read(self, text: str) -> None:
        text, self.unfinished, at = self.unfinished + text, "", 0
        while at < len(text):
            if self._string is not None:
                at = self._read_string(self._string, text, at)
            elif self._brackets:
                at = self._read_tokens(text, at)
            elif opener := _OPENER.search(text, at):
                self._brackets = self._last = opener[0]
                self._has_strings, at = False, opener.end()
            else:
                return

    def _read_string(self, string: "JsonPlaces", text: str, at: int) -> int:
        end = IN_STRING.match(text, at).end()  # type: ignore[union-attr]
        if end == len(text) or _HALF_ESCAPE.fullmatch(text, end):
            string.read(unescaped(text[at:end], 1))
            self.unfinished = text[end:]
            return len(text)
        self._string, self._last = None, '"'
        if text[end] != '"':
            self._brackets = ""
        return end + 1

    def _read_tokens(self, text: str, at: int) -> int:
        end = _FLAT.match(text, at).end()  # type: ignore[union-attr]
        if tokens := text[at:end].rstrip(NUMBER_SIGNS + " \t\r\n"):
            self._last = tokens[-1]
            self._has_strings |= '"' in tokens
        if end == len(text) or text[end : end + 8] in _HALF_LITERALS:
            self.unfinished = text[end:]
            return len(text)
        if text[end] == '"':
            self._string, self._has_strings = JsonPlaces(), True
        elif found := _BRACKETS.match(text, end):
            run, before = found[0], self._brackets
            self._last = run[-1]
            self._brackets = (
                (before + run)[-MAX_NESTING:] if run[0] in "{[" else before[: -len(run)]
            )
            return found.end()
        else:
            self._brackets = ""
        return end + 1


def escaped(text: str, depth: int) -> str:
    for _ in range(depth):
        text = json.encoder.encode_basestring(text)[1:-1]
    return text


def unescaped(text: str, depth: int) -> str:
    """As far as its escapes are valid."""
    for _ in range(depth):
        if "\\" not in text or not IN_STRING.fullmatch(text):
            break
        text = json.decoder.scanstring(text + '"', 0, False)[0]  # type: ignore[attr-defined]
    return text


def quote(depth: int) -> str:
    """What opens and closes a string that deep."""
    return "\\" * (2 ** (depth - 1) - 1) + '"' if depth else ""
