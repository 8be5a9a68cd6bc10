"""en-pos, and what en-names shares with it."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from recipes.tagging import people
from recipes.tagging.recipe import USUAL, Recipe, crop, recase, wrap
from tagstream.files import read_lines
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples
from tagstream_plugins.tasks.tagging.preprocessing import WORD_TEMPLATES
from tagstream_plugins.tasks.tagging.rnn import gru_layers
from tagstream_plugins.tasks.tagging.tasks import PartsOfSpeech
from tagstream_plugins.tokenizers.text import WordTokenizer

TEACHER = "FacebookAI/roberta-base"
NAME_CORPORA = ["wnut17/train", "btc/train", "wikigold/all", "crossner/all", "redocred/all"]
REPETITIVE = {"sgd-assistant": 6, "taskmaster4": 3}  # take one line in so many
CREDITS = [
    "UD English-EWT (Silveira, Dozat, Manning, Schuster, Schneider et al.), CC BY-SA 4.0",
    "UD English-GUM, open genres (Zeldes, Peng and the GUM annotators), CC BY 4.0",
    "WNUT17 (Derczynski et al.), Broad Twitter Corpus (Derczynski et al.), WikiGold (Balasuriya et "
    "al.), CC BY 4.0; CrossNER (Liu et al.), Re-DocRED (Tan et al.), MIT",
    "Raw text, model-labelled by a fine-tuned roberta-base (MIT): see docs/models/text-data.md",
    "Word list: Faker (MIT); US Census 1990 (public domain)",
]


def raw_text(folder: Path) -> list[str]:
    return [
        line
        for path in sorted(folder.glob("raw/*.txt.gz"))
        for line in read_lines(path, "utf-8")[:: REPETITIVE.get(path.name.split(".")[0], 1)]
    ]


def features(_: list[Example]) -> OneHot:
    return OneHot.of([*WORD_TEMPLATES, "list1"], people.word_list())


def restyle(example: Example, chance: random.Random, lower: float) -> Example:
    roll = chance.random()
    if roll < lower:
        example = recase(example, str.lower)
    elif roll < lower * 1.2:
        example = recase(example, str.upper)
    elif roll < lower * 1.3 and len(example.text) < 100:
        example = recase(example, lambda text: re.sub(r"(?<!\S)\w", lambda m: m[0].upper(), text))
    return wrap(example, chance) if chance.random() < 0.05 else example


def parts_of_speech(folder: Path) -> Recipe:
    folder /= "en"

    def read(file: str) -> list[Example]:
        return read_examples(list(folder.glob(f"{file}*.conllu.gz")), "pos")

    web, others = read("ud-ewt/*train"), read("ud-gum-open/*train")
    more = read_examples([folder / f"{file}.tsv.gz" for file in NAME_CORPORA], "names")

    def vary(examples: list[Example], chance: random.Random) -> Iterator[Example]:
        for example in examples:
            yield restyle(example, chance, lower=0.06)
            if example.spans and chance.random() < 0.02:
                yield crop(example, chance)

    return Recipe(
        PartsOfSpeech(), WordTokenizer(), features, 90_000, gru_layers(64, 96, 128, 2, 0.1),
        TEACHER, [(web + others, 4), (web, 1)], raw_text(folder) + [e.text for e in more],
        gold=web * 5 + others * 2, dev=read("ud-ewt/*dev"), vary=vary, credits=CREDITS, copies=3,
        schedule=replace(USUAL, epochs=5, forget=0.08),
    )  # fmt: skip


RECIPES = {"en-pos": parts_of_speech}
