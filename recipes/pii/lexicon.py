"""A class for each of half a million words, so that the network can judge one it has not met.

The low byte is the word's class in `en-names`. The high byte tells which language uses it most,
how much, and how much more than the others do: a name is about as common in all of them.
"""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import wordfreq

import tagstream
from recipes.tagging import people
from tagstream.files import read_lines
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.redaction.finding.tables import keys_of

LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl")
LEAST_ZIPF = 2.3  # of a word that en-names does not list
ZIPF_BANDS, LEAD_BANDS = [2.0, 2.8, 3.6, 4.6], [0.5, 1.0, 1.7]
_CHINESE_CLASSES = {"nr": 0, "nrt": 1, "nrfg": 2, "ns": 3, "nt": 4, "nz": 4}


def zipfs() -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = defaultdict(lambda: np.ones(len(LANGUAGES)))
    for column, language in enumerate(LANGUAGES):
        for rarity, words in enumerate(wordfreq.get_frequency_list(language, "large")[:750]):
            for word in filter(str.isalpha, words):
                found[word][column] = 9 - rarity / 100
    return found


def english_classes(words: list[str]) -> np.ndarray:
    """0 for a word that en-names does not list."""
    features = next(part for part in tagstream.load("en-names").parts if part.stage == "features")
    listed = dict(
        zip(*(features.arrays[f"listed_{x}"].tolist() for x in ("keys", "classes")), strict=True)
    )
    keys = OneHot.of(["word"], dict.fromkeys(words, 0)).arrays["listed_keys"]
    return np.array([listed.get(key, -1) + 1 for key in keys.tolist()])


def build(data: Path) -> dict[str, np.ndarray]:
    by_word = zipfs()
    words = sorted(word for word in {*by_word, *people.word_list()} if word.isalpha())
    table, english = np.array([by_word[word] for word in words]), english_classes(words)
    most = table.max(1)
    bands = (
        table.argmax(1),
        np.digitize(most, ZIPF_BANDS),
        np.digitize(most - np.median(table, 1), LEAD_BANDS),
    )
    shape = len(LANGUAGES), len(ZIPF_BANDS) + 1, len(LEAD_BANDS) + 1
    classes = english | np.ravel_multi_index(bands, shape) << 8
    kept = [i for i in np.argsort(-most, kind="stable") if english[i] or most[i] >= LEAST_ZIPF]
    words, classes = [words[i] for i in kept], classes[kept].tolist()
    for line in read_lines(data / "text/open/zh/jieba-dict/dict.txt.gz", "utf-8"):
        word, count, tag = line.split()
        if len(word) <= 4 and int(count) > 3 and re.fullmatch("[一-鿿]+", word):
            words.append(word)
            classes.append(
                3 * _CHINESE_CLASSES.get(tag, 5) + (int(count) > 30) + (int(count) > 1000)
            )
    keys, first = np.unique(
        keys_of(words), return_index=True
    )  # without accents, the commonest wins
    return {"words": keys, "classes": np.array(classes, np.uint16)[first]}


def everyday(ordinary: set[str]) -> np.ndarray:
    """The keys of words that are seldom names: these English ones, and others' commonest."""
    common = {word for language in LANGUAGES[1:] for word in wordfreq.top_n_list(language, 300)}
    return np.unique(keys_of(sorted(common | ordinary))).astype(np.int64)
