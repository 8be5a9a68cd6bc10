"""The CMU Pronouncing Dictionary."""

import re
from collections import defaultdict
from pathlib import Path

from tagstream.files import read_lines

Pronunciations = dict[str, list[list[str]]]


def read_cmudict(path: Path) -> Pronunciations:
    """Each word's phones, with their stress digits."""
    entries = defaultdict(list)
    for line in read_lines(path, "utf-8"):
        word, *phones = re.sub(r"\(\d\)|#.*", "", line).split()
        entries[word].append(phones)
    return dict(entries)
