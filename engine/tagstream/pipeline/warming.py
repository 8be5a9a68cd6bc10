"""Compiles a model's kernels ahead of its first use, by running it."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.model import Model

_SAMPLES: dict[str, list[Any]] = {
    "text": ["Warm up, 你好 1. "],
    "audio": [bytes(range(256)) * 64, np.zeros((160, 2))],
    "numbers": [[100.0 + tick * tick % 11 for tick in range(400)]],
}


def warmed(model: Model, variants: Iterable[dict[str, Any]] = ()) -> Model:
    """As it is, as people see it, and with each of these sets of options."""
    for options in [{}, *filter(None, [model.task.display_options(model), *variants])]:
        with warnings.catch_warnings(action="ignore"), suppress(TagstreamError):  # it may not suit
            stream = model.stream(**options)
            for sample in _SAMPLES[model.medium]:
                stream.feed(sample)
            stream.pending()
            stream.close()
    return model
