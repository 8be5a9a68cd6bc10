"""One sentence a line: words with spaces between them, bare or as word/tag."""

import re
from collections.abc import Iterator

from tagstream_plugins.tasks.tagging.readers.example import Example, from_tokens, malformed
from tagstream_plugins.tasks.tagging.readers.file import File

# Peking University's corpora bracket compounds: [中央/n 电视台/n]nt
TAGGED_WORD = re.compile(r"(?:\[(?=[^/]))?(.+)/([^/\]]+)(?:\][a-z]+)?")


def read_words(file: File) -> Iterator[Example]:
    for number, line in file.lines():
        if words := line.split():
            yield from_tokens(words, None, file.task, f"{file.name}:{number}")


def read_tagged(file: File) -> Iterator[Example]:
    for number, line in file.lines():
        words, tags = [], []
        for item in line.split():
            match = TAGGED_WORD.fullmatch(item)
            if not match:
                raise malformed(f"{file.name}:{number}", f"expected word/tag, found {item[:40]!r}")
            words.append(match[1])
            tags.append(match[2])
        if words:
            yield from_tokens(words, tags, file.task, f"{file.name}:{number}")
