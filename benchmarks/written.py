"""Sentence ends, commas and capitals, restored to text from its bare words with no pauses."""

from collections.abc import Sequence

import tagstream
from benchmarks.harness import data_folder, table
from recipes.written import Word, treebank
from tagstream_plugins.filters.punctuation import COMMA, QUESTION, STOP

TEXTS = {"GUM dev, held out": "ud-gum-open/en_gum_open-dev", "EWT test": "ud-ewt/en_ewt-ud-test"}


def restored(words: Sequence[Word]) -> list[str]:
    state = tagstream.load("en-speech").using(written=True).pipeline[-1].start()
    bare = (tagstream.Label(word.lower().strip("."), "word", 0, 0) for word, _ in words)
    labels = [label for word in bare for label in state.advance(word, None)] + state.finish()
    return [label.text for label in labels]


def f1(pairs: Sequence[tuple[bool, bool]]) -> str:
    true, found = map(sum, zip(*pairs, strict=True))
    return f"{200 * sum(map(all, pairs)) / (true + found):.1f} (of {true:,})"


def scores(words: Sequence[Word]) -> list[str]:
    pairs = list(zip(words, restored(words), strict=True))
    inside = [pair for (_, mark), pair in zip(words, pairs[1:], strict=False) if mark < STOP]
    titles = ("Mr.", "Mrs.", "Ms.", "Dr.")
    return [
        f1([(mark >= STOP, text[-1] in ".?" and text not in titles) for (_, mark), text in pairs]),
        f1([(mark == QUESTION, text[-1] == "?") for (_, mark), text in pairs]),
        f1([(mark == COMMA, text[-1] == ",") for (_, mark), text in pairs]),
        f1([(word[0].isupper(), text[0].isupper()) for (word, _), text in inside]),
    ]


def main() -> None:
    folder = data_folder() / "text/open/en"
    rows = [[name, *scores(treebank(folder / f"{at}.conllu.gz"))] for name, at in TEXTS.items()]
    header = ["F1", "Sentence ends", "Question marks", "Commas", "Capitals inside sentences"]
    table("The written form", header, rows)


if __name__ == "__main__":
    main()
