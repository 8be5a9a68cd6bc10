"""The CMU Pronouncing Dictionary."""

import re
import zlib
from collections import defaultdict
from pathlib import Path

from tagstream.files import read_lines
from tagstream_plugins.tasks.speech.guessing import WORD

Pronunciations = dict[str, list[list[str]]]
Entry = tuple[str, list[str]]
CREDIT = "The CMU Pronouncing Dictionary, (c) Carnegie Mellon University (BSD-style)"


def read_cmudict(path: Path) -> Pronunciations:
    """Each word's phones, with their stress digits."""
    entries = defaultdict(list)
    for line in read_lines(path, "utf-8"):
        word, *phones = re.sub(r"\(\d\)|#.*", "", line).split()
        entries[word].append(phones)
    return dict(entries)


def read_entries(path: Path) -> list[Entry]:
    """Each pronunciation, without stress, of each word that is spelt in English letters."""
    return [
        (word, [re.sub(r"\d", "", phone) for phone in way])
        for word, ways in read_cmudict(path).items()
        if WORD.fullmatch(word)
        for way in ways
    ]


def is_held_out(word: str) -> bool:
    """One word in twenty, with its plural and possessive, which would give it away."""
    return zlib.crc32(word.rstrip("'s").encode()) % 20 == 0
