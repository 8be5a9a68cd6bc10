"""Your own words, in any language: one Gaussian HMM a word, learnt by EM from a few takes."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tagstream.errors import TagstreamError
from tagstream.plugins.options import option

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model


@dataclass(frozen=True)
class Training:
    record: bool = option(False, "be prompted at the microphone; the takes are kept in the folder")
    words: str | None = option(None, "with --record: the words, with commas between them")
    takes: int = option(3, "with --record: how many takes each word should have", within=(2, 100))
    device: str | None = option(None, "with --record: a microphone's number, or part of its name")
    language: str | None = option(None, "of your own words, such as de (default: by their script)")


def train(data: list[Any], options: Any) -> Model:
    """`data` holds folders with a subfolder a word, or (word, samples, rate), and text files."""
    from tagstream_plugins.tasks.speech.own_words.model import build, read_bigram
    from tagstream_plugins.tasks.speech.own_words.takes import read_takes

    texts = [item for item in data if isinstance(item, str | os.PathLike) and os.path.isfile(item)]
    sounds = [item for item in data if not any(item is text for text in texts)]
    if options.record:
        from tagstream_plugins.tasks.speech.own_words.recording import record

        if len(sounds) != 1 or not isinstance(sounds[0], str | os.PathLike):
            raise TagstreamError("--record needs one folder, to keep the takes in.")
        record(sounds[0], options.words, options.takes, options.device)
    elif options.words or options.device:
        raise TagstreamError("--words and --device go with --record.")
    takes = read_takes(sounds)
    return build(takes, read_bigram(texts, list(takes)) if texts else None, options.language)
