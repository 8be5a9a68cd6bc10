"""From a user's data to sentences of words, cut as a stream would cut them."""

import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from tagstream.errors import TagstreamError
from tagstream.files import files_in, read_lines
from tagstream.pipeline.part import Part
from tagstream_plugins.tasks.tagging.corpus import read_examples
from tagstream_plugins.tasks.tagging.preprocessing import is_unspaced, steps_of
from tagstream_plugins.tokenizers.text import CharacterTokenizer, WordTokenizer

BATCH = 2000  # lines tokenized in one call
SPACED = 6.5  # Chinese or Thai with spaces between its words has one in fewer characters than this


def read(data: list[Any], encoding: str | None) -> list[str]:
    """The lines of all the items: files, folders, or lists of words."""
    lines = []
    for number, item in enumerate(data, 1):
        if isinstance(item, str | os.PathLike):
            for path in files_in(Path(item)):
                lines += _read_file(path, encoding)
        elif isinstance(item, list | tuple) and all(isinstance(word, str) for word in item):
            lines.append(" ".join(item))
        else:
            raise TagstreamError(f"Example {number} is neither a file nor a list of words.")
    if not any(map(str.strip, lines)):
        paths = ", ".join(str(item) for item in data if isinstance(item, str | os.PathLike))
        raise TagstreamError(f"There is no text in {paths or 'the data'}.")
    return lines


def _read_file(path: Path, encoding: str | None) -> list[str]:
    if ".conllu" in path.suffixes:
        examples = read_examples([path], "segment", encoding=encoding)
        return [" ".join(e.text[start:end] for start, end, _ in e.spans) for e in examples]
    if " " in path.name and not os.path.exists(path):
        raise TagstreamError(f"There is no file '{path}'. Give a sentence as a list of words.")
    return read_lines(path, encoding)


def choose_tokenizer(lines: list[str], unit: str) -> Part:
    """Left to choose: characters for a script without spaces, unless the words were spaced out."""
    sample = " ".join(line[:1000] for line in lines[:: len(lines) // 1000 + 1])
    crowded = len(sample) > SPACED * len(sample.split())
    if unit == "character" or (unit == "auto" and crowded and is_unspaced(sample)):
        return CharacterTokenizer({"runs": True})
    return WordTokenizer.suiting([sample])


def tokenize(tokenizer: Part, lines: list[str]) -> list[list[str]]:
    sentences = []
    for at in range(0, len(lines), BATCH):
        text = "\n\n".join(lines[at : at + BATCH])
        steps = steps_of(tokenizer, text)
        words = [sys.intern(text[a:b]) for a, b in zip(*steps.spans.T.tolist(), strict=True)]
        sentences += [words[a:b] for a, b in pairwise([0, *steps.ends.tolist()])]
    return sentences
