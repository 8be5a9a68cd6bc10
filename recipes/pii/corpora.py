"""The real text that `pii` learns from, with its labels inline."""

import gzip
import json
import random
import re
import sysconfig
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tagstream
from recipes.pii.marks import bare, with_marks
from tagstream.files import read_lines
from tagstream_plugins.redaction.finding.options import KINDS
from tagstream_plugins.tasks.tagging.corpus import read_examples

PEOPLE = {"PERSON", "politician", "scientist", "writer", "researcher", "musicalartist"}
THINGS = {
    "LOC",
    "ORG",
    "PLACE",
    "location",
    "corporation",
    "product",
    "group",
    "organisation",
    "CORP",
}
PRIVATE = ("gretel-en", "capid", "presidio-synth", "pii-anon", "kiji-e2e")
ENTITIES = ("de/germeval2014", "pt/uner-bosque", "fr/popcorn", "es/ancora", "nl/europeana")
PACKAGES = ("numpy", "scipy", "pandas", "torch", "transformers", "numba", "rich", "httpx", "yaml")
REPETITIVE = {
    "sgd-assistant": 8,
    "taskmaster4": 3,
    "topical-chat": 2,
    "openstax": 2,
    "crosswoz-assistant": 4,
}
_TITLE = re.compile(r"(?:Mrs?|Ms|Miss|Dr|Prof)\.? ")
# Phone numbers, birth dates and streets, which corpora of names do not mark.
_UNLABELLED = re.compile(
    r"\(? ?\d{3}\b[-./) ]{1,3}\d{3}[-. ]\d{4}|\b\d{3}-\d{4}|(?<=born )[\w, ]{0,16}\d{4}"
    r"|\d+ (?:[A-Z]\w+ ){1,2}(?:Street|St|Avenue|Ave|Road|Drive|Blvd)\b[^\n]{0,40}"
)
_HANDLE = re.compile(r"(?<!\w)@ ?\w+")
_PRIVATE_LOOKING = re.compile(
    r"(?i)author|copyright|et al|thanks|\w@\w+\.\w|\(\d{4}\)|\[\d+\] |(?:\d+\.){3}\d"
)


def rows(path: Path) -> Iterator[dict[str, Any]]:
    return map(json.loads, gzip.open(path, "rt", encoding="utf-8"))


def suspects(model: tagstream.Model, text: str, least: float) -> list[tuple[int, int, str]]:
    """The words that a tagger thinks at least so likely to be in a name."""
    steps = model.tag(text, steps=True)
    return [(step.start, step.end, "UNSURE") for step in steps if step.extra["inside"] > least]


def model_labelled(name: str, folder: Path, share: float) -> list[str]:
    """Raw text with the names that a shipped tagger finds. Where it doubts, nothing is taught."""
    model, labelled = tagstream.load(name), []
    for path in sorted(folder.glob("raw/*.txt.gz")):
        for line in read_lines(path, "utf-8")[:: REPETITIVE.get(path.name.split(".")[0], 1)]:
            if random.random() < share:
                names = [
                    (x.start, x.end, "PERSON" if x.confidence > 0.5 else "UNSURE")
                    for x in model.tag(line)
                ]
                has_figures = name == "zh-names" and re.search(r"\d{7}|\d号", line)
                if not has_figures and not re.search(
                    r"(?i)\d{3}-\d{3}|address is|located at|\bborn\b", line
                ):
                    labelled.append(with_marks(line, names + suspects(model, line, 0.12)))
    return labelled


def named(folder: Path, *files: str) -> list[str]:
    """Corpora of names. They disagree about handles, which here are all user names."""
    marked = []
    for example in read_examples([next(folder.glob(f"{file}*.gz")) for file in files], "names"):
        spans = [(*found.span(), "USERNAME") for found in _HANDLE.finditer(example.text)]
        spans += [(*found.span(), "UNSURE") for found in _UNLABELLED.finditer(example.text)]
        spans += [(a, b, "PERSON") for a, b, tag in example.spans if tag in PEOPLE]
        spans += [(a, b, "THING") for a, b, tag in example.spans if tag in THINGS]
        marked.append(with_marks(example.text, spans))
    return marked


def entities(data: Path, corpus: str) -> list[str]:
    return [
        with_marks(row["text"], (
            (span["start"], span["end"], "PERSON" if span["label"] == "PERSON" else "THING")
            for span in row["spans"]
        ))
        for row in rows(data / "text/entities" / corpus / "train.jsonl.gz")
    ]  # fmt: skip


def private(data: Path, corpus: str) -> list[str]:
    """Titles are not part of names here. These corpora often leave a name unlabelled."""
    teacher, marked = tagstream.load("en-names"), []
    for row in rows(data / "pii/open" / corpus / "train.jsonl.gz"):
        text, spans = row["text"], []
        for span in row["spans"]:
            start, end, tag = span["start"], span["end"], span["label"]
            if tag == "PERSON" and (title := _TITLE.match(text, start, end)):
                start = title.end()
            if tag == "PLACE" and spans and spans[-1][2] == "ADDRESS" and start - spans[-1][1] < 4:
                tag = "UNSURE"
            if tag != "OTHER" and tag != "DATE":
                spans.append(
                    (start, end, tag if tag in KINDS else "THING" if tag in THINGS else "UNSURE")
                )
        phones = [(*found.span(), "PHONE") for found in re.finditer(r"\+\d[\d ()-]{8,}\d", text)]
        marked.append(with_marks(text, spans + phones + suspects(teacher, text, 0.5)))
    return marked


def without_people(texts: list[str]) -> list[str]:
    """Text with nothing private. A full name that it has all the same is not taught against."""
    teacher = tagstream.load("en-names")
    return [
        with_marks(text, (
            (name.start, name.end, "UNSURE")
            for name in teacher.tag(text)
            if name.confidence > 0.85 and re.fullmatch(r"[A-Z][a-z]+( [A-Z][a-z.]+)+", name.text)
        ))
        for text in texts
    ]  # fmt: skip


def answers(data: Path) -> list[str]:
    return without_people(
        [row["text"] for row in rows(data / "pii/clean/llm-answers/train.jsonl.gz")]
    )


def sources(files: int) -> list[str]:
    """The source of Python's library and of some packages that the recipe needs anyway."""
    library = Path(sysconfig.get_path("stdlib"))
    groups = [[*library.glob("*.py"), *library.glob("[!st]*/*.py")]]
    for spec in filter(None, map(find_spec, PACKAGES)):
        found = Path(spec.origin).parent.rglob("*")
        groups.append(
            [path for path in found if path.suffix in (".py", ".h", ".cpp", ".js", ".yaml")]
        )
    paths = [
        path for group in groups for path in random.sample(sorted(group), min(len(group), files))
    ]
    return [bare(path.read_text("utf-8", "ignore")[:60_000]) for path in paths]


def snippets(texts: list[str], count: int) -> list[str]:
    lines = [each for text in texts if len(each := text.splitlines()) > 30]
    starts = ((each, random.randrange(len(each) - 10)) for each in random.choices(lines, k=count))
    found = ("\n".join(each[at : at + random.randint(3, 16)])[:900] for each, at in starts)
    return without_people(
        [text for text in found if text.strip() and not _PRIVATE_LOOKING.search(text)]
    )


def messages(texts: list[str]) -> list[str]:
    """What programs say when something happens, with blanks for the values."""
    said = re.compile(
        r'(?:Error|Exception|warn|warning|info|debug|error|print|CHECK)\(\s*f?"([^"\n]{12,120})"'
    )
    return sorted({message for text in texts for message in said.findall(text)})


def identifiers(texts: list[str]) -> list[str]:
    word = re.compile(r"(?<=[.(_ ])[A-Za-z]\w{2,24}(?=[(=\[])|(?<=class )\w+")
    return sorted({name for text in texts for name in word.findall(text)})


def ordinary_words(texts: list[str]) -> set[str]:
    """Words that running text writes without a capital often enough."""
    counts = Counter(word for text in texts for word in text.split())
    return {
        w
        for w, n in counts.items()
        if w.isalpha() and w.islower() and n > counts[w.title()] / 4 + 2
    }
