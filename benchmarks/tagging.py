"""Parts of speech and Chinese, beside spaCy, NLTK's HMM tagger, jieba and rjieba."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import rjieba

import tagstream
from benchmarks import text_peers as peers
from benchmarks.harness import data_folder, seconds, table
from benchmarks.text_peers import Example, Found, best, cell, corpus, judge, judge_model

ACCURACY = "F1 from raw text (spurious / missed)"
SEGMENTED = {
    "GSDSimp test": ("zh/ud-gsdsimp", "test"),
    "GSD test (traditional)": ("zh/ud-gsd", "test"),
    "SIGHAN PKU (another standard)": ("zh/sighan2005", "pku_test"),
    "SIGHAN MSR (another standard)": ("zh/sighan2005", "msr_test"),
}


def spacy_tags(nlp: Any, examples: Sequence[Example]) -> Found:
    return [
        [(word.idx, word.idx + len(word), word.pos_) for word in doc if not word.is_space]
        for doc in nlp.pipe((example.text for example in examples), batch_size=256)
    ]


def jieba_people(jieba: Any, examples: Sequence[Example]) -> dict[str, Any]:
    """Its best over the tags that can stand for a person, with and without its HMM."""
    results = []
    for hmm in (True, False):
        tagged = [peers.placed(jieba.posseg.cut(e.text, HMM=hmm)) for e in examples]
        for tags in (["nr"], ["nr", "nrfg"], ["nr", "nrfg", "nrt"]):
            found = [[(a, b, "PERSON") for a, b, tag in spans if tag in tags] for spans in tagged]
            results.append(judge(examples, found))
    return best(results)


def speeds(title: str, count: int, works: dict[str, Callable[[], object]], *bases: str) -> None:
    times = {name: seconds(work) for name, work in works.items()}
    rows = [
        [name, f"{count / time:,.0f}", *(f"{times[base] / time:.2f}×" for base in bases)]
        for name, time in times.items()
    ]
    table(title, ["", "A second", *(f"Against {base}" for base in bases)], rows)


def english(data: Path) -> None:
    train, dev, test = (corpus(data, "en/ud-ewt", part, "pos") for part in ("train", "dev", "test"))
    model, hmm = tagstream.load("en-pos"), tagstream.train("pos", train, method="hmm")
    nltk = peers.nltk_hmm(train, dev[::4])
    # spaCy's parser makes its tags better and slower, so each table takes the better setting.
    tagger = ("tok2vec", "tagger", "attribute_ruler")
    quick, careful = peers.load_spacy(*tagger), peers.load_spacy(*tagger, "parser")
    results = {
        "en-pos": judge_model(model, test),
        "spaCy, with its parser": judge(test, spacy_tags(careful, test)),
        "`--method hmm`, trained on EWT": judge_model(hmm, test),
        "NLTK's HMM, trained on EWT, given gold tokens": judge(test, peers.retagged(test, nltk)),
    }
    rows = [[name, cell(result)] for name, result in results.items()]
    table("English parts of speech, EWT test", ["", ACCURACY], rows)

    texts, sentences = [e.text for e in test], [peers.words_of(e) for e in test]
    works: dict[str, Callable[[], object]] = {
        "en-pos": lambda: peers.read_labels(model, texts),
        "`--method hmm`": lambda: peers.read_labels(hmm, texts),
        "spaCy": lambda: spacy_tags(quick, test),
        "NLTK": lambda: [nltk(words) for words in sentences],
    }
    title = "English parts of speech: tokens on one core, a sentence a call (spaCy batched)"
    speeds(title, sum(map(len, sentences)), works, "spaCy", "NLTK")


def chinese(data: Path) -> None:
    model, jieba, rows = tagstream.load("zh-words"), peers.load_jieba(), []
    coarse, search = (model.using(grain=grain) for grain in ("coarse", "search"))
    cutters = (lambda text, hmm: jieba.cut(text, HMM=hmm), rjieba.cut)
    for name, place in SEGMENTED.items():
        test = corpus(data, *place, "segment")
        others = [
            best(judge(test, peers.cut_with(cut, test, hmm)) for hmm in (True, False))
            for cut in cutters
        ]
        rows.append([f"zh-words, {name}", *map(cell, [judge_model(model, test), *others])])
        rows.append([f"zh-words, coarse, {name}", cell(judge_model(coarse, test)), "", ""])
    test = corpus(data, "zh/ud-gsdsimp", "test", "pos")
    rows.append(["zh-pos, GSDSimp test", cell(judge_model(tagstream.load("zh-pos"), test)), "", ""])
    test = corpus(data, "zh/uner-gsdsimp", "test", "names")
    people = [judge_model(tagstream.load("zh-names"), test), jieba_people(jieba, test)]
    rows.append(["zh-names, UNER GSDSimp test", *map(cell, people), ""])
    table(f"Chinese: {ACCURACY}", ["", "tagstream", "jieba", "rjieba"], rows)

    texts = [example.text for example in test] * 4
    whole = "\n".join(texts)
    works: dict[str, Callable[[], object]] = {
        "zh-words, reading each label": lambda: peers.read_labels(model, texts),
        "zh-words, offsets as arrays": lambda: [model.tag(text).ends for text in texts],
        "zh-words, offsets as arrays, all in one call": lambda: model.tag(whole).ends,
        "zh-words, coarse, reading each label": lambda: peers.read_labels(coarse, texts),
        "zh-words, search, reading each label": lambda: peers.read_labels(search, texts),
        "jieba": lambda: [jieba.lcut(text) for text in texts],
        "jieba without its HMM": lambda: [jieba.lcut(text, HMM=False) for text in texts],
        "rjieba": lambda: [rjieba.cut(text) for text in texts],
        "rjieba, all in one call": lambda: rjieba.cut(whole),
    }
    title = "Chinese words: characters on one core, a sentence a call"
    speeds(title, sum(map(len, texts)), works, "jieba", "rjieba")


if __name__ == "__main__":
    english(data_folder())
    chinese(data_folder())
