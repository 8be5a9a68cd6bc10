"""`en-names` beside spaCy's `en_core_web_sm`: accuracy, speed, delay and memory."""

import re
import resource
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import tagstream
from benchmarks.harness import data_folder, seconds, table
from benchmarks.text_peers import (
    Example,
    Found,
    cell,
    corpus,
    judge,
    judge_model,
    load_spacy,
    read_labels,
)

MODEL = "en-names"
BATCH = 256


def spacy_people(nlp: Any, examples: Sequence[Example]) -> Found:
    """spaCy learnt to count 's as part of a name and these corpora do not, so it is taken off."""
    return [
        [
            (name.start_char, name.start_char + len(re.sub(r"\s*['’]s?$", "", name.text)), "PERSON")
            for name in doc.ents
            if name.label_ == "PERSON"
        ]
        for doc in nlp.pipe((example.text for example in examples), batch_size=BATCH)
    ]


def lower_cased(example: Example) -> Example:
    return example._replace(text="".join(letter.lower()[0] for letter in example.text))


def feed_words(model: tagstream.Model, words: Sequence[str]) -> None:
    stream = model.stream()
    for word in words:
        for label in stream.feed(word):
            _ = label.text, label.tag
    stream.close()


def peak_memory(text: str, tokens: int) -> list[int]:
    """A process's peak size after one stream has had 2 million tokens, and after 20 million."""
    stream, peaks, fed = tagstream.load(MODEL).stream(), [], 0
    for target in (2_000_000, 20_000_000):
        while fed < target:
            list(stream.feed(text))
            fed += tokens
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return peaks


def main() -> None:
    data, model = data_folder(), tagstream.load(MODEL)
    ewt = corpus(data, "en/uner-ewt", "test", "names")
    texts = [example.text for example in ewt]
    tokens = sum(len(model.tag(text, steps=True)) for text in texts)
    # A new process inherits its parent's peak, so start it before spaCy is loaded.
    with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
        early, late = fresh.submit(peak_memory, " ".join(texts) + " ", tokens).result()

    nlp = load_spacy("ner")
    tests = {
        "UNER EWT test": ewt,
        "CoNLL-2003 test": corpus(data, "en/conll2003", "test", "names"),
        "WNUT17 test": corpus(data, "en/wnut17", "test", "names"),
        "UNER EWT test, lower-cased": [lower_cased(example) for example in ewt],
    }
    rows = [
        [name, cell(judge_model(model, test)), cell(judge(test, spacy_people(nlp, test)))]
        for name, test in tests.items()
    ]
    table("People: exact-span F1 from raw text (spurious / missed)", ["", MODEL, "spaCy"], rows)

    words = re.findall(r"\S+\s*", " ".join(texts))
    peer = seconds(lambda: spacy_people(nlp, ewt), repeats=2)
    times = {
        "`model.tag`, a sentence a call": seconds(lambda: read_labels(model, texts), repeats=7),
        "`stream.feed`, a word a call": seconds(lambda: feed_words(model, words), repeats=5),
        "spaCy, NER only, batched": peer,
    }
    rows = [[name, f"{tokens / time:,.0f}", f"{peer / time:.1f}×"] for name, time in times.items()]
    table("Names: speed on one core", ["", "Tokens a second", "Against spaCy"], rows)

    report = tagstream.evaluate(model, ewt)
    rows = [
        ["Mean delay to a final label", f"{report['delay']:.2f} tokens"],
        ["Share forced", f"{report['forced']:.2%}"],
        ["Calibration error", f"{report['calibration_error']:.3f}"],
        ["Peak memory after 20 million tokens against 2 million", f"{late / early - 1:+.1%}"],
    ]
    table("Names: streaming UNER EWT test", ["", MODEL], rows)


if __name__ == "__main__":
    main()
