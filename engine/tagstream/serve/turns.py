"""Long work is done on threads in short turns, so that it holds up nobody and can be dropped."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
TURN_SECONDS = 0.01
AT_ONCE = 2  # later turns; the other threads stay free for new work, which is mostly short


class Turns:
    def __init__(self) -> None:
        self._queue = asyncio.Semaphore(AT_ONCE)

    async def through(self, work: Iterator[T]) -> AsyncIterator[tuple[list[T], bool]]:
        """What `work` gave in each turn, and whether it has more."""
        pieces, more = await asyncio.to_thread(_turn, work)
        yield pieces, more
        while more:
            async with self._queue:
                pieces, more = await asyncio.to_thread(_turn, work)
            yield pieces, more


def _turn(work: Iterator[T]) -> tuple[list[T], bool]:
    pieces, due = [], monotonic() + TURN_SECONDS
    for piece in work:
        pieces.append(piece)
        if monotonic() > due:
            return pieces, True
    return pieces, False
