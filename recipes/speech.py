"""Rebuild the dictionary and the language model behind en-digits, en-commands and en-speech.

    python -m recipes.speech DATA

The acoustic model has a recipe of its own, recipes.acoustic.
"""

import argparse
import gzip
import re
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import numpy as np

from tagstream import modelfile
from tagstream.decode import WordGraph
from tagstream.files import read_lines, write_atomically
from tagstream.ngram import NGram
from tagstream_plugins.tasks.speech import shipped
from tagstream_plugins.tasks.speech.bigram import mix, read_sentences
from tagstream_plugins.tasks.speech.labeller import SpokenWords
from tagstream_plugins.tasks.speech.lexicon import Lexicon
from tagstream_plugins.tasks.speech.spoken import spoken_words

BOOKS = "speech/text/librispeech-lm.txt.gz"
# Each kind of text gets its own bigram, and this share of the mixture.
SHARES = {"books": 0.45, "prose": 0.2, "chat": 0.25, "requests": 0.1}
RAW = {
    "prose": "wikipedia wikisplit gap wikitext2 xquad onestop-news ntrex-news openstax "
    "state-of-the-union",
    "chat": "topical-chat",
    "requests": "sgd-assistant taskmaster4 self-instruct",
}
PAIRS = 1_200_000
SEARCH = {
    "silence_penalty": 1.0,
    "weight": 0.7,
    "insertion": 0.0,
    "beam": 14.0,
    "max_active": 1000,
    "pause": 20,
    "longest": 200,
}
DICTIONARY_CREDIT = "The CMU Pronouncing Dictionary, (c) Carnegie Mellon University (BSD-style)"
CREDITS = [
    "LibriSpeech transcripts, (c) 2014 Vassil Panayotov (CC BY 4.0)",
    "Wikipedia contributors, also as WikiSplit and GAP (Google), WikiText-2 (Merity et al.) and "
    "XQuAD (DeepMind) (CC BY-SA)",
    "OneStopEnglish, by Vajjala and Lučić, and NTREX, by Microsoft (CC BY-SA 4.0)",
    "Four textbooks by OpenStax College (CC BY 3.0)",
    "State of the Union addresses (public domain)",
    "Topical-Chat, by Amazon (CDLA-Sharing 1.0)",
    "Schema-Guided Dialogue (CC BY-SA 4.0) and Taskmaster-4 (CC BY 4.0), by Google",
    "Self-Instruct's seed tasks, by its authors (Apache 2.0)",
]


def build_lexicon(path: Path) -> Lexicon:
    """CMUdict without stress, behind a graph of one word."""
    entries: dict[str, dict[str, None]] = defaultdict(dict)
    for line in read_lines(path):
        word, sound = re.sub(r"\(\d\)| #.*", "", line).split(" ", 1)
        if spoken_words(word) == [word]:
            entries[word][re.sub(r"\d", "", sound)] = None
    phones = ("", *sorted(set(" ".join(chain.from_iterable(entries.values())).split())))
    graph = WordGraph.of({"a": [[phones.index("AH")]]}, units=len(phones), silence=0)
    text = "\n".join(f"{word} {','.join(ways)}" for word, ways in entries.items())
    return Lexicon(graph, SpokenWords.of(graph, 0.0, phones, text))


def count_bigrams(data: Path, lexicon: Lexicon) -> list[NGram]:
    """One for each kind of text, over the words seen twice anywhere or once in books or chat."""
    raw = data / "text/open/en/raw"
    texts = {"books": read_sentences([data / BOOKS])}
    for kind, names in RAW.items():
        texts[kind] = read_sentences(raw / f"{name}.txt.gz" for name in names.split())
    seen = Counter(word for kind in [*texts, "books", "chat"] for s in texts[kind] for word in s)
    words = [word for word, times in seen.most_common() if times > 1 and lexicon.ways(word)]
    return [NGram.count(texts[kind], 2, vocabulary=words) for kind in SHARES]


def build_graph(lm: NGram, lexicon: Lexicon) -> WordGraph:
    # Eighths of a nat cost no accuracy, and compress well.
    rounded = {"scores2": np.round(lm.arrays["scores2"] * 8) / 8}
    spellings = {word: lexicon.ways(word) for word in lm.words}
    config = {"units": len(lexicon.phones), "silence": 0, **SEARCH}
    return WordGraph.of(spellings, NGram(None, lm.arrays | rounded), **config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public data")
    data = parser.parse_args().data
    lexicon = build_lexicon(data / "speech/text/cmudict.dict.gz")
    parts = [lexicon.graph, lexicon.labeller]
    modelfile.write(shipped.LEXICON, "speech", parts, {"credits": [DICTIONARY_CREDIT]})
    graph = build_graph(mix(count_bigrams(data, lexicon), [*SHARES.values()], PAIRS), lexicon)
    dumped = modelfile.dump("speech", [graph], {"credits": CREDITS})
    write_atomically(shipped.LANGUAGE, gzip.compress(dumped, 7, mtime=0))
    print(f"{len(graph.words):,} words, {len(graph.lm.bigram.scores):,} pairs")


if __name__ == "__main__":
    main()
