"""The speech task and its options."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagstream.errors import TagstreamError
from tagstream.pipeline.task import Report, Task
from tagstream.plugins.options import Options, option
from tagstream_plugins.sources.audio import CODEC_HELP, SUFFIXES, Codec
from tagstream_plugins.tasks.speech import own_words

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model
    from tagstream.pipeline.part import Part

_PRONUNCIATIONS = "lines such as 'zigbee = zig bee' or 'zigbee = Z IH G B IY'"
_GRAMMAR = "hear only these sentence templates: YAML in Home Assistant's syntax"
_WAKE = "hear only the utterance after this word"
_GUESSES = "show how words outside the dictionary are taken to be said"


def _as_list(words: Any) -> Any:
    return [words] if isinstance(words, str) else words


def _as_json(grammar: Any) -> Any:
    return [json.dumps(grammar, ensure_ascii=False)] if isinstance(grammar, dict) else grammar


@dataclass(frozen=True)
class SpeechOptions(Options):
    max_lag: int = option(40, "steps to wait for paths to agree before forcing a label")
    rate: int | None = option(None, "samples a second of raw audio (default: 16000)")
    channels: int | None = option(None, "channels of raw audio (default: 1)")
    codec: Codec | None = option(None, CODEC_HELP)
    phrases: tuple[str, ...] | None = option(None, "hear only these, one a line", lines=True)
    grammar: tuple[str, ...] | None = option(None, _GRAMMAR, lines=True, prepare=_as_json)
    within: bool | None = option(None, 'find phrases within other speech, even after a "don\'t"')
    wake: tuple[str, ...] | None = option(None, _WAKE, clients=True, prepare=_as_list)
    wake_threshold: float = option(0.5, "the least confidence of a wake word", within=(0, 1))
    pronunciations: tuple[str, ...] | None = option(None, _PRONUNCIATIONS, lines=True)
    show_guesses: bool = option(False, _GUESSES)
    threshold: float | None = option(
        None, "leave out labels with a lower confidence", within=(0, 1)
    )
    written: bool | None = option(None, "capitals, punctuation and digits (default: in captions)")
    redact: bool = option(False, "replace personal data with placeholders such as [PHONE]")
    split_channels: bool = option(False, "hear each channel by itself, as the sides of a call")


@dataclass(frozen=True)
class SpeechTraining(own_words.Training):
    base: str = option("en-speech", "with text: the model whose bigram is rebuilt")
    keep: float = option(0.3, "with text: the share of the base's bigram to keep, from 0 to 1")
    pronunciations: tuple[str, ...] | None = option(None, _PRONUNCIATIONS, lines=True)
    show_guesses: bool = option(False, _GUESSES)


class Speech(Task):
    """Models end in a `WordGraph` and `SpokenWords`."""

    name = "speech"
    medium = "audio"
    Options = SpeechOptions
    Training = SpeechTraining
    variants = ({"redact": True}, {"wake": "tagstream"}, {"codec": "mulaw", "rate": 8000})

    def train(self, data: list[Any], options: Any) -> Model:
        """Text files rebuild a bigram. A folder of recordings teaches your own words."""
        from tagstream_plugins.tasks.speech.own_words.takes import LAYOUT

        if any(_may_be_text(item) and Path(item).suffix.lower() in SUFFIXES for item in data):
            raise TagstreamError(f"Give recordings as a folder with {LAYOUT}.")
        if data and not options.record and all(map(_may_be_text, data)):
            from tagstream_plugins.tasks.speech.language import rebuild

            return rebuild(data, options)
        return own_words.train(data, options)

    def evaluate(self, model: Model, data: list[Any], options: Any) -> Report:
        from tagstream_plugins.tasks.speech.evaluation import evaluate

        return evaluate(model, data)

    def display_options(self, model: Model) -> dict[str, Any]:
        from tagstream_plugins.tasks.speech.transcripts import is_dictation

        undecided = getattr(model.options, "written", False) is None
        return {"written": True} if undecided and is_dictation(model.pipeline) else {}

    def adapt(self, parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
        from tagstream_plugins.tasks.speech import transcripts
        from tagstream_plugins.tasks.speech.commands.listening import listening

        if options.split_channels:
            return transcripts.split(self, parts, options)
        return transcripts.with_filters(listening(parts, options), options)


def _may_be_text(item: Any) -> bool:
    return isinstance(item, str | os.PathLike) and not os.path.isdir(item)
