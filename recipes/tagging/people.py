"""Names from all over the world: the word list that ships, and stand-ins for training."""

import csv
import random
import re
from collections import Counter, defaultdict
from functools import cache
from importlib import import_module, resources
from pathlib import Path

from faker.config import AVAILABLE_LOCALES

from tagstream.files import read_lines

GIVEN, FAMILY, PLACE, COMMON = 1, 2, 4, 8
LATIN_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ][A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ'-]+")
PARTICLES = ["van", "de", "von", "van der", "da", "di", "del", "bin", "al", "dos", "de la", "El"]


@cache
def from_faker(provider: str, pattern: str) -> list[list[str]]:
    """For each locale, the Latin-script words in the provider's lists whose names match."""
    locales = []
    for locale in AVAILABLE_LOCALES:
        try:
            lists = vars(import_module(f"faker.providers.{provider}.{locale}").Provider)
        except ModuleNotFoundError:
            continue
        words = {
            word
            for name, values in lists.items()
            if re.search(pattern, name) and isinstance(values, tuple | list | dict)
            for word in values
            if isinstance(word, str) and LATIN_WORD.fullmatch(word)
        }
        locales += [sorted(words)] if words else []
    return locales


def census(file: str) -> list[str]:
    """Commonest first."""
    lines = resources.files("names").joinpath(file).read_text().splitlines()
    return [line.split()[0].title() for line in lines]


def given_names() -> list[list[str]]:
    return [*from_faker("person", "^first_.*names"), *map(census, _CENSUS_GIVEN)]


def family_names() -> list[list[str]]:
    return from_faker("person", "last_.*names")


def places() -> list[list[str]]:
    return from_faker("address", "^(cities|city_names|countries|states|provinces|regions)$")


_CENSUS_GIVEN = ("dist.male.first", "dist.female.first")


def word_list() -> dict[str, int]:
    classes: dict[str, int] = defaultdict(int)
    seen: Counter[str] = Counter()
    surnames = census("dist.all.last")
    for flag, lists in [
        (GIVEN, given_names()),
        (FAMILY, [*family_names(), surnames[:60_000], surnames[:5000]]),
        (PLACE, places()),
    ]:
        for word in (word.lower() for words in lists for word in words):
            classes[word] |= flag
            seen[word] += 1
    return {word: flags | COMMON * (seen[word] > 2) for word, flags in classes.items()}


def ordinary_words(lines: list[str]) -> set[str]:
    counts = Counter(word for line in lines for word in line.split())
    return {
        word for word, n in counts.items() if word.islower() and n > counts[word.title()] / 2 + 2
    }


class Inventor:
    """Makes up a name shaped like a given one. Many are in no list, as many real ones are not."""

    def __init__(self, folder: Path, ordinary: set[str]) -> None:
        def by_country(kind: str) -> list[str]:
            path = folder / f"names-by-country/common-{kind}-by-country.csv.gz"
            found = (row["Romanized Name"] for row in csv.DictReader(read_lines(path, "utf-8")))
            return [name for name in found if LATIN_WORD.fullmatch(name)]

        def without_ordinary(lists: list[list[str]]) -> list[list[str]]:
            kept = ([word for word in words if word.lower() not in ordinary] for words in lists)
            return [words for words in kept if words]

        rare = [name.title() for name in read_lines(folder / "names-given/given-names.txt.gz")]
        rare = [name for name in rare if LATIN_WORD.fullmatch(name)]
        surnames = census("dist.all.last")
        # A list is picked first and then a name in it, so repeating a list weights it.
        american = [census(file)[:600] for file in _CENSUS_GIVEN]
        self.given = without_ordinary(
            given_names() + [by_country("forenames"), rare, *american] * 10
        )
        self.family = without_ordinary(
            family_names() + [by_country("surnames"), surnames, surnames[:3000]] * 12
        )

    def word(self, lists: list[list[str]], chance: random.Random) -> str:
        words = chance.choice(lists)
        word, other = chance.choice(words), chance.choice(words)
        roll = chance.random()
        if roll < 0.12:
            return word[: len(word) // 2 + 1] + other[len(other) // 2 :].lower()
        return f"{word}-{other}" if roll < 0.16 else word

    def like(self, name: str, chance: random.Random) -> str:
        given, family = self.word(self.given, chance), self.word(self.family, chance)
        if " " not in name and chance.random() < 0.8:
            new = chance.choice([given, family])
        else:
            middles = ["", chance.choice(PARTICLES), f"{family[-1].upper()}.", None]
            middle = chance.choices(middles, [84, 5, 4, 7])[0]
            if middle is None:
                middle = self.word(chance.choice([self.given, self.family]), chance)
            given = f"{given[0]}." if chance.random() < 0.04 else given
            new = " ".join(filter(None, [given, middle, family]))
        return cased_like(name, new)

    def thing(self, name: str, things: list[str], chance: random.Random) -> str:
        """A place or a firm: a real one, or two halves of real ones."""
        one, other = chance.choice(things), chance.choice(chance.choice(places()))
        spliced = one.split()[0][:4] + other[len(other) // 2 :].lower()
        new = chance.choice([one, other, spliced])
        return cased_like(name, new.title() if new.islower() else new)


def cased_like(name: str, new: str) -> str:
    return new.lower() if name.islower() else new.upper() if name.isupper() else new
