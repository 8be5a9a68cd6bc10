"""What `redact`, `written` and `split_channels` add to a speech pipeline."""

import copy
import math
from functools import cache
from typing import Any

from tagstream import Model, Part, Task
from tagstream.decode import WordGraph
from tagstream.ngram import UNKNOWN
from tagstream.pipeline import modelfile
from tagstream_plugins.models import model_path

LONGEST_WORD = 6.0  # seconds; a stage that waits for the next word may wait for all of it
LONGEST_FINDING = 120.0  # seconds of speech that the finder of personal data may hold back


def with_filters(parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
    """Redaction comes first, so that what it finds does not depend on the written form."""
    filters: list[tuple[Part, float]] = []
    if options.redact:
        from tagstream_plugins.filters.masking import Masking

        filters.append((Masking(), LONGEST_FINDING))
    if options.written:
        from tagstream_plugins.filters import numerals, punctuation

        filters.append((numerals.Numerals(), numerals.LONGEST))
        filters.append((copy.copy(_punctuation()), punctuation.LONGEST_WAIT))
    for part, seconds in filters:
        part.look_ahead = _steps(parts, seconds + LONGEST_WORD)
    return (*parts, *(part for part, _ in filters))


def split(task: Task, parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
    from tagstream_plugins.tasks.speech.channels import Sides, Unmixed

    sides = Sides(Model(task, parts).using(**vars(options) | {"split_channels": False}))
    sides.look_ahead += _steps(parts, LONGEST_WORD)
    return Unmixed(parts[0]), sides


def is_dictation(pipeline: tuple[Part, ...]) -> bool:
    """Whether it hears any English, and not only a list or a user's own words."""
    *_, decoder, labeller = (part for part in pipeline if part.stage != "filter")
    decoder, labeller = getattr(labeller, "listener", (decoder, labeller))  # behind a wake word
    if isinstance(decoder, WordGraph):
        rejects = decoder.config.unknown is not None or UNKNOWN in decoder.arrays["spelt"]
        return bool(getattr(labeller.config, "phones", None)) and not rejects
    inner = getattr(labeller, "guide", None) or getattr(labeller, "model", None)
    return isinstance(inner, Model) and is_dictation(inner.pipeline)


def _steps(parts: tuple[Any, ...], seconds: float) -> int:
    return math.ceil(seconds / parts[0].step_seconds)


@cache
def _punctuation() -> Part:
    return modelfile.parse(model_path("en-written").read_bytes())[1][0]
