"""`en-entities` beside spaCy's `en_core_web_sm`. Takes `--speed` to measure only that."""

import re
from collections.abc import Sequence
from typing import Any

import tagstream
from benchmarks.harness import data_folder, seconds, speed_only, table
from benchmarks.names import BATCH, feed_words, lower_cased
from benchmarks.text_peers import (
    Example,
    Found,
    best,
    cell,
    corpus,
    judge,
    judge_model,
    load_spacy,
    read_labels,
)

MODEL = "en-entities"
OURS = {"PERSON": "PERSON", "ORG": "ORG", "LOC": "PLACE"}
SPACY = {"PERSON": "PERSON", "ORG": "ORG", "GPE": "PLACE", "LOC": "PLACE"}
_BARE = re.compile(r"(?is)(?:the\s+)?(.+?)(?:\s*['’]s?)?")


def with_our_tags(example: Example) -> Example:
    return example._replace(spans=[(a, b, OURS[tag]) for a, b, tag in example.spans if tag in OURS])


def spacy_entities(docs: Sequence[Any], tags: dict[str, str]) -> Found:
    """spaCy learnt to count "the" and 's as parts of a name and these corpora mostly do not."""

    def bare(name: Any) -> tuple[int, int, str]:
        start, end = _BARE.fullmatch(name.text).span(1)
        return name.start_char + start, name.start_char + end, tags[name.label_]

    return [[bare(name) for name in doc.ents if name.label_ in tags] for doc in docs]


def main() -> None:
    data, model, nlp = data_folder(), tagstream.load(MODEL), load_spacy("ner")
    ewt, conll = (
        list(map(with_our_tags, corpus(data, folder, "test", "names", people_only=False)))
        for folder in ("en/uner-ewt", "en/conll2003")
    )
    texts = [example.text for example in ewt[::2]]
    tokens = sum(len(model.tag(text, steps=True)) for text in texts)
    words = re.findall(r"\S+\s*", whole := " ".join(texts))
    peer = seconds(lambda: list(nlp.pipe(texts, batch_size=BATCH)), repeats=2)
    times = {
        "`model.tag`, a sentence a call": seconds(lambda: read_labels(model, texts), repeats=9),
        "`model.tag`, all in one call": seconds(lambda: read_labels(model, [whole]), repeats=9),
        "`stream.feed`, a word a call": seconds(lambda: feed_words(model, words), repeats=9),
        "spaCy, NER only, batched": peer,
    }
    rows = [[name, f"{tokens / time:,.0f}", f"{peer / time:.1f}×"] for name, time in times.items()]
    table("Entities: speed on one core", ["", "Tokens a second", "Against spaCy"], rows)
    if speed_only():
        return

    tests = {
        "UNER EWT test": ewt,
        "UNER EWT test, lower-cased": list(map(lower_cased, ewt)),
        "CoNLL-2003 test": conll,
    }
    rows = []
    for name, test in tests.items():
        docs = list(nlp.pipe((example.text for example in test), batch_size=BATCH))
        theirs = (judge(test, spacy_entities(docs, t)) for t in (SPACY, SPACY | {"FAC": "PLACE"}))
        rows.append([name, cell(judge_model(model, test)), cell(best(theirs))])
    table("Entities: exact-span F1 from raw text (spurious / missed)", ["", MODEL, "spaCy"], rows)


if __name__ == "__main__":
    main()
