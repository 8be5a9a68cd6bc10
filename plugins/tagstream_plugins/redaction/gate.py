"""Reads a model's findings for the rules."""

from typing import Any

PLAIN, NO_PATTERN, DOUBTFUL = range(3)


class Gate:
    def __init__(self, *_: Any) -> None:
        self.next_phrase = lambda text, at, stop: at

    def watch_for(self, first: str) -> None:
        pass

    def reader(self, model: Any) -> tuple[Any, object]:
        def read(text: str, base: int, at: int, final: bool) -> tuple[int, int, Any]:
            labels = model.read(text, base, final)
            return DOUBTFUL, model.settled - base, labels

        return read, None
