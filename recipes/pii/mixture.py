"""Mixes real and generated text into rounds of training documents, each round different."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from random import choice, randint

from recipes.pii import corpora
from recipes.pii.documents import Writer
from recipes.pii.marks import ANY_MARK, MARKED, OPENS, TAGS, bare, chance, mark
from recipes.pii.values import LANGUAGES, Values, other_digits, pick, vocabulary
from recipes.tagging.people import cased_like

#: Languages with little or no text of their own, and those whose sentences they borrow.
BORROWS = {
    "it": ["pt", "pt", "es", "en"],
    "es": ["pt", "pt", "en"],
    "fr": ["pt", "en"],
    "nl": ["de", "en"],
}
_TAG_OF = {sign: tag for tag, sign in OPENS.items()}
_WORD = re.compile(r"[\ue000-\ue0fe][^\ue0ff]*\ue0ff|[^\W\d_]+")


class Mixture:
    """`size` scales everything but the labelled corpora, for a quick trial."""

    def __init__(self, data: Path, phones: dict[str, list[tuple[str, str]]], size: float) -> None:
        english, self.data, self.size = data / "text/open/en", data, size
        self.web = corpora.named(english, "uner-ewt/*train")
        self.social = corpora.named(english, "wnut17/train", "btc/train")
        self.formal = corpora.named(english, "wikigold/all", "crossner/all", "redocred/all")
        self.lower = corpora.named(english, "multiconer/train")
        self.raw = corpora.model_labelled("en-names", english, 0.8 * size)
        self.chinese = corpora.named(
            data / "text/open/zh", "uner-gsdsimp/*train", "uner-gsd/*train"
        )
        self.chinese_gold = len(self.chinese)
        self.chinese += corpora.model_labelled("zh-names", data / "text/open/zh", 0.7 * size)
        self.foreign = {corpus[:2]: corpora.entities(data, corpus) for corpus in corpora.ENTITIES}
        self.corpora = {corpus: corpora.private(data, corpus) for corpus in corpora.PRIVATE}
        self.private = [text for texts in self.corpora.values() for text in texts]
        self.answers = corpora.answers(data)
        sources = corpora.sources(max(round(400 * size), 5))
        self.code = corpora.snippets(sources, round(30_000 * size))
        self.ordinary = corpora.ordinary_words(self.raw + self.web + self.formal)
        things = {
            found[2]
            for text in self.web + self.formal + self.social
            for found in MARKED.finditer(text)
            if found[1] == OPENS["THING"] and found[2][0].isupper()
        }
        self.values = Values(
            data, phones, sorted(things), corpora.identifiers(sources), self.ordinary
        )
        self.ranks = {
            x: {w: i for i, w in enumerate(vocabulary(x))} for x in ("en", "de", "es", "pt")
        }
        self.foreign["en"] = self.formal
        prose = {"en": self.web + self.raw, "zh": self.chinese}
        for language in LANGUAGES.keys() - prose.keys():
            prose[language] = []
        for language in sorted(prose):
            prose[language] = prose[language] or [self.sentence_in(language) for _ in range(3000)]
        prose = {
            x: [t for t in texts if len(t) < (70 if x == "zh" else 160)]
            for x, texts in prose.items()
        }
        self.writer = Writer(self.values, prose, corpora.messages(sources))

    def round(self, generated: int) -> Iterator[str]:
        for _ in range(round(generated * self.size)):
            yield self.writer.document()
        self.values.language = "en"
        courses = [
            (self.web, 2.0),
            (self.social, 1.2),
            (self.formal, 0.5),
            (self.lower, 0.3),
            (self.raw, 0.25),
        ]
        for texts, share in courses:
            for text in self.passages(texts, share):
                text = self.swapped(text, 0.35)
                if chance(0.05):  # hard-wrapped
                    text = re.sub(" ", lambda _: "\n" if chance(0.1) else " ", text)
                yield text.lower() if chance(0.15) else text.upper() if chance(0.02) else text
        for text in self.passages(self.private, 1.0, 1):
            yield self.swapped(text, 0.6)
        for text in self.passages(self.answers, 1.0, 1) + self.passages(self.code, 0.25, 1):
            yield from pieces(text)
        for language in ("de", "fr", "es", "pt", "it", "nl"):
            self.values.language = language
            for _ in range(round(2200 * self.size)):
                text = pick(" |\n").join(self.sentence_in(language) for _ in range(randint(1, 3)))
                yield self.swapped(text, 0.4)
        self.values.language = "zh"
        for text in self.passages(self.chinese, 0.2, 1):
            yield self.swapped(_cut(text, 160), 0.35)

    def passages(self, texts: list[str], share: float, most: int = 4) -> list[str]:
        count = round(len(texts) * share * min(1, 4 * self.size) * 2 / (1 + most))
        starts = (random.randrange(len(texts)) for _ in range(count))
        return [
            _cut(
                pick(" |\n|\n").join(texts[at : at + randint(1, most)]), 9000 if most == 1 else 700
            )
            for at in starts
        ]

    def swapped(self, text: str, share: float) -> str:
        """Other values in place of some of the labelled ones, so that the context must tell."""

        def swap(found: re.Match[str]) -> str:
            tag, old, values = _TAG_OF[found[1]], found[2], self.values
            if not chance(share):
                return found[0]
            if tag == "PERSON":
                is_whole = " " in old or (values.language == "zh" and len(old) > 1)
                new = values.name() if is_whole else choice([values.given, values.family])()
                return cased_like(old, new) if old.islower() else new
            if tag == "THING":
                return (
                    cased_like(old, choice([values.place, values.place, values.org])())
                    if chance(0.6)
                    else old
                )
            return mark(tag, other_digits(old)) if tag in TAGS[1:7] else found[0]

        return MARKED.sub(swap, text)

    def sentence_in(self, language: str) -> str:
        own = self.foreign.get(language, [])
        if (
            language not in BORROWS
            or chance(min(len(own) / 2000, 0.2))
            or (language == "fr" and chance(0.2))
        ):
            return _cut(choice(own), 400)
        source = choice(BORROWS[language])
        return self.disguised(choice(self.foreign[source]), source, language)

    def disguised(self, text: str, source: str, language: str) -> str:
        """Each word becomes one as common in another language. It is nonsense, but names stand in
        it as they would in that language."""
        pairs = zip(LANGUAGES[source]["small"], LANGUAGES[language]["small"], strict=True)
        small, words, ranks = dict(reversed(list(pairs))), vocabulary(language), self.ranks[source]

        def replace(found: re.Match[str]) -> str:
            word = found[0]
            is_first = found.start() == 0
            if ANY_MARK.match(word) or not (word.islower() or is_first or source == "de"):
                return word
            rank = ranks.get(word.lower(), 20_000)
            new = (
                small.get(word.lower())
                or words[min(int(rank * random.uniform(0.6, 1.4)) + randint(0, 30), len(words) - 1)]
            )
            return new.title() if is_first else new

        return _WORD.sub(replace, text)


def _cut(text: str, most: int) -> str:
    """Its beginning, ending outside any mark."""
    if len(text) <= most:
        return text
    return re.sub("[\ue000-\ue0fe][^\ue0ff]*$", "", text[:most])


def pieces(text: str) -> Iterator[str]:
    piece = ""
    for line in text.splitlines(keepends=True):
        piece += line
        if len(piece) > 350:
            yield piece
            piece = ""
    if bare(piece).strip():
        yield piece
