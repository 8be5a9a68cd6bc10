"""en-names and en-pos."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from recipes.tagging import people
from recipes.tagging.recipe import Recipe, crop, people_only, recase, swap, wrap
from tagstream.files import read_lines
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples
from tagstream_plugins.tasks.tagging.lessons import WORD_TEMPLATES, with_spans
from tagstream_plugins.tasks.tagging.rnn import gru_layers
from tagstream_plugins.tasks.tagging.tasks import Names, PartsOfSpeech
from tagstream_plugins.tokenizers.text import WordTokenizer

TEACHER = "FacebookAI/roberta-base"
NAME_CORPORA = ["wnut17/train", "btc/train", "wikigold/all", "crossner/all", "redocred/all"]
OCCUPATIONS = ["politician", "scientist", "writer", "researcher", "musicalartist"]
THINGS = {"LOC", "ORG", "location", "corporation", "product", "group", "organisation", "CORP"}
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


def features() -> OneHot:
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


def without_handles(example: Example) -> Example:
    """The Twitter corpus counts @handles as names; the others do not."""
    text = example.text
    spans = [s for s in example.spans if "@" not in text[max(s[0] - 2, 0) : s[1]]]
    return with_spans(example, text, spans)


def roster(inventor: people.Inventor, chance: random.Random) -> Example:
    """People and places in a list, a table or Markdown, which no corpus here has much of."""
    marker = chance.choice(["", "", "- ", "* ", "{n}. ", "{n} ", "| ", "Name: ", "**", '"'])
    tail = chance.choice(["", "", " ({place})", ", {place}", " {x}", " - {x}", " | {place} | {x}"])
    tail = marker + tail if marker in ("**", '"') else tail
    between, of_people = chance.choice(["\n", "\n", "\n", ", ", "; "]), chance.random() < 0.65
    text, spans = "", []
    for n in range(1, chance.randint(2, 6)):
        place, item = (chance.choice(chance.choice(people.places())) for _ in range(2))
        item = (
            inventor.like(chance.choice(["A", "A b", "A b"]) + "c", chance) if of_people else item
        )
        text += between * bool(text) + marker.format(n=n)
        spans += [(len(text), len(text) + len(item), "PERSON")] * of_people
        text += item + tail.format(place=place, x=round(chance.expovariate(0.03), n % 3 or None))
    return Example(text, spans, "made up")


def names(folder: Path) -> Recipe:
    folder /= "en"

    def read(*files: str) -> list[Example]:
        examples = read_examples([next(folder.glob(f"{file}*.gz")) for file in files], "names")
        return [without_handles(example) for example in examples]

    corpora = (
        read("uner-ewt/*train"),
        read("wnut17/train"),
        read(*NAME_CORPORA[1:], "multiconer/tr"),
    )
    web, social, others = (people_only(examples, OCCUPATIONS) for examples in corpora)
    treebank = read_examples([folder / "ud-gum-open/en_gum_open-train.conllu.gz"], "pos")
    raw = raw_text(folder) + [example.text for example in treebank]
    counts = Counter(word for line in raw for word in line.split())
    ordinary = {
        word for word, n in counts.items() if word.islower() and n > counts[word.title()] / 2 + 2
    }
    inventor = people.Inventor(folder, ordinary)
    with_things = [
        e
        for e in corpora[0] * 3 + corpora[1] * 2 + corpora[2]
        if any(s[2] in THINGS for s in e.spans)
    ]
    things = sorted({e.text[a:b] for e in with_things for a, b, tag in e.spans if tag in THINGS})

    def invent(chance: random.Random, name: str, tag: str) -> str:
        if tag == "PERSON":
            return inventor.like(name, chance)
        return inventor.thing(name, things, chance) if tag in THINGS else name

    def vary(
        examples: list[Example], chance: random.Random, swaps: float = 0.9
    ) -> Iterator[Example]:
        for example in examples:
            if example.spans or chance.random() < 0.7:
                yield restyle(example, chance, lower=0.22)
            if example.spans and chance.random() < swaps / (1 if len(example.text) < 200 else 3):
                yield restyle(swap(example, partial(invent, chance)), chance, lower=0.22)
            if chance.random() < 0.012:
                yield restyle(roster(inventor, chance), chance, lower=0.1)

    def finish(labelled: list[Example], chance: random.Random) -> Iterator[Example]:
        """Fewer made-up people, and made-up places and firms too: after the main course, nearly
        any unknown word is taken for a person."""
        mixed = (
            web * 3
            + social * 2
            + others[chance.randrange(2) :: 2]
            + labelled[chance.randrange(6) :: 6]
        )
        yield from vary(mixed, chance, swaps=0.3)
        decoys = (swap(example, partial(invent, chance)) for example in with_things)
        yield from (restyle(e, chance, lower=0.22) for e in people_only(decoys, OCCUPATIONS))

    chance = random.Random(0)
    pooled, last = (
        [restyle(e, chance, 0.1) for e in part] for part in (web + social + others, web)
    )
    dev = people_only(read("uner-ewt/*dev", "wnut17/dev"))
    return Recipe(
        Names(), WordTokenizer(), features(), 95_000, gru_layers(64, 64, 64, 2, dropout=0.1),
        TEACHER, "en-names", [(pooled, 2), (last + social, 1)], raw,
        gold=web * 3 + social + others, dev=dev, vary=vary, finish=finish, copies=6, epochs=3,
        forget=0.12,
        credits=[
            "Universal NER, English-EWT (Mayhew et al. 2024), CC BY-SA 4.0",
            "MultiCoNER 1 (Malmasi et al. 2022), CC BY 4.0",
            "Stand-in names: sigpwned (CC0); NameMoe (Apache 2.0)",
            *CREDITS,
        ],
    )  # fmt: skip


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
        PartsOfSpeech(), WordTokenizer(), features(), 90_000, gru_layers(64, 96, 128, 2, 0.1),
        TEACHER, "en-pos", [(web + others, 4), (web, 1)], raw_text(folder) + [e.text for e in more],
        gold=web * 5 + others * 2, dev=read("ud-ewt/*dev"), vary=vary, credits=CREDITS, copies=3,
        epochs=5, forget=0.08,
    )  # fmt: skip


RECIPES = {"en-names": names, "en-pos": parts_of_speech}
