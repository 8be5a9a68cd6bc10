"""Compiles a model's kernels ahead of its first use, by running it."""

import warnings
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
# The options that bring other kernels in.
_OPTIONS = {"steps": True, "dictionary": ("Warm up",), "written": True, "redact": True}


def warmed(model: Model) -> Model:
    for options in [{}, *({k: v} for k, v in _OPTIONS.items() if hasattr(model.options, k))]:
        with warnings.catch_warnings(action="ignore"), suppress(TagstreamError):  # it may not suit
            stream = model.stream(**options)
            for sample in _SAMPLES[model.medium]:
                stream.feed(sample)
            stream.pending()
            stream.close()
    return model
