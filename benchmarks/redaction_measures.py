"""What redaction is measured on, and how."""

import gzip
import json
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import tagstream
from benchmarks.text_peers import Example, corpus
from tagstream_plugins.redaction.finding.evaluation import Tally
from tagstream_plugins.redaction.finding.options import KINDS

CORPORA = {"UNER EWT": "en/uner-ewt", "WNUT17": "en/wnut17", "CoNLL-2003": "en/conll2003"}
FOLDERS = CORPORA | {"Broad Twitter": "en/btc"}
PASSAGE = 20  # sentences: about one reply of a chat model
Removed = list[tuple[int, int]]
# With its quotes, which a JSON number's placeholder gains.
_PLACEHOLDER = re.compile(rf'("?)\[(?:{"|".join(KINDS)})\]\1')


def joined(sentences: Sequence[Example], size: int = PASSAGE) -> list[Example]:
    """Sentences in their order, one a line."""
    found = []
    for first in range(0, len(sentences), size):
        text, spans = "", []
        for sentence in sentences[first : first + size]:
            spans += [(len(text) + a, len(text) + b, tag) for a, b, tag in sentence.spans]
            text += sentence.text + "\n"
        found.append(sentences[first]._replace(text=text, spans=spans))
    return found


def passages(data: Path, name: str, split: str, size: int = PASSAGE) -> list[Example]:
    return joined(corpus(data, FOLDERS[name], split, "names"), size)


def rows(folder: Path, split: str, english: bool = False) -> list[Example]:
    with gzip.open(folder / f"{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [
            Example(row["text"], [(x["start"], x["end"], x["label"]) for x in row["spans"]], "")
            for row in map(json.loads, lines)
            if not english or row["lang"] == "en"
        ]


def llm_chunks(text: str) -> list[str]:
    """Cut much as a byte-pair tokenizer does: about four characters a chunk, a space in front."""
    return re.findall(r" ?[^\W\d]{1,6}| ?\d{1,3}| ?\S|\s", text)


def removed_by_tagstream(text: str, **options: Any) -> Removed:
    """Read off the output, which must be the text but for its placeholders."""
    output = "".join(tagstream.redact(llm_chunks(text), **options))
    first, *kept = _PLACEHOLDER.split(output)[::2]
    removed, at = [], len(first)
    assert text.startswith(first) and text.endswith(kept[-1] if kept else first)
    for number, piece in enumerate(kept, 1):
        start = len(text) - len(piece) if number == len(kept) else text.index(piece, at + 1)
        removed.append((at, start))
        at = start + len(piece)
    return removed


def tally(examples: Iterable[Example], remove: Callable[[str], Removed]) -> Tally:
    found = Tally()
    for example in examples:
        found.add(example.text, example.spans, remove(example.text))
    return found


def words_held(examples: Sequence[Example], **options: Any) -> float:
    """The mean, after each chunk, of the words fed but not released. Part of a word counts."""
    counts = []
    for example in examples:
        redactor, fed = tagstream.Redactor(**options), 0
        for chunk in llm_chunks(example.text):
            redactor.feed(chunk)
            fed += len(chunk)
            counts.append(len(example.text[fed - redactor.held : fed].split()))
    return sum(counts) / len(counts)


def presidio(entities: list[str] | None = None) -> Callable[[str], Removed]:
    """With spaCy's `en_core_web_sm`, looking for these entities or for all that it knows."""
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
    analyzer = AnalyzerEngine(nlp_engine=engine)
    return lambda text: [(hit.start, hit.end) for hit in analyzer.analyze(text, "en", entities)]
