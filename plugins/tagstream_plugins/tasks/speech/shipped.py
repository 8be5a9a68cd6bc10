"""The three shipped models, put together from files that hold each thing once."""

from functools import cache
from pathlib import Path
from typing import Any

from tagstream.files import read_bytes
from tagstream.pipeline import modelfile
from tagstream.pipeline.model import Model
from tagstream.pipeline.part import Part
from tagstream_plugins.models import model_path
from tagstream_plugins.tasks.speech.phrases import listen_for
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


def _listening(words: tuple[str, ...], threshold: float) -> Model:
    graph, labeller = listen_for(*_read(LEXICON)[0], words, None)
    return _model(graph, labeller.for_graph(graph, threshold=threshold))


def digits() -> Model:
    return _listening(DIGITS, 0.1)  # lenient: whoever asks for a number expects one


def commands() -> Model:
    return _listening(COMMANDS, 0.5)  # strict: it listens all day, and a wrong word does harm


def dictation() -> Model:
    labeller: Any = _read(LEXICON)[0][-1]
    graph: Any = _read(LANGUAGE)[0][0]
    return _model(graph, labeller.for_graph(graph), LANGUAGE)
