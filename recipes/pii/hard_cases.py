"""More of what the network gets wrong most: look-alikes, logs, Chinese and scanned text."""

import re
from collections.abc import Iterator
from random import Random, choice, randint, random

import wordfreq

from recipes.pii.documents import read_templates
from recipes.pii.logs import Logs
from recipes.pii.marks import MARKED, OPENS, bare, chance, mark
from recipes.pii.mixture import Mixture, pieces
from recipes.pii.values import like, pick
from recipes.tagging import people
from recipes.tagging.chinese_names import StandIns

_FIRMS = (
    "Goldman Sachs|Charles Schwab|Merrill Lynch|Ernst & Young|Procter & Gamble|Johnson & Johnson|"
    "Lockheed Martin|John Deere|Harley-Davidson|Ralph Lauren|Calvin Klein|Louis Vuitton|Eli Lilly|"
    "Fannie Mae|Freddie Mac|Dow Jones|Philip Morris|Tim Hortons|Trader Joe's|Marks & Spencer|Ford|"
    "Rolls-Royce|Mercedes-Benz|Aston Martin|Hewlett-Packard|Northrop Grumman|Berkshire Hathaway|"
    "Edward Jones|Raymond James|JPMorgan Chase|Kaiser Permanente|Johns Hopkins|Carnegie Mellon|Dell"
)
_ILLNESSES = "Alzheimer's|Crohn's|Huntington's|Hodgkin's|Addison's|Graves'|Cushing's|Hashimoto's"
_AFTER_ARTICLE = re.compile(r"(?:(?<= the )|(?<= a )|(?<= some ))[a-z]{4,}")


class HardCases:
    def __init__(self, mixture: Mixture) -> None:
        self.mixture, self.values, self.writer = mixture, mixture.values, mixture.writer
        listed, words = people.word_list(), wordfreq.top_n_list("en", 90_000)[15_000:]
        # A rare word with a plural is seldom a name.
        nouns = [w for w in words if w.isalpha() and w not in listed and len(w) > 4]
        self.rare = sorted({*nouns} & {word[:-1] for word in nouns if word.endswith("s")})
        self.templates = read_templates("hard")
        chinese = map(MARKED.findall, mixture.chinese)
        names = [text for found in chinese for sign, text in found if sign == OPENS["PERSON"]]
        self.stand_ins = StandIns(mixture.data / "text/open/zh", names)
        self.chance = Random(random())
        values = self.values
        self.writer.more = {
            "thousands": lambda: like("%##,###|%##,###|%#,###|%,###|%,###,###|%##,###.##"),
            "fours": self.fours,
            "letter": lambda: pick("A|B|X|U|V|Q|R|H|w|v|u|a|c|z|h|k|w1|x0|R_2"),
            "style": lambda: (
                values.word() + like("|-%|-%00|-lg|-sm") + pick("||-black|-white|-gray")
            ),
            "wordname": self.wordname,
            "firm": lambda: pick(_FIRMS) if chance(0.6) else choice(values.things),
            "illness": lambda: pick(_ILLNESSES) + pick("| disease"),
            "rare": lambda: choice(self.rare),
            "Rare": lambda: choice(self.rare).title(),
            "product": self.product,
            "road": self.road,
            "digit": lambda: like("#"),
            "stamp": lambda: pick("15|16|17|18") + like("###########|########|0000000####"),
            "underscored": lambda: like("%|%#|%##") + like("_000|_000|_###") * randint(1, 4),
            "outline": self.outline,
        }
        self.logs = Logs(self.writer)

    def fours(self) -> str:
        step, first = choice([1, 10, 25, 50, 50, 100]), randint(10, 70) * 100
        values = [first + step * randint(0, 20) for _ in range(choice([2, 3, 4, 4, 4, 5, 8]))]
        return " ".join(map(str, sorted(values) if step == 1 or chance(0.6) else values))

    def wordname(self) -> str:
        words = self.values.wordlike
        given = choice(words) if chance(0.4) else self.values.given()[1:-1]
        return mark("PERSON", f"{given} {choice(words)}" if chance(0.7) else choice(words))

    def road(self) -> str:
        values = self.values
        name = bare(choice([values.family, values.name, values.place, values.street])())
        return mark("ADDRESS", f"{name} {pick('Street|street|St.|Road|Avenue|Lane')}")

    def outline(self) -> str:
        """As a vector drawing has it."""
        moves = (pick("M|m|l|a|c|h|v|C|L|z") + self.figures() for _ in range(randint(2, 6)))
        return "".join(moves)

    def figures(self) -> str:
        cells = (like("#|#|%#|0|0|0%|1%1#|%.###|-%|-.##") for _ in range(randint(1, 7)))
        return " ".join(cells).replace(" -", "-")

    def product(self) -> str:
        word = self.values.Word()
        return choice(
            [
                word + like("JS|DB|X|%|ML|-%"),
                like("???|????|??-????|?%##"),
                word + self.values.Word(),
            ]
        )

    def round(self) -> Iterator[str]:
        mixture, values, writer = self.mixture, self.values, self.writer
        for _ in range(round(9000 * mixture.size)):
            values.language = "en"
            text = writer.fill(choice(self.templates))
            around = [writer.template() if chance(0.5) else writer.sentence() for _ in range(2)]
            parts = [*around[: chance(0.35)], text, *around[1 : 1 + chance(0.25)]]
            yield pick(" |\n").join(parts)
        for _ in range(round(1000 * mixture.size)):
            yield writer.log()
        for _ in range(round(11_000 * mixture.size)):
            yield self.logs.log()
        for text in mixture.passages(mixture.answers, 1.0, 1):
            yield from pieces(_AFTER_ARTICLE.sub(self._rarer, text))
        for text in mixture.passages(mixture.corpora["presidio-synth"], 1.5, 1):
            yield mixture.swapped(text, 0.4)
        values.language = "nl"
        for text in mixture.passages(mixture.foreign["nl"], 0.6):
            yield mixture.swapped(text, 0.3)
        gold, labelled = (mixture.chinese[: mixture.chinese_gold], mixture.chinese)
        named = [text for text in labelled if OPENS["PERSON"] in text and len(text) < 300]
        for text in mixture.passages(gold, 1.0, 1) + mixture.passages(named, 0.3, 1):
            yield MARKED.sub(self._stand_in, text)

    def _rarer(self, found: re.Match[str]) -> str:
        return choice(self.rare) if chance(0.3) else found[0]

    def _stand_in(self, found: re.Match[str]) -> str:
        if found[1] == OPENS["PERSON"] and chance(0.7):
            return mark("PERSON", self.stand_ins.like(self.chance, found[2], "PERSON"))
        if found[1] == OPENS["THING"] and chance(0.4):
            return self.stand_ins.like(self.chance, found[2], "LOC")
        return found[0]
