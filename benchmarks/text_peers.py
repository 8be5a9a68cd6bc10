"""The text benchmarks' data and peers. A peer gives the spans it finds in each example."""

import logging
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tagstream.pipeline.model import Model
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples
from tagstream_plugins.tasks.tagging.evaluation import compare, scores, spans_of
from tagstream_plugins.tasks.tagging.readers.example import Span

Found = list[list[Span]]
Scores = dict[str, Any]
CRF_PENALTIES = [(0.0, 0.1), (0.1, 0.01), (0.1, 0.1), (0.0, 1.0)]  # L1 and L2


def corpus(
    data: Path, folder: str, split: str, task: str, people_only: bool = True
) -> list[Example]:
    paths = sorted(data.glob(f"text/*/{folder}/*{split}*"))
    if not paths:
        raise SystemExit(f"{data} has no text/*/{folder}/*{split}*")
    examples = read_examples(paths, task)
    return [e.only({"PERSON"}) for e in examples] if task == "names" and people_only else examples


def judge(examples: Sequence[Example], found: Found) -> Scores:
    return scores(compare(examples, found))


def judge_model(model: Model, examples: Sequence[Example]) -> Scores:
    return judge(examples, [spans_of(model.tag(example.text)) for example in examples])


def best(results: Iterable[Scores]) -> Scores:
    return max(results, key=lambda result: result["f1"])


def cell(result: Scores) -> str:
    return f"{100 * result['f1']:.1f} ({result['spurious']:,} / {result['missed']:,})"


def read_labels(model: Model, texts: Iterable[str]) -> None:
    for text in texts:
        for label in model.tag(text):
            _ = label.text, label.tag


def words_of(example: Example) -> list[str]:
    return [example.text[start:end] for start, end, _ in example.spans]


def load_spacy(*components: str) -> Any:
    import spacy

    return spacy.load("en_core_web_sm", enable=components)


def load_jieba() -> Any:
    import jieba.posseg

    jieba.setLogLevel(logging.WARNING)
    jieba.initialize()
    return jieba


def placed(pieces: Iterable[tuple[str, str]]) -> list[Span]:
    """The spans of (word, tag) pairs that spell a whole text, white space included."""
    spans, end = [], 0
    for word, tag in pieces:
        end += len(word)
        if word.strip():
            spans.append((end - len(word), end, tag))
    return spans


def cut_with(cut: Callable[..., Iterable[str]], examples: Sequence[Example], hmm: bool) -> Found:
    return [placed((word, "WORD") for word in cut(e.text, hmm)) for e in examples]


def retagged(examples: Sequence[Example], tag: Callable[[list[str]], list[str]]) -> Found:
    """For peers with no tokenizer, which are given the gold tokens."""
    return [
        [(start, end, new) for (start, end, _), new in zip(e.spans, tag(words_of(e)), strict=True)]
        for e in examples
    ]


def nltk_hmm(train: Sequence[Example], dev: Sequence[Example]) -> Callable[[list[str]], list[str]]:
    """NLTK's HMM tagger, with the smoothing that does best on `dev`."""
    from nltk import probability
    from nltk.tag.hmm import HiddenMarkovModelTrainer

    def fit(estimator: Any) -> Callable[[list[str]], list[str]]:
        tagger = HiddenMarkovModelTrainer().train_supervised(sentences, estimator)
        return lambda words: [tag for _, tag in tagger.tag(words)]

    sentences = [[(e.text[start:end], tag) for start, end, tag in e.spans] for e in train]
    taggers = [
        fit(lambda counts, bins: probability.LidstoneProbDist(counts, 0.1, bins)),
        fit(lambda counts, bins: probability.LidstoneProbDist(counts, 0.01, bins)),
        fit(lambda counts, bins: probability.WittenBellProbDist(counts, bins + 1)),
    ]
    return max(taggers, key=lambda tag: judge(dev, retagged(dev, tag))["f1"])


def crf(task: str, train: Sequence[Example], dev: Sequence[Example]) -> Callable[..., Found]:
    """python-crfsuite, with the penalties that do best on `dev`. It sees whole sentences."""
    import pycrfsuite

    def fit(c1: float, c2: float) -> Callable[..., Found]:
        trainer.set_params({"c1": c1, "c2": c2, "max_iterations": 100})
        tagger = pycrfsuite.Tagger()
        with TemporaryDirectory() as folder:
            trainer.train(f"{folder}/crf")
            tagger.open(f"{folder}/crf")
        if task == "pos":
            return lambda examples: retagged(examples, lambda w: tagger.tag(_word_features(w)))
        return lambda examples: [_words(tagger.tag(_letter_features(e.text))) for e in examples]

    trainer = pycrfsuite.Trainer(verbose=False, params={"feature.possible_transitions": True})
    for example in train:
        if task == "pos":
            trainer.append(_word_features(words_of(example)), [tag for *_, tag in example.spans])
        else:
            trainer.append(_letter_features(example.text), _marks(example))
    taggers = (fit(*penalties) for penalties in CRF_PENALTIES)
    return max(taggers, key=lambda find: judge(dev, find(dev))["f1"])


def _word_features(words: list[str]) -> list[list[str]]:
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    return [
        [
            "bias",
            "shape=" + "".join(kind for kind, _ in groupby(map(_kind, word))),
            *(f"prefix{n}={lower[i][:n]}" for n in (1, 2, 3)),
            *(f"suffix{n}={lower[i][-n:]}" for n in (1, 2, 3, 4)),
            *(f"word{n}={lower[i + n]}" for n in (-2, -1, 0, 1, 2)),
            *(f"ending{n}={lower[i + n][-3:]}" for n in (-1, 1)),
        ]
        for i, word in enumerate(words, 2)
    ]


def _letter_features(text: str) -> list[list[str]]:
    """Every run of one to three characters within two of each, and the kinds of the nearest."""
    padded = f"^^{text}$$"
    return [
        [
            "bias",
            "kinds=" + "".join(map(_kind, padded[i - 1 : i + 2])),
            *(f"{a}={padded[i + a : i + a + n]}" for n in (1, 2, 3) for a in range(-2, 4 - n)),
        ]
        for i in range(2, len(text) + 2)
    ]


def _kind(character: str) -> str:
    kinds = {"X": character.isupper(), "x": character.isalpha(), "9": character.isdigit()}
    return next((kind for kind, fits in kinds.items() if fits), ".")


def _marks(example: Example) -> list[str]:
    marks = ["O"] * len(example.text)
    for start, end, _ in example.spans:
        marks[start:end] = "S" if end - start == 1 else "B" + "M" * (end - start - 2) + "E"
    return marks


def _words(marks: list[str]) -> list[Span]:
    spans: list[Span] = []
    for at, mark in enumerate(marks):
        if mark != "O":
            goes_on = mark in "ME" and spans and spans[-1][1] == at
            spans.append((spans.pop()[0] if goes_on else at, at + 1, "WORD"))
    return spans
