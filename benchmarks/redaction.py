"""Redaction beside Presidio with spaCy's `en_core_web_sm`: leaks, excess, delay and speed."""

import logging
from collections.abc import Sequence
from typing import Any

import tagstream
from benchmarks.harness import data_folder, seconds, table
from benchmarks.redaction_measures import (
    CORPORA,
    Removed,
    Tally,
    llm_chunks,
    passages,
    tally_tagstream,
    words_held,
)

ENTITIES = ["PERSON", "EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD"]


class Presidio:
    def __init__(self) -> None:
        import tldextract
        from presidio_analyzer import AnalyzerEngine
        from presidio_analyzer.nlp_engine import SpacyNlpEngine

        from benchmarks.text_peers import load_spacy

        # Left alone, its e-mail check downloads the public suffix list.
        tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
        logging.getLogger("presidio-analyzer").setLevel(logging.ERROR)
        engine = SpacyNlpEngine([{"lang_code": "en", "model_name": "en_core_web_sm"}])
        # Its quickest setting: the parser and tagger have no say in what is found.
        engine.nlp = {"en": load_spacy("ner")}
        self.analyzer = AnalyzerEngine(nlp_engine=engine)
        self._seen: dict[str, Removed] = {}

    def whole(self, text: str) -> Removed:
        return [(hit.start, hit.end) for hit in self.analyzer.analyze(text, "en", ENTITIES)]

    def by_chunk(self, text: str) -> Removed:
        """A chunk's result depends on the chunk alone, so each is worked out once."""
        removed, at = [], 0
        for chunk in llm_chunks(text):
            if chunk not in self._seen:
                self._seen[chunk] = self.whole(chunk)
            removed += [(at + start, at + end) for start, end in self._seen[chunk]]
            at += len(chunk)
        return removed


def speeds(peer: Presidio, texts: Sequence[str]) -> list[list[Any]]:
    def rate(work: Any, inputs: Sequence[Sequence[str]], repeats: int) -> float:
        words = sum(len("".join(chunks).split()) for chunks in inputs)
        return words / seconds(lambda: [list(work(chunks)) for chunks in inputs], repeats, False)

    def theirs(chunks: Sequence[str]) -> Any:
        return map(peer.whole, chunks)

    whole, chunked = [[text] for text in texts], list(map(llm_chunks, texts))
    peer_whole, peer_chunked = rate(theirs, whole, 2), rate(theirs, chunked[::30], 1)
    rates = {
        "tagstream, whole text": rate(tagstream.redact, whole, 5),
        "tagstream, in chunks": rate(tagstream.redact, chunked, 5),
        "Presidio, whole text": peer_whole,
        "Presidio, each chunk": peer_chunked,
    }
    return [
        [name, f"{value:,.0f}", f"{value / peer_whole:.1f}×", f"{value / peer_chunked:,.0f}×"]
        for name, value in rates.items()
    ]


def main() -> None:
    data, peer = data_folder(), Presidio()
    tests = {name: passages(data, name, "test") for name in CORPORA}
    rows = []
    for name, test in tests.items():
        rows.append([name, "tagstream, in chunks", *tally_tagstream(test).cells()])
        for way, find in {"whole text": peer.whole, "each chunk": peer.by_chunk}.items():
            found = (find(example.text) for example in test)
            rows.append([name, f"Presidio, {way}", *Tally.of(test, found).cells()])
    table("Redaction: test splits", ["", "", "Names leaked", "Other words removed"], rows)

    rows = [[name, f"{words_held(test):.2f}"] for name, test in tests.items()]
    table("Redaction: text held back", ["", "Words, on average"], rows)

    header = ["", "Words a second", "Against Presidio, whole", "Against Presidio, each chunk"]
    texts = [example.text for example in tests["UNER EWT"]]
    table("Redaction: speed on one core, UNER EWT test", header, speeds(peer, texts))


if __name__ == "__main__":
    main()
