"""One sentence a line: words with spaces between them, bare or as word/tag."""

import re
from collections.abc import Iterator, Sequence

from tagstream_plugins.tasks.tagging.readers.example import Example, from_tokens, malformed

# Peking University's corpora bracket compounds: [中央/n 电视台/n]nt
TAGGED_WORD = re.compile(r"(?:\[(?=[^/]))?(.+)/([^/\]]+)(?:\][a-z]+)?")


def read_words(lines: Sequence[str], name: str, task: str) -> Iterator[Example]:
    for number, line in enumerate(lines, 1):
        if words := line.split():
            yield from_tokens(words, None, task, f"{name}:{number}")


def read_tagged(lines: Sequence[str], name: str, task: str) -> Iterator[Example]:
    for number, line in enumerate(lines, 1):
        words, tags = [], []
        for item in line.split():
            match = TAGGED_WORD.fullmatch(item)
            if not match:
                raise malformed(f"{name}:{number}", f"expected word/tag, found {item[:40]!r}")
            words.append(match[1])
            tags.append(match[2])
        if words:
            yield from_tokens(words, tags, task, f"{name}:{number}")
