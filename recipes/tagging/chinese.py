"""zh-words, zh-pos and zh-names."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from importlib import resources
from pathlib import Path

from faker.providers.person import zh_CN, zh_TW

from recipes.tagging.recipe import USUAL, Recipe, crop, people_only, swap
from tagstream.files import read_lines
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples
from tagstream_plugins.tasks.tagging.preprocessing import with_spans
from tagstream_plugins.tasks.tagging.rnn import gru_layers
from tagstream_plugins.tasks.tagging.tasks import Names, PartsOfSpeech, Segment
from tagstream_plugins.tokenizers.text import CharacterTokenizer

TEACHER = "google-bert/bert-base-chinese"
TEMPLATES = ["gram1", "gram2", "list2", "list3", "list4", "shape", "gap"]
WORD_CLASSES = [
    "nrt",
    "nr",
    "ns",
    "nt",
    "nz",
    "n",
    "vn",
    "v",
    "a",
    "d",
    "m",
    "i",
    "l",
    "t",
    "r",
    "",
]
CREDITS = [
    "UD Chinese-GSD and GSDSimp (Google; Shen, McDonald, Zeman, Qi, Yasuoka), CC BY-SA 4.0",
    "Raw text, model-labelled by a fine-tuned bert-base-chinese (Apache 2.0): "
    "see docs/models/text-data.md",
    "Word list: jieba (Sun Junyi), MIT. Character variants: OpenCC, Apache 2.0",
]


def jieba_words() -> list[tuple[str, int, str]]:
    """Each word with its count and its tag."""
    lines = resources.files("jieba").joinpath("dict.txt").read_text("utf-8").splitlines()
    return [(word, int(count), tag) for word, count, tag in map(str.split, lines)]


def features(_: list[Example]) -> OneHot:
    """A listed word's class is its part of speech and how common it is. Traditional characters
    are read as their simplified forms."""
    words = {}
    for word, count, tag in jieba_words():
        if 2 <= len(word) <= 4 and count > 2:
            kind = next(i for i, prefix in enumerate(WORD_CLASSES) if tag.startswith(prefix))
            words[word] = 8 * kind + min(int(math.log(count, 4)), 7)
    table = resources.files("opencc").joinpath("dictionary/TSCharacters.txt").read_text("utf-8")
    variants = dict(line.split()[:2] for line in table.splitlines())
    return OneHot.of(TEMPLATES, words, variants)


def raw_text(folder: Path) -> list[str]:
    return [line for path in sorted(folder.glob("raw/*.gz")) for line in read_lines(path, "utf-8")]


def with_fragments(examples: list[Example], chance: random.Random) -> Iterator[Example]:
    for example in examples:
        yield example
        if example.spans and chance.random() < 0.3:
            yield crop(example, chance)


def parts_of_speech(folder: Path) -> Recipe:
    folder /= "zh"
    gold = read_examples(sorted(folder.glob("ud-gsd*/*train*.gz")), "pos")
    return Recipe(
        PartsOfSpeech(), CharacterTokenizer({"runs": True}), features, 85_000,
        gru_layers(64, 128, 192, 3, dropout=0.1), TEACHER, [(gold, 6)], raw_text(folder),
        gold * 2, read_examples(sorted(folder.glob("ud-gsdsimp/*dev*.gz")), "pos"), with_fragments,
        CREDITS, replace(USUAL, epochs=16, forget=0.15), copies=3,
    )  # fmt: skip


def words(folder: Path) -> Recipe:
    """The same teacher as zh-pos, with its tags left out."""

    def untagged(examples: list[Example]) -> list[Example]:
        return [with_spans(e, e.text, [(a, b, "WORD") for a, b, _ in e.spans]) for e in examples]

    tagged = parts_of_speech(folder)
    return replace(
        tagged, task=Segment(), rows=150_000, layers=gru_layers(32, 32, 0, 3, dropout=0.03),
        schedule=replace(USUAL, epochs=5, forget=0.1),
        gold=untagged(tagged.gold), dev=untagged(tagged.dev),
        vary=lambda examples, chance: with_fragments(untagged(examples), chance),
        finish=lambda labelled, chance: with_fragments(untagged(tagged.gold + labelled), chance),
    )  # fmt: skip


class HanNames:
    """Historical names, and modern ones made of usual parts."""

    def __init__(self, folder: Path) -> None:
        historical = read_lines(folder / "names/historical-full-names.txt.gz", "utf-8")
        self.historical = [name for name in historical if 2 <= len(name) <= 3]
        self.modern = [
            (list(one.last_names)[:150], [*one.first_names_male, *one.first_names_female])
            for one in (zh_CN.Provider, zh_TW.Provider)
        ]

    def make(self, chance: random.Random) -> str:
        family, given = chance.choice(self.modern)
        letters = "".join(chance.choice(chance.choice(given)) for _ in range(2))
        made = [chance.choice(family) + ending for ending in (chance.choice(given), letters)]
        return chance.choice([*made, chance.choice(self.historical)])


def names(folder: Path) -> Recipe:
    folder /= "zh"
    gold = people_only(read_examples(sorted(folder.glob("uner-gsd*/*train*.gz")), "names"))
    han = HanNames(folder)

    def vary(examples: list[Example], chance: random.Random) -> Iterator[Example]:
        found = [e.text[start:end] for e in examples for start, end, _ in e.spans]

        def invent(name: str, _: str) -> str:
            other = han.make(chance) if chance.random() < 0.6 else chance.choice(found)
            return name if len(name) == 1 else other

        for example in examples:
            yield example
            if example.spans:
                yield swap(example, invent)

    def finish(labelled: list[Example], chance: random.Random) -> Iterator[Example]:
        """Mostly real sentences, so that it unlearns what only made-up ones have in common."""
        real = gold + [e for e in labelled if e.spans or chance.random() < 0.4]
        yield from real
        yield from vary(chance.sample(real, len(real) // 8), chance)

    return Recipe(
        Names(), CharacterTokenizer({"runs": True}), features, 70_000,
        gru_layers(64, 96, 96, 3, dropout=0.1), TEACHER, [(gold, 3)], raw_text(folder),
        gold * 2, people_only(read_examples(sorted(folder.glob("uner-gsdsimp/*dev*.gz")), "names")),
        vary, finish=finish, copies=5, schedule=replace(USUAL, epochs=2, forget=0.12),
        credits=[
            "Universal NER, Chinese-GSD and GSDSIMP (Mayhew et al. 2024), CC BY-SA 4.0",
            "Stand-in names: NameMoe (Apache 2.0); Faker (MIT)",
            *CREDITS,
        ],
    )  # fmt: skip


RECIPES = {"zh-words": words, "zh-pos": parts_of_speech, "zh-names": names}
