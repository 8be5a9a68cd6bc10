"""Masks and restores whole values: a string, or JSON-like data."""

import json
import threading
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream_plugins.redaction.numbering import Numbering
from tagstream_plugins.redaction.options import DEFAULT_MODEL
from tagstream_plugins.redaction.redactor import Models, configure, knowing
from tagstream_plugins.redaction.restoring import Restorer
from tagstream_plugins.redaction.writer import Writer

_latest = threading.local()  # the last map's index, or masking a column would read it for each row


def mask(
    value: Any,
    mapping: MutableMapping[str, str] | None = None,
    *,
    model: Models = DEFAULT_MODEL,
    **options: Any,
) -> Any:
    """`value` in the same shape, with placeholders. The options are `Redactor`'s.

    The result depends on nothing but the value, the options and what `mapping` holds.
    """
    finder, writing = configure(model, options)
    numbering = None
    if mapping is not None:
        numbering = getattr(_latest, "numbering", None)
        if numbering is None or not numbering.follows(mapping):
            numbering = _latest.numbering = Numbering(mapping)
    elif writing.numbered:
        numbering = Numbering({})

    def masked(text: str) -> str:
        labels = knowing(finder, numbering, text).tag(text)
        return Writer(numbering).write(text, labels, len(text), final=True)

    return _through_text(value, masked)


def unmask(value: Any, mapping: Mapping[str, str]) -> Any:
    """`value` in the same shape, with the text of the map's placeholders put back."""
    return _through_text(value, Restorer(mapping).whole)


def _through_text(value: Any, change: Callable[[str], str]) -> Any:
    """Data is read as JSON, so that each value has its key and its neighbours for context."""
    if isinstance(value, str):
        return change(value)
    if value is None or _is_missing(value):
        return value
    try:
        text = json.dumps([value], ensure_ascii=False, default=_as_json)
        return _shaped(json.loads(change(text), object_pairs_hook=list)[0], value)
    except (TypeError, ValueError, RecursionError) as error:
        if isinstance(error, TagstreamError):
            raise
        raise TagstreamError(f"Give a string or JSON-like data: {error}.") from None


def _is_missing(value: Any) -> bool:
    return type(value).__name__ in ("NAType", "NaTType")  # pandas is slow to import


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if _is_missing(value):
        return None
    raise TypeError(f"a {type(value).__name__} cannot be read")


def _shaped(changed: Any, original: Any) -> Any:
    """What JSON lost comes back: tuples, keys that are not strings, and the types of numbers."""
    if isinstance(original, Mapping):
        return {
            new if isinstance(old, str) or new.startswith("[") else old: _shaped(value, was)
            for (new, value), (old, was) in zip(changed, original.items(), strict=True)
        }
    if isinstance(original, list | tuple):
        items = [_shaped(value, was) for value, was in zip(changed, original, strict=True)]
        return items if isinstance(original, list) else tuple(items)
    return changed if isinstance(changed, str) or isinstance(original, str) else original
