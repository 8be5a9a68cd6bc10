"""en-entities. From en-names it learns the gold corpora, labels raw text, and learns both."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import tagstream
from recipes.running import seed_of
from recipes.tagging import english, english_names, gazetteer, informal, people
from recipes.tagging.english_names import OCCUPATIONS, read
from recipes.tagging.made_up import made_up_line
from recipes.tagging.recipe import swap
from recipes.tagging.tuning import UNSURE, Student, in_runs, labelled_by
from tagstream.pipeline.model import Model
from tagstream.training.loop import Schedule
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging import preprocessing
from tagstream_plugins.tasks.tagging.calibration import calibrate
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.preprocessing import WORD_TEMPLATES, with_spans
from tagstream_plugins.tasks.tagging.rnn import gru_layers
from tagstream_plugins.tasks.tagging.scheme import Scheme

TAGS = ("PERSON", "ORG", "PLACE")
TEMPLATES = [*WORD_TEMPLATES, "list1", "list2", "list3", "head", "tail"]
ROWS = 52_000
ORGANISATIONS = "ORG GRP CORP corporation group organisation university band politicalparty"
MEANINGS = {
    **dict.fromkeys(["PERSON", *OCCUPATIONS], "PERSON"),
    **dict.fromkeys(ORGANISATIONS.split(), "ORG"),
    **dict.fromkeys(["LOC", "location", "country"], "PLACE"),
    **dict.fromkeys(["magazine", "academicjournal", "conference", "election"], UNSURE),
    "astronomicalobject": UNSURE,
}
CREDITS = [
    "Places: GeoNames, CC BY 4.0. Firms: pytickersymbols (MIT), from Wikipedia (CC BY-SA)",
    *english_names.CREDITS,
]
_TITLE = re.compile(r"^(the|(?:President|Prince|Pope|Mr|Mrs|Dr|Sir|PM|Gov|Sen)\.?) ")
_CAPITALISED = re.compile(r"\b[A-Z]\w+")


def standard(examples: list[Example]) -> list[Example]:
    """With our three tags, and OTHER for any other name."""

    def convert(text: str, start: int, end: int, tag: str) -> tuple[int, int, str]:
        if "@" in text[max(start - 2, 0) : end] or "#" in text[max(start - 1, 0) : end]:
            return start, end, UNSURE  # the corpora disagree about handles
        title = _TITLE.match(text[start:end])
        return start + (title.end() if title else 0), end, MEANINGS.get(tag, "OTHER")

    def names(e: Example) -> Iterator[tuple[int, int, str]]:
        for start, end, tag in e.spans:
            if tag in MEANINGS or tag == "CW" or e.text[start].isupper():
                yield convert(e.text, start, end, tag)

    return [with_spans(example, example.text, list(names(example))) for example in examples]


def without_peoples(examples: list[Example], others: list[Example]) -> list[Example]:
    """Re-DocRED takes "French" and "Catholics" for places and organisations; `others` do not."""
    uses = Counter((e.text[a:b], tag == "OTHER") for e in others for a, b, tag in e.spans)
    words = tagstream.load("en-pos").tag_many([e.text for e in examples], jobs=1)

    def mend(example: Example, adjectives: set[int]) -> Iterator[tuple[int, int, str]]:
        for start, end, tag in example.spans:
            name = example.text[start:end].removesuffix("s")
            is_people = end in adjectives or uses[name, True] > uses[name, False] + 1
            yield start, end, "OTHER" if is_people and tag != "PERSON" else tag

    return [
        with_spans(e, e.text, list(mend(e, {word.end for word in found if word.tag == "ADJ"})))
        for e, found in zip(examples, words, strict=True)
    ]


class Corpora:
    """The gold corpora, and varied copies of them and of the model-labelled text."""

    def __init__(self, folder: Path, raw: list[str]) -> None:
        self.web = standard(read(folder, "uner-ewt/*train"))
        self.social = standard(read(folder, "wnut17/train", "btc/train"))
        self.wiki = standard(read(folder, "wikigold/all", "crossner/all"))
        self.wiki += without_peoples(standard(read(folder, "redocred/all")), self.wiki)
        self.gold = self.web + self.social + self.wiki
        # Only a sentence's linked names are marked in this one, so it lends just those.
        self.partial = standard(read(folder, "multiconer/train"))
        self.labelled: list[Example] = []
        self.inventor = people.Inventor(folder, people.ordinary_words(raw))
        found = {tag: sorted(set(names_in(self.gold, tag))) for tag in ("ORG", "PLACE", "OTHER")}
        sizes = gazetteer.places()
        towns = [[name for name in sizes if sizes[name] >= least] for least in (0, 2e5, 2e6)]
        linked = sorted({name.title() for name in names_in(self.partial, "ORG")})
        short = [name for name in found["ORG"] if name.count(" ") < 2]
        self.pools = {
            "ORG": [found["ORG"], short, short, linked, gazetteer.firms(), gazetteer.firms()],
            "PLACE": [found["PLACE"], *towns],
            "OTHER": [found["OTHER"]],
        }

    def invent(self, chance: random.Random, name: str, tag: str) -> str:
        if tag == "PERSON":
            return self.inventor.like(name, chance)
        if tag not in self.pools or (tag == "OTHER" and " " not in name):
            return name
        new = chance.choice(chance.choice(self.pools[tag]))
        return people.cased_like(name, new) if len(name) > 4 else new

    def vary(self, chance: random.Random) -> Iterator[Example]:
        invent = partial(self.invent, chance)
        labelled = [e for e in self.labelled if chance.random() < (0.25 if e.spans else 0.08)]
        courses = [(self.web * 2, 0.4), (self.social, 0.4), (self.wiki, 0.25), (labelled, 0.15)]
        for course, swaps in courses:
            for example in course:
                if example.spans and chance.random() < swaps:
                    example = swap(example, invent)
                elif not example.spans and chance.random() < 0.25:
                    someone = partial(invent, chance.choice(["Ab", "Ab Cd"]), "PERSON")
                    example = informal.mention(example, chance, someone, None) or example
                yield self.roughen(example, chance)
                if chance.random() < 0.12:
                    yield self.roughen(made_up_line(invent, chance), chance)
                if chance.random() < 0.005:
                    yield informal.in_another_script(example, chance).only(TAGS)

    def roughen(self, example: Example, chance: random.Random) -> Example:
        example = informal.mark_up(example, chance) if chance.random() < 0.05 else example
        example = informal.mistype(example, chance) if chance.random() < 0.1 else example
        return english.restyle(example.only({*TAGS, UNSURE}), chance, lower=0.17)


def names_in(examples: list[Example], *tags: str) -> list[str]:
    return [e.text[a:b] for e in examples for a, b, tag in e.spans if tag in tags]


def by_consensus(examples: list[Example], persons: list[Example]) -> list[Example]:
    """The people are those that en-names found. Another name takes the tag that it mostly has
    throughout the text, and a capitalised word that is mostly a name elsewhere is in doubt."""
    votes = Counter((e.text[a:b], tag) for e in examples for a, b, tag in e.spans)
    written = Counter(word for e in examples for word in _CAPITALISED.findall(e.text))

    def mend(example: Example, found: Example) -> Example:
        spans, text = list(found.spans), example.text

        def add(start: int, end: int, tag: str) -> None:
            if not any(a < end and start < b for a, b, _ in spans):
                spans.append((start, end, tag))

        for start, end, tag in example.spans:
            *_, (second, _), (most, usual) = sorted((votes[text[start:end], t], t) for t in TAGS)
            agreed = most >= max(3, 4 * second)
            tag = usual if agreed and tag == UNSURE else tag if tag == usual else UNSURE
            add(start, end, UNSURE if tag == "PERSON" else tag)
        for word in _CAPITALISED.finditer(text):
            named = sum(votes[word[0], tag] for tag in (*TAGS, UNSURE))
            if named > written[word[0]] / 5 or (written[word[0]] < 3 and word.start()):
                add(*word.span(), UNSURE)
        return with_spans(example, text, sorted(spans))

    return list(map(mend, examples, persons))


def build(data: Path, start: Model | None) -> Model:
    folder, parent = data / "text/open/en", start or tagstream.load("en-names")
    raw = english.raw_text(folder)
    corpora = Corpora(folder, raw)
    linked = names_in(corpora.partial, "ORG", "PLACE")
    tokenizer, known, *_ = parent.parts
    listed = gazetteer.word_list(corpora.gold + corpora.partial, linked, raw, known)
    sample = [*corpora.vary(random.Random(seed_of(0))), *(Example(line, []) for line in raw[::4])]
    features = preprocessing.learn(tokenizer, OneHot.of(TEMPLATES, listed), sample, limit=ROWS)
    layers, scheme = gru_layers(64, 64, 96, 3, dropout=0.15), Scheme.of(TAGS, False, TAGS)
    student = Student(tokenizer, features, layers, scheme)
    student.inherit(parent)

    def study(seeds: range) -> Model:
        schedule = Schedule(epochs=1, batch=4096, rate=6e-3, decay=0.1, forget=0.1)
        student.study(lambda chance: in_runs(corpora.vary(chance), chance), seeds, schedule, 0.5)
        return student.model("names", [], CREDITS)

    first = study(range(3))
    corpora.labelled = by_consensus(labelled_by(first, raw, 0.9), labelled_by(parent, raw, 0.75))
    return calibrate(
        study(range(3, 9)), [e.only(TAGS) for e in standard(read(folder, "uner-ewt/*dev"))]
    )
