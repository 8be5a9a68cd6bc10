"""What redaction is measured on, and how."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tagstream
from benchmarks.text_peers import Example, corpus

CORPORA = {"UNER EWT": "en/uner-ewt", "WNUT17": "en/wnut17", "CoNLL-2003": "en/conll2003"}
FOLDERS = CORPORA | {"Broad Twitter": "en/btc"}
PASSAGE = 20  # sentences: about one reply of a chat model
Removed = list[tuple[int, int]]


def passages(data: Path, name: str, split: str, size: int = PASSAGE) -> list[Example]:
    """A corpus's sentences in their order, one a line."""
    sentences, joined = corpus(data, FOLDERS[name], split, "names"), []
    for first in range(0, len(sentences), size):
        text, spans = "", []
        for sentence in sentences[first : first + size]:
            spans += [(len(text) + a, len(text) + b, tag) for a, b, tag in sentence.spans]
            text += sentence.text + "\n"
        joined.append(sentences[first]._replace(text=text, spans=spans))
    return joined


def llm_chunks(text: str) -> list[str]:
    """Cut much as a byte-pair tokenizer does: about four characters a chunk, a space in front."""
    return re.findall(r" ?[^\W\d]{1,6}| ?\d{1,3}| ?\S|\s", text)


def removed_by_tagstream(text: str, **options: Any) -> Removed:
    """Read off the output, which must be the text but for its placeholders."""
    output = "".join(tagstream.redact(llm_chunks(text), **options))
    kept = re.split(r"\[(?:PERSON|EMAIL|PHONE|CARD)\]", output)
    found = re.fullmatch("(.+?)".join(map(re.escape, kept)), text)
    return [found.span(group) for group in range(1, len(kept))]


@dataclass
class Tally:
    names: int = 0
    leaked: int = 0
    others: int = 0
    removed: int = 0

    @classmethod
    def of(cls, examples: Sequence[Example], found: Iterable[Removed]) -> "Tally":
        """A name leaks if any letter of it is left; another word is removed if any of it is."""
        tally = cls()
        for example, spans in zip(examples, found, strict=True):
            text = example.text
            gone = {at for start, end in spans for at in range(start, end)}
            named = {at for start, end, _ in example.spans for at in range(start, end)}
            for start, end, _ in example.spans:
                tally.names += 1
                tally.leaked += any(text[i].isalpha() and i not in gone for i in range(start, end))
            for word in re.finditer(r"\S*\w\S*", text):
                if named.isdisjoint(range(*word.span())):
                    tally.others += 1
                    tally.removed += not gone.isdisjoint(range(*word.span()))
        return tally

    def cells(self) -> list[str]:
        return [
            f"{self.leaked / self.names:.1%} ({self.leaked:,} of {self.names:,})",
            f"{self.removed / self.others:.2%} ({self.removed:,})",
        ]


def tally_tagstream(examples: Sequence[Example], **options: Any) -> Tally:
    return Tally.of(examples, (removed_by_tagstream(e.text, **options) for e in examples))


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
