"""Train the tagger that gives spoken words their capitals and punctuation.

    python -m recipes.written DATA

It learns from written text, stripped of both. Text has no pauses, so they are drawn at random
from a model of how people pause at each mark.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch

import tagstream
from recipes import running
from tagstream.files import read_lines
from tagstream.pipeline import modelfile
from tagstream.rnn import Layer
from tagstream.training import IGNORED
from tagstream.training.loop import Pair, Schedule, fit
from tagstream.training.network import Trainable
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.filters.punctuation import (
    CASES,
    COMMA,
    FILLER,
    MARKS,
    NO_MARK,
    PAUSE_BANDS,
    QUESTION,
    STOP,
    Punctuation,
    word_ids,
)
from tagstream_plugins.models import model_path

#: A word as written, and the mark after it.
Word = tuple[str, int]

# The most lines to take from each file. Requests to assistants repeat themselves.
RAW = dict.fromkeys(
    ("wikipedia", "wikisplit", "gap", "xquad", "onestop-news", "ntrex-news", "self-instruct")
) | {
    "state-of-the-union": None,
    "topical-chat": None,
    "openstax": 8_000,
    "sgd-assistant": 20_000,
    "taskmaster4": 3_000,
}
TREEBANKS = ("ud-gum-open/en_gum_open-train", "ud-ewt/en_ewt-ud-train")
TEMPLATES = ("gram1", "prefix3", "suffix3", "list1")
ROWS, AHEAD, PASSAGE = 38_000, 3, 56
LAYERS = [
    Layer("lookup", 64),
    Layer("gru", 160),
    Layer("window", after=AHEAD),
    Layer("linear", 160, "relu"),
    Layer("gru", 96),
    Layer("linear", len(MARKS) * len(CASES)),
]
SCHEDULE = Schedule(epochs=4, batch=8192, rate=8e-3, decay=0.05, forget=0.02)
ANY_CASE = len(CASES)  # a capital that opens a sentence says nothing of the word
WITHOUT_PAUSES = 0.4  # the share of passages
CREDITS = [
    "Wikipedia contributors, also as WikiSplit and GAP (Google) and XQuAD (DeepMind) (CC BY-SA)",
    "OneStopEnglish, by Vajjala and Lučić, and NTREX, by Microsoft (CC BY-SA 4.0)",
    "Four textbooks by OpenStax College (CC BY 3.0)",
    "State of the Union addresses (public domain)",
    "Topical-Chat, by Amazon (CDLA-Sharing 1.0)",
    "Schema-Guided Dialogue (CC BY-SA 4.0) and Taskmaster-4 (CC BY 4.0), by Google",
    "Self-Instruct's seed tasks, by its authors (Apache 2.0)",
    "UD English EWT, by Silveira, Dozat, Manning, Schuster, Schneider et al. (CC BY-SA 4.0)",
    "The openly licensed genres of UD English GUM, by Zeldes, Peng and its annotators (CC BY 4.0)",
    "The word classes of en-names; see its credits",
]
_WORD = re.compile(
    r"([$£€]?\d+(?:[,.:]\d+)*(?:%|\w*)|(?:[A-Za-z]\.){2,}|\w+(?:'\w+)*)((?:[^\w$£€])*)"
)
_SHORTENED = re.compile(r"Mrs?|Ms|Dr|St|Mt|Jr|Sr|Prof|Gen|Rev|vs?|No|al|[A-Z]")
_LOOSE_ENDING = re.compile(r" (n't|'(?:s|m|d|ll|re|ve|t))\b")
_TIDY = re.compile(r"(?!.* i )\W*[A-Z].*[.?!]\W*")


def words_of(line: str) -> list[Word]:
    """The line ends a sentence, whatever it ends with."""
    words = []
    for word, after in _WORD.findall(_LOOSE_ENDING.sub(r"\1", line.replace("’", "'"))):
        if _SHORTENED.fullmatch(word) and word != "I":
            after = after.removeprefix(".")
        mark = COMMA if re.search("[,;:—]| [-–]", after) else NO_MARK
        words.append((word, QUESTION if "?" in after else STOP if set(after) & {*".!"} else mark))
    return [*words[:-1], *((word, max(mark, STOP)) for word, mark in words[-1:])]


def treebank(path: Path) -> list[Word]:
    lines = (line[9:] for line in read_lines(path) if line.startswith("# text = "))
    return [word for line in lines for word in words_of(line)]


def read_texts(data: Path) -> Iterator[list[Word]]:
    folder = data / "text/open/en"
    for name, most in RAW.items():
        lines = filter(_TIDY.fullmatch, read_lines(folder / f"raw/{name}.txt.gz"))
        yield [word for line in islice(lines, most) for word in words_of(line)]
    for name in TREEBANKS:
        yield treebank(folder / f"{name}.conllu.gz")


def passages(words: list[Word]) -> Iterator[slice]:
    """Whole sentences, as a stream begins with one."""
    start = 0
    for at, (_, mark) in enumerate(words, 1):
        if mark >= STOP and at - start >= PASSAGE:
            yield slice(start, at)
            start = at


def case_of(word: str) -> int:
    return 0 if not word[0].isupper() else 2 if word.isupper() and len(word) > 1 else 1


def targets(words: list[Word]) -> np.ndarray:
    marks = np.array([mark for _, mark in words])
    cases = np.array([case_of(word) for word, _ in words])
    cases[(np.roll(marks, 1) >= STOP) & (cases < 2)] = ANY_CASE
    return marks * (ANY_CASE + 1) + cases


def pauses(marks: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Seconds after each word, for one speaker: fluent or halting, hurried or slow."""
    kind = np.minimum(marks, STOP)
    chance = random.uniform([0.005, 0.25, 0.65], [0.12, 0.7, 0.99])[kind]
    usual = random.uniform([0.3, 0.3, 0.45], [0.7, 0.6, 1.5])[kind]
    median = np.where(random.random(len(marks)) < chance, usual, random.uniform(0.06, 0.16))
    return median * random.lognormal(0, 0.5, len(marks))


def examples(words: list[Word], features: OneHot, random: np.random.Generator) -> Iterator[Pair]:
    places: dict[str, int] = {FILLER: 0}
    order = [places.setdefault(word.lower(), len(places)) for word, _ in words]
    rows, wanted, long = word_ids(features, list(places)), targets(words), len(PAUSE_BANDS)
    filler = np.append(rows[0], features.gives + long)
    for passage in passages(words):
        y = wanted[passage]
        bands = np.append(long, np.searchsorted(PAUSE_BANDS, pauses(y // (ANY_CASE + 1), random)))
        x = np.column_stack([rows[order[passage]], features.gives + bands[:-1]])
        if random.random() < WITHOUT_PAUSES:
            x[:, -1] = -1
        else:
            gaps = np.repeat(np.flatnonzero(bands[1:] == long) + 1, AHEAD)
            x, y = np.insert(x, gaps, filler, axis=0), np.insert(y, gaps, IGNORED)
        yield x.astype(np.int32), y


def loss(outputs: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    scores = outputs.float().log_softmax(1).unflatten(1, (len(MARKS), len(CASES)))
    scores = torch.cat([scores, scores.logsumexp(2, keepdim=True)], 2).flatten(1)
    return torch.nn.functional.nll_loss(scores, wanted, ignore_index=IGNORED)


def learn_features(counts: Counter[str]) -> OneHot:
    """The commonest values, with the classes that en-names gives a quarter of a million words."""
    names = next(part for part in tagstream.load("en-names").parts if part.stage == "features")
    listed = {name: names.arrays[name] for name in ("variants", "listed_keys", "listed_classes")}
    keys = word_ids(OneHot({"templates": TEMPLATES}, listed), [word.lower() for word in counts])
    found, places = np.unique(keys, return_inverse=True)
    uses = np.bincount(places.ravel(), np.repeat([*counts.values()], len(TEMPLATES)))
    commonest = found[np.argsort(-uses, kind="stable")[:ROWS]]
    return OneHot({"templates": TEMPLATES}, listed | {"keys": commonest})


def odd_spellings(counts: Counter[str]) -> dict[str, str]:
    usual = {word.lower(): word for word, times in reversed(counts.most_common()) if times > 2}
    return {
        plain: word
        for plain, word in usual.items()
        if word.isalpha() and all(word != case(plain) for case in CASES)
    }


def train(texts: Iterable[list[Word]], dev: list[Word], schedule: Schedule) -> Punctuation:
    texts, random = list(texts), np.random.default_rng(schedule.seed)
    counts = Counter(word for words in texts for word, _ in words)
    features = learn_features(counts + Counter({FILLER: counts.total()}))
    pairs = [pair for words in texts for pair in examples(words, features, random)]
    torch.manual_seed(schedule.seed)
    network = Trainable(features.gives + len(PAUSE_BANDS) + 1, LAYERS)
    with torch.autocast("cpu", cache_enabled=False):
        fit(network, pairs, list(examples(dev, features, random)), schedule, loss)
    return Punctuation.of(features, network.export(), odd_spellings(counts))


def main() -> None:
    given = running.start(running.parser(__doc__, model_path("en-written")))
    data = given.data
    dev = treebank(data / "text/open/en/ud-ewt/en_ewt-ud-dev.conllu.gz")
    part = train(read_texts(data), dev, replace(SCHEDULE, seed=given.seed))
    modelfile.write(given.output, "speech", [part], {"credits": CREDITS})


if __name__ == "__main__":
    main()
