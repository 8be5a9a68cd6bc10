"""en-names."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from recipes.running import seed_of
from recipes.tagging import english, informal, people
from recipes.tagging.english import restyle
from recipes.tagging.recipe import Recipe, people_only, swap
from recipes.tagging.word_classes import looks_like_a_person, word_classes
from tagstream.training.loop import Schedule
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples
from tagstream_plugins.tasks.tagging.preprocessing import WORD_TEMPLATES
from tagstream_plugins.tasks.tagging.rnn import gru_layers
from tagstream_plugins.tasks.tagging.tasks import Names
from tagstream_plugins.tokenizers.text import WordTokenizer

OCCUPATIONS = ["politician", "scientist", "writer", "researcher", "musicalartist"]
THINGS = {"LOC", "ORG", "location", "corporation", "product", "group", "organisation", "CORP"}
CREDITS = [
    "Universal NER, English-EWT (Mayhew et al. 2024), CC BY-SA 4.0",
    "MultiCoNER 1 (Malmasi et al. 2022), CC BY 4.0",
    "Stand-in names: sigpwned (CC0); NameMoe (Apache 2.0)",
    "Word list: wordfreq (Robyn Speer; from Google Books Ngrams, Wikipedia, OpenSubtitles, the "
    "freely available SUBTLEX by Brysbaert et al., and others), CC BY-SA 4.0",
    "Word classes model-labelled with all-MiniLM-L6-v2 (Apache 2.0)",
    *english.CREDITS,
]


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


class Corpora:
    """The gold corpora, and varied copies of them and of the model-labelled text."""

    def __init__(self, folder: Path, raw: list[str]) -> None:
        self.web, self.posts = read(folder, "uner-ewt/*train"), read(folder, "wnut17/train")
        self.tweets = read(folder, "btc/train")
        self.others = read(folder, *english.NAME_CORPORA[2:], "multiconer/tr")
        self.gold = self.web + self.posts + self.tweets + self.others
        self.things = sorted(
            {e.text[a:b] for e in self.gold for a, b, tag in e.spans if tag in THINGS} - {"@"}
        )
        self.inventor = people.Inventor(folder, people.ordinary_words(raw))

    def features(self, examples: list[Example]) -> OneHot:
        """Comes before `vary`, which needs the word classes too."""
        classes = word_classes(examples)
        self.nicknames = [word for word, kind in classes.items() if looks_like_a_person(kind)]
        self.social = [
            informal.relabel_handles(example, classes, judged)
            for corpus, judged in ((self.posts, False), (self.tweets, True))
            for example in corpus
        ]
        return OneHot.of([*WORD_TEMPLATES, "list1", "head", "tail"], classes)

    def vary(self, examples: list[Example], chance: random.Random) -> Iterator[Example]:
        labelled = [e for e in examples if e.where == "model-labelled"]
        courses = [
            (self.web * 3, 0.35, 0.1),
            (self.social * 2, 0.6, 0.4),
            (self.others, 0.25, 0.0),
            ([e for e in labelled if chance.random() < (0.5 if e.spans else 0.2)], 0.15, 0.25),
        ]
        for course, swaps, mentions in courses:
            for example in course:
                copies = self.copies(example, chance, swaps, mentions)
                marked = (
                    informal.mark_up(copy, chance) if chance.random() < 0.1 else copy
                    for copy in filter(None, copies)
                )
                for copy in people_only(marked, OCCUPATIONS):
                    copy = informal.mistype(copy, chance) if chance.random() < 0.2 else copy
                    yield restyle(copy, chance, lower=0.22)

    def copies(
        self, example: Example, chance: random.Random, swaps: float, mentions: float
    ) -> Iterator[Example | None]:
        invent = partial(self.invent, chance)
        yield example
        if example.spans and chance.random() < swaps:
            yield swap(example, invent)
        if len(example.text) < 160 and chance.random() < mentions:
            like = chance.choice(["Ab", "Ab", "Ab", "ab", "Ab Cd"])
            makers = (partial(invent, like, tag) for tag in ("PERSON", "ORG"))
            yield informal.mention(example, chance, *makers)
        if chance.random() < 0.01:
            yield informal.in_another_script(example, chance)
        if chance.random() < 0.02:
            yield roster(self.inventor, chance)

    def invent(self, chance: random.Random, name: str, tag: str) -> str:
        if tag == "PERSON" and " " not in name and chance.random() < 0.3:
            return people.cased_like(name, chance.choice(self.nicknames).title())
        if tag == "PERSON":
            return self.inventor.like(name, chance)
        return self.inventor.thing(name, self.things, chance) if tag in THINGS else name


def read(folder: Path, *files: str) -> list[Example]:
    return read_examples([next(folder.glob(f"{file}*.gz")) for file in files], "names")


def plain(examples: list[Example]) -> list[Example]:
    """People only, and no handle among them."""
    return people_only((informal.relabel_handles(e, {}, True) for e in examples), OCCUPATIONS)


def names(folder: Path) -> Recipe:
    folder /= "en"
    treebank = read_examples([folder / "ud-gum-open/en_gum_open-train.conllu.gz"], "pos")
    raw = english.raw_text(folder) + [example.text for example in treebank]
    corpora, chance = Corpora(folder, raw), random.Random(seed_of(0))
    gold = plain(corpora.gold)
    pooled, last = (
        [restyle(e, chance, 0.1) for e in part]
        for part in (gold, plain(corpora.web + corpora.posts))
    )
    return Recipe(
        Names(), WordTokenizer({"bare_handles": True}), corpora.features, 80_000,
        gru_layers(64, 64, 64, 2, dropout=0.22),
        english.TEACHER, [(pooled, 2), (last, 1)], raw, gold,
        dev=people_only(read(folder, "uner-ewt/*dev", "wnut17/dev")), vary=corpora.vary,
        credits=CREDITS, copies=12, strangers=0.7,
        schedule=Schedule(epochs=1, batch=8192, rate=8e-3, decay=0.3, forget=0.15),
    )  # fmt: skip


RECIPES = {"en-names": names}
