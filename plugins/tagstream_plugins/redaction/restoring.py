"""Puts the text back in place of numbered placeholders, in a stream."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping

from tagstream_plugins.redaction.filters import Filter, checked
from tagstream_plugins.redaction.placeholders import LONGEST, PLACEHOLDER, UNFINISHED


class Restorer(Filter):
    """A placeholder that is not in `mapping` is left as it is."""

    def __init__(self, mapping: Mapping[str, str]) -> None:
        self.mapping = mapping
        self._held = ""

    def feed(self, chunk: str | None) -> str:
        text = self._held + checked(chunk)
        unfinished = UNFINISHED.search(text, max(len(text) - LONGEST, 0))
        cut = unfinished.start() if unfinished else len(text)
        self._held = text[cut:]
        return PLACEHOLDER.sub(lambda found: self.mapping.get(found[0], found[0]), text[:cut])

    def close(self) -> str:
        held, self._held = self._held, ""
        return held


def restore(chunks: Iterable[str | None], mapping: Mapping[str, str]) -> Iterator[str]:
    return Restorer(mapping).over(chunks)


def arestore(chunks: AsyncIterable[str | None], mapping: Mapping[str, str]) -> AsyncIterator[str]:
    return Restorer(mapping).over_async(chunks)
