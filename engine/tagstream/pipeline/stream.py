"""A stream owns all that changes while one input passes through a model."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from tagstream.errors import Refused, TagstreamError, cause_of
from tagstream.pipeline.labels import NO_LABELS, Labels, Spans

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model

# A large chunk passes through in blocks, so that what lies between stages stays in cache.
BLOCK = 1 << 15
_CLOSED = "This stream is closed; start another with model.stream()."
_BROKEN = "This stream was cut off by an error, and may have lost labels; start another."


class Stream:
    """Made by `Model.stream`. Use each from one thread at a time."""

    __slots__ = ("_base", "_model", "_refusal", "_stages", "_text")

    def __init__(self, stages: Any, is_text: bool, model: Model | None = None) -> None:
        self._stages = stages
        self._text = "" if is_text else None
        self._base, self._model = 0, model
        # Set before the stages change and cleared after, so whatever stops them leaves it set.
        self._refusal: str | None = None

    @property
    def settled(self) -> Any:
        """No new label will start before this offset."""
        return self._stages.settled

    @property
    def closed(self) -> bool:
        return self._refusal == _CLOSED

    def feed(self, chunk: Any, _flush: bool = False) -> Labels:
        """Take more input; return the labels that became final."""
        if self._refusal:
            raise TagstreamError(self._refusal)
        text, stages = self._text, self._stages
        if text is not None and not isinstance(chunk, str):
            raise TagstreamError(f"This model reads text (str), not {type(chunk).__name__}.")
        sliceable = (
            text is not None
            or type(chunk) is bytes
            or (isinstance(chunk, np.ndarray) and chunk.ndim)
        )
        if sliceable and len(chunk) > BLOCK:
            return self._feed_in_blocks(chunk, _flush)
        self._refusal = _BROKEN
        try:
            if text is None:
                labels = stages.push(chunk, _flush)
            else:
                text += chunk
                labels = stages.read(text, self._base, _flush)
                spent = stages.settled - 1 - self._base
                if spent > 0:
                    text = text[spent:]
                    self._base += spent
                self._text = text
        except Refused as error:
            self._refusal = None
            raise error.args[0] from error.args[0].__cause__
        except SystemError as error:
            raise cause_of(error) from None
        self._refusal = None
        return labels

    def flush(self) -> Labels:
        """End the sentence or utterance and return its remaining labels. The stream goes on."""
        return NO_LABELS if self.closed else self.feed(None if self._text is None else "", True)

    def close(self) -> Labels:
        """End the input and return the remaining labels."""
        labels = self.flush()
        self._refusal = _CLOSED
        return labels

    def pending(self) -> Labels:
        """The best guess for what is not yet final. It may still change."""
        return self.copy().flush()

    def copy(self) -> Stream:
        """A twin to take a guess with. Its stages may cut corners: see `State.copy`."""
        twin = Stream(self._stages.copy(), False, self._model)
        twin._text, twin._base, twin._refusal = self._text, self._base, self._refusal
        return twin

    def __deepcopy__(self, memo: Any) -> Stream:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        from tagstream.pipeline import pickling

        if self._model is None:
            raise TagstreamError("Only a stream that a model started can be pickled.")
        return pickling.reduce(self, self._model)

    def _feed_in_blocks(self, chunk: Any, flush: bool) -> Labels:
        held, base, results = self._text, self._base, []
        try:
            for at in range(0, len(chunk), BLOCK):
                results.append(
                    self.feed(chunk[at : at + BLOCK], flush and at + BLOCK >= len(chunk))
                )
            spans = [labels for labels in results if isinstance(labels, Spans)]
            if held is None or not spans or sum(map(len, spans)) < sum(map(len, results)):
                return Labels(chain.from_iterable(results))
            table = b"".join(labels.packed for labels in spans)
            return Spans(table, spans[0].tags, held + chunk, base)
        except BaseException as error:
            if results or not isinstance(error, TagstreamError):
                self._refusal = _BROKEN
            raise
