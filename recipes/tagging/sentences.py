"""en-sentences. Treebanks give real paragraphs; their sentences are also laid out in other ways."""

import random
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

from recipes.running import scaled, seed_of
from recipes.tagging import english, layouts
from recipes.tagging.english_names import read
from recipes.tagging.recipe import recase
from recipes.tagging.tuning import Student
from tagstream.files import read_lines
from tagstream.pipeline.model import Model
from tagstream.training.loop import Schedule
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tasks.tagging import preprocessing
from tagstream_plugins.tasks.tagging.calibration import calibrate
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.rnn import gru_layers
from tagstream_plugins.tasks.tagging.scheme import Scheme
from tagstream_plugins.tasks.tagging.sentences import SENTENCE, paragraph, read_paragraphs
from tagstream_plugins.tokenizers.text import PhraseTokenizer

TEMPLATES = ["letter1", "prefix3", "prefix5", "suffix1", "suffix3", "suffix5", "gap"]
ROWS = 24_000
RAW = {"topical-chat": 1, "sgd-assistant": 6, "onestop-news": 1, "openstax": 3, "self-instruct": 1}
CREDITS = [
    *english.CREDITS[:2],
    "UD Chinese-GSDSimp (Google; Shen, McDonald, Zeman, Qi, Yasuoka), CC BY-SA 4.0",
    "WikiGold (Balasuriya et al.), CC BY 4.0; Re-DocRED (Tan et al.), MIT",
    "Raw text, cut by rule where no doubt arises: see docs/models/text-data.md",
]
_PLAIN_END = re.compile(
    r"(?:(?<=\b[a-z]{2}[?!])|(?<=[a-z]{3}[.?!])|(?<= (?:it|me|is|so|do|up)\.)) +"
)
_PLAIN = re.compile(r"(?:[^.?!]|\d\.\d)*[^.?! ][.?!]")
_ABBREVIATED = re.compile(r"(?i)\b(?:[a-z]{0,3}|prof|corp|dept|approx|blvd|sept|calif)\.$")


def plainly_cut(line: str) -> list[str]:
    """Its sentences, or none if a stop in it could be anything but a sentence's end."""
    pieces = _PLAIN_END.split(line.strip())
    doubtful = any(
        not _PLAIN.fullmatch(piece) or '"' in piece or "“" in piece or "”" in piece
        for piece in pieces
    ) or any(
        _ABBREVIATED.search(one) and (not after[:1].isupper() or one.split()[-1][0].isupper())
        for one, after in pairwise(pieces)
    )
    return [] if doubtful else pieces


def sentences_of(examples: list[Example]) -> list[str]:
    return [e.text[start:end] for e in examples for start, end, _ in e.spans]


def in_pages(examples: Iterator[Example]) -> Iterator[Example]:
    """Many to a text, which is quicker to encode. Blank lines keep them apart."""
    while page := list(islice(examples, 30)):
        text, spans = "", []
        for example in page:
            spans += [
                (start + len(text), end + len(text), tag) for start, end, tag in example.spans
            ]
            text += example.text + "\n\n"
        yield Example(text, spans)


def build(data: Path, start: Model | None) -> Model:
    folder = data / "text/open/en"

    def paragraphs(file: str) -> list[Example]:
        return list(read_paragraphs(next(folder.glob(f"{file}*.gz"))))

    web, others = paragraphs("ud-ewt/*train"), paragraphs("ud-gum-open/*train")
    chinese = sentences_of(paragraphs("../zh/ud-gsdsimp/*train"))
    cut = [
        found
        for name, every in RAW.items()
        for line in read_lines(folder / f"raw/{name}.txt.gz", "utf-8")[::every]
        if (found := plainly_cut(line))
    ]
    written = sentences_of(others) + read_lines(folder / "raw/ntrex-news.txt.gz", "utf-8")
    written += [e.text for e in read(folder, "wikigold/all", "redocred/all")]
    written = [one for one in written if re.search(r"[.?!][\"”)]?$", one)]
    plain = [one for found in cut for one in found if one[0].isupper() and len(one) < 130]
    writer = layouts.Writer(plain, written)

    def vary(chance: random.Random) -> Iterator[Example]:
        real = web * 2 + others + [paragraph(found) for found in chance.sample(cut, scaled(5000))]
        for example in real:
            if chance.random() < 0.3:  # other neighbours, so that it cannot learn them by heart
                own = sentences_of([example])
                example = paragraph(chance.sample(own, len(own)))
            if chance.random() < 0.08:
                example = recase(example, chance.choice([str.lower, str.lower, str.upper]))
            yield layouts.wrapped(example, chance) if chance.random() < 0.12 else example
        for _ in range(scaled(11_000)):
            yield writer.block(chance)
        for _ in range(scaled(500)):
            stops = (chance.choice(["。", "。", "！", "？", "。”", "？」"]) for _ in range(4))
            yield paragraph([chance.choice(chinese)[:-1] + stop for stop in stops], "")

    tokenizer, sample = PhraseTokenizer(), list(in_pages(vary(random.Random(seed_of(0)))))
    features = preprocessing.learn(tokenizer, OneHot.of(TEMPLATES), sample, limit=ROWS)
    scheme = Scheme.of_marks(SENTENCE, True)
    student = Student(tokenizer, features, gru_layers(16, 16, 16, 1, dropout=0.05), scheme)
    student.study(
        lambda chance: in_pages(vary(chance)),
        range(5),
        Schedule(epochs=3, batch=2048, rate=1e-2, decay=0.1, forget=0.08),
    )
    return calibrate(student.model("sentences", web, CREDITS), paragraphs("ud-ewt/*dev"))
