"""The three shipped models, put together from files that hold each thing once."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from tagstream.decode import WordGraph
from tagstream.files import read_bytes
from tagstream.pipeline import modelfile
from tagstream.pipeline.model import Model
from tagstream.pipeline.part import Part
from tagstream_plugins.models import model_path
from tagstream_plugins.tasks.speech.lexicon import Lexicon
from tagstream_plugins.tasks.speech.spoken import DIGITS

COMMANDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
ACOUSTIC = model_path("en-acoustic")  # tokenizer, features and scorer
LEXICON = model_path("en-lexicon")  # the dictionary, and the settings for phrases
LANGUAGE = model_path("en-language").with_suffix(".safetensors.gz")  # the graph for dictation


@cache
def _read(path: Path) -> tuple[list[Part], dict[str, Any]]:
    return modelfile.parse(read_bytes(path))[1:]


def _model(graph: Part, labeller: Part, *files: Path) -> Model:
    credits = [line for path in (ACOUSTIC, LEXICON, *files) for line in _read(path)[1]["credits"]]
    parts = [*_read(ACOUSTIC)[0], graph, labeller]
    return Model("speech", parts, {"credits": list(dict.fromkeys(credits))})


@cache
def _listening(words: tuple[str, ...], threshold: float, within: bool) -> tuple[Part, Part]:
    """The task compiles the labeller's phrases; until then the graph only names the words."""
    placeholder, labeller = _read(LEXICON)[0]
    lexicon = Lexicon(placeholder, labeller)
    spellings = {word: lexicon.ways(word) for word in words}
    config = asdict(lexicon.graph.config) | lexicon.labeller.config.phrase_search
    graph = WordGraph.of(spellings, **config)
    return graph, lexicon.labeller.for_graph(
        graph, phrases=words, within=within, threshold=threshold
    )


def digits() -> Model:
    # A long number is released as it is said, and one unclear digit does not lose the rest.
    return _model(*_listening((*DIGITS, "oh"), 0.3, True))


def commands() -> Model:
    return _model(*_listening(COMMANDS, 0.5, False))  # strict: it listens all day


def dictation() -> Model:
    labeller: Any = _read(LEXICON)[0][-1]
    graph: Any = _read(LANGUAGE)[0][0]
    return _model(graph, labeller.for_graph(graph), LANGUAGE)
