"""The text that is held back, with a mark on each character, and how it is written out."""

import re
from functools import cache

from tagstream_plugins.redaction.patterns import CONTEXT
from tagstream_plugins.redaction.phrases import UNDECIDED
from tagstream_plugins.redaction.placeholders import PATTERN_TAGS, Numbering, plain_tag
from tagstream_plugins.redaction.remembered import Remembered
from tagstream_plugins.redaction.words import (
    LETTER,
    MAX_WORD,
    REST,
    name_after,
    name_before,
    rest_before,
)

# The higher mark wins. Those from 1 to NEVER - 1 are a model's tags.
NEVER, ALWAYS, PHONE, CARD, EMAIL, LOOKALIKE = range(250, 256)
MARKS = dict(zip(PATTERN_TAGS, (PHONE, CARD, EMAIL), strict=True))
MAX_RUN = 400  # characters under one placeholder

_BETWEEN_NAMES = " ", "\xa0"
_MARKED = re.compile(b"[^\0%c]" % NEVER)
_SAME = re.compile(rb"(.)\1{0,%d}" % MAX_RUN, re.DOTALL)
_LINE = re.compile(r"[^\s](?:[^\n\r\v\f\x85\u2028\u2029]*[^\s])?")
# In logs, a colour code or a spelt-out \n runs into the next word. C:\Users\nancy has neither.
_ESCAPE = re.compile(r"\x1b\[[0-9;]{0,32}[A-Za-z]|\\[nrt](?=[^a-z])")
_UNFINISHED_ESCAPE = re.compile(r"(?:\x1b(?:\[[0-9;]{0,32})?|\\[nrt]?)\Z")
_is_letter = re.compile(LETTER).match


@cache
def _raised_to(mark: int) -> bytes:
    return bytes(max(mark, other) for other in range(256))


class Draft:
    """`text[0]` is at offset `base`, and `text[:at]` is written, but kept as context.

    `text` is what is read, and `original` what is written: they differ only in escape codes.
    Nothing from `text[marked]` on has a mark yet, and `marks` may stop there.
    """

    def __init__(self, tag: str, remembered: Remembered, numbering: Numbering | None) -> None:
        self.text, self.marks, self.base, self.at = "", bytearray(), 0, 0
        self.original, self.marked = "", 0
        self.cursors: dict[int, int] = {}
        self.remembered, self.numbering = remembered, numbering
        self._codes = {tag: 1, plain_tag(tag): 1}
        self._tags = {1: plain_tag(tag), ALWAYS: plain_tag(tag)} | {m: t for t, m in MARKS.items()}

    def add(self, chunk: str, final: bool) -> str:
        """Returns `text`."""
        if self.at > 4 * CONTEXT:
            self._forget(self.at - CONTEXT)
        if self.text == self.original and "\x1b" not in chunk and "\\" not in chunk:
            text = self.text = self.original = self.text + chunk
            return text
        self.original += chunk
        fresh = _ESCAPE.sub(lambda code: " " * len(code[0]), self.original[len(self.text) :])
        self.text += fresh if final else _UNFINISHED_ESCAPE.sub("", fresh)
        return self.text

    def _forget(self, spent: int) -> None:
        del self.marks[:spent]
        self.text, self.original = self.text[spent:], self.original[spent:]
        self.base, self.at, self.marked = self.base + spent, self.at - spent, self.marked - spent
        self.cursors = {rule: at - spent for rule, at in self.cursors.items()}

    def cursor(self, rule: int) -> int:
        """Where a rule goes on reading. It need not see what was written without it."""
        return max(self.cursors.get(rule, 0), self.at)

    def code(self, tag: str) -> int:
        if tag not in self._codes:
            code = self._codes.setdefault(plain_tag(tag), min(len(self._codes) + 1, NEVER - 1))
            self._codes[tag] = code
            self._tags.setdefault(code, plain_tag(tag))
        return self._codes[tag]

    def mark(self, start: int, end: int, mark: int) -> None:
        marks = self.marks
        marks += bytes(len(self.text) - len(marks))
        self.marked = max(self.marked, end)
        start = max(start, 0)
        marks[start:end] = marks[start:end].translate(_raised_to(mark))

    def release(self, safe: int, final: bool) -> str:
        """Write what is certain, given that no mark before `safe` will change."""
        text, original, at, out = self.text, self.original, self.at, ""
        self.marks += bytes(len(text) - len(self.marks))
        while at < safe:
            marked = _MARKED.search(self.marks, at, safe)
            start, decided = self._recall(at, marked.end() if marked else safe, final)
            start = min(start, marked.start()) if marked else start
            end = self._end(start, safe, final) if decided and start < safe else UNDECIDED
            if end == UNDECIDED:
                stop = start
                if not final and text[start - 1] != " ":  # a name may yet take in this word
                    stop = max(start - len(rest_before(text, start)), at)
                out, at = out + original[at:stop], stop
                break
            mark = self.marks[start]
            if mark < NEVER and text[start - 1] != " " and _is_letter(text, start):
                start -= name_before(rest_before(text, start)[: self._free_before(start, at)])
            out += original[at:start] + self._replace(original[start:end], mark)
            at = end
        self.at = at
        return out

    def _recall(self, at: int, stop: int, final: bool) -> tuple[int, bool]:
        """Mark the first remembered name that starts before `stop`, and say where that is."""
        for start, end, tag in self.remembered.mentions(self.text, at, stop, final):
            if end == UNDECIDED:
                return start, False
            if self.marks[start] < NEVER:
                self.mark(start, end, self.marks[start] or self.code(tag))
                return start, True
        return stop, True

    def _end(self, start: int, safe: int, final: bool) -> int:
        """Where a run of marks ends. A name takes in the rest of its word, and the next name."""
        text, marks, mark, end = self.text, self.marks, self.marks[start], start
        while True:
            end = _SAME.match(marks, end, safe).end()  # type: ignore[union-attr]
            is_name = mark < NEVER and _is_letter(text, end - 1)
            rest = REST.match(text, end)[0] if is_name else ""  # type: ignore[index]
            may_go_on = mark < NEVER and text.startswith(_BETWEEN_NAMES, end + len(rest))
            if end + len(rest) + may_go_on >= safe and not final:
                return UNDECIDED
            grown = end + name_after(rest)
            while end < grown and marks[end] in (0, mark):
                end += 1
            if mark >= NEVER or end - start >= MAX_RUN or end >= safe:
                return end
            following = end + (text[end] in _BETWEEN_NAMES)
            if following < safe and not self._recall(following, following + 1, final)[1]:
                return UNDECIDED
            if following == safe or marks[following] != mark:
                return end
            end = following

    def _free_before(self, start: int, at: int) -> int:
        """How many characters before `start` are neither written nor marked."""
        before = self.marks[max(start - MAX_WORD, at) : start]
        return len(before) - len(before.rstrip(b"\0"))

    def _replace(self, text: str, mark: int) -> str:
        numbering = self.numbering
        if numbering and mark == LOOKALIKE:
            return re.sub(r"[^\]]+\]", lambda found: numbering.lookalike(found[0]), text)
        tag = self._tags[mark]
        if mark < NEVER:
            if not any(map(str.isalnum, text)):
                return text
            self.remembered.learn(text, tag)
        # Line ends stay, so something that is wrapped gets a placeholder on each line.
        if numbering:
            return _LINE.sub(lambda line: numbering.placeholder(line[0], tag), text)
        return _LINE.sub(f"[{tag}]", text)
