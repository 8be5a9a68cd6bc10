"""`en-sentences` beside spaCy's `senter` and pysbd. Takes `--speed` to measure only that."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import pysbd
import spacy

import tagstream
from benchmarks.harness import data_folder, seconds, speed_only, table
from benchmarks.names import BATCH, feed_words
from benchmarks.text_peers import Found, cell, judge, judge_model, load_spacy, read_labels
from tagstream_plugins.tasks.tagging.sentences import SENTENCE, read_paragraphs

MODEL = "en-sentences"


def trimmed(pieces: Iterable[tuple[int, str]]) -> list[tuple[int, int, str]]:
    """The spans of (start, text) pairs, without the white space around them."""
    return [
        (start + len(text) - len(text.lstrip()), start + len(text.rstrip()), SENTENCE)
        for start, text in pieces
        if text.strip()
    ]


def by_spacy(nlp: Any, texts: Sequence[str]) -> Found:
    docs = nlp.pipe(texts, batch_size=BATCH)
    return [trimmed((one.start_char, one.text) for one in doc.sents) for doc in docs]


def by_pysbd(texts: Sequence[str]) -> Found:
    segmenter = pysbd.Segmenter(char_span=True)
    return [trimmed((one.start, one.sent) for one in segmenter.segment(text)) for text in texts]


def main() -> None:
    model, senter = tagstream.load(MODEL), spacy.load("en_core_web_sm", exclude=["tok2vec"])
    senter.enable_pipe("senter")
    senter.select_pipes(enable="senter")
    test = list(read_paragraphs(next(data_folder().glob("text/open/en/ud-ewt/*test*"))))
    texts = [example.text for example in test]
    words = re.findall(r"\S+\s*", whole := "\n\n".join(texts))
    plain = pysbd.Segmenter()
    peers = {
        "spaCy's `senter`, batched": seconds(lambda: by_spacy(senter, texts)),
        "pysbd": seconds(lambda: list(map(plain.segment, texts)), repeats=2),
    }
    times = {
        "`model.tag`, a paragraph a call": seconds(lambda: read_labels(model, texts), repeats=9),
        "`model.tag`, all in one call": seconds(lambda: read_labels(model, [whole]), repeats=9),
        "`stream.feed`, a word a call": seconds(lambda: feed_words(model, words), repeats=9),
    }
    rows = [
        [name, f"{len(whole) / time:,.0f}", f"{min(peers.values()) / time:.1f}×"]
        for name, time in (times | peers).items()
    ]
    table("Sentences: speed on one core", ["", "Characters a second", "Against the faster"], rows)
    if speed_only():
        return

    results = {
        MODEL: judge_model(model, test),
        "spaCy's `senter`": judge(test, by_spacy(senter, texts)),
        "spaCy's parser": judge(test, by_spacy(load_spacy("tok2vec", "parser"), texts)),
        "pysbd": judge(test, by_pysbd(texts)),
    }
    rows = [[name, cell(result)] for name, result in results.items()]
    table("Sentences in the paragraphs of EWT test", ["", "F1 (spurious / missed)"], rows)


if __name__ == "__main__":
    main()
