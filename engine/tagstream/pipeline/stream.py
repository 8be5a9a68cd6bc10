"""A stream owns all that changes while one input passes through a model."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.pipeline.labels import NO_LABELS, SPAN, Labels, Spans
from tagstream.pipeline.part import State, Steps, Text

# A large chunk passes through in blocks, so that what lies between stages stays in cache.
BLOCK = 1 << 15
_LABELS = (Labels, Spans)


class Stages(State):
    """A pipeline's states as one: chunks in, labels out."""

    def __init__(self, states: Sequence[State]) -> None:
        self.first, *self.later = states
        self.settled = states[-1].settled

    def push(self, chunk: Any, flush: bool) -> Labels:
        stage = self.first
        block = steps = stage.push(chunk, flush)
        steps.flush = flush
        for stage in self.later:
            if isinstance(block, Labels | list):
                stage.settled = steps.settled
            block = stage.push(block, steps)
            if isinstance(block, Labels | list):
                steps = Steps(steps.spans, steps.data, stage.settled, steps.ends, flush)
        self.settled = stage.settled
        return block if type(block) in _LABELS else Labels(block)

    def read(self, text: str, base: int, flush: bool) -> Labels:
        """`text` begins at offset `base`, and holds all from the character before `settled`."""
        return self.push(Text.of(text, base), flush)

    def copy(self) -> "Stages":
        return Stages([state.copy() for state in (self.first, *self.later)])


def joined(states: Sequence[State]) -> Any:
    """A lone state is a whole pipeline already: `Stages`, or a shortcut that acts like it."""
    return states[0] if len(states) == 1 else Stages(states)


class Stream:
    """Made by `Model.stream`. Use each from one thread at a time."""

    __slots__ = ("_base", "_stages", "_text", "closed")

    def __init__(self, states: Sequence[State], is_text: bool) -> None:
        self._stages = joined(states)
        self._text = "" if is_text else None
        self._base = 0
        self.closed = False

    @property
    def settled(self) -> Any:
        """No new label will start before this offset."""
        return self._stages.settled

    def feed(self, chunk: Any) -> Labels:
        """Take more input; return the labels that became final."""
        if self.closed:
            raise TagstreamError("This stream is closed; start another with model.stream().")
        return self._push(chunk, False)

    def flush(self) -> Labels:
        """End the sentence or utterance and return its remaining labels. The stream goes on."""
        return NO_LABELS if self.closed else self._push(None if self._text is None else "", True)

    def close(self) -> Labels:
        """End the input and return the remaining labels."""
        labels = self.flush()
        self.closed = True
        return labels

    def pending(self) -> Labels:
        """The best guess for what is not yet final. It may still change."""
        twin = Stream([self._stages.copy()], False)
        twin._text, twin._base, twin.closed = self._text, self._base, self.closed
        return twin.flush()

    def _push(self, chunk: Any, flush: bool) -> Labels:
        text, stages = self._text, self._stages
        if text is None:
            if _is_large(chunk):
                return self._push_in_blocks(chunk, flush)
            return stages.push(chunk, flush)
        if not isinstance(chunk, str):
            raise TagstreamError(f"This model reads text (str), not {type(chunk).__name__}.")
        if len(chunk) > BLOCK:
            return self._push_in_blocks(chunk, flush)
        text += chunk
        labels = stages.read(text, self._base, flush)
        spent = stages.settled - 1 - self._base
        if spent > 0:
            text = text[spent:]
            self._base += spent
        self._text = text
        return labels

    def _push_in_blocks(self, chunk: Any, flush: bool) -> Labels:
        held, base = self._text, self._base
        results = [
            self._push(chunk[at : at + BLOCK], flush and at + BLOCK >= len(chunk))
            for at in range(0, len(chunk), BLOCK)
        ]
        spans = [labels for labels in results if isinstance(labels, Spans)]
        if held is None or not spans or sum(map(len, spans)) < sum(map(len, results)):
            return Labels(chain.from_iterable(results))
        table = np.concatenate([labels.table for labels in spans], dtype=SPAN)
        return Spans(table, spans[0].tags, held + chunk, base)


def _is_large(chunk: Any) -> bool:
    sliceable = isinstance(chunk, bytes) or (isinstance(chunk, np.ndarray) and chunk.ndim > 0)
    return sliceable and len(chunk) > BLOCK
