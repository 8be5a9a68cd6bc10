"""What redacting and restoring share: chunks of text in, pieces of text out."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator

from tagstream.errors import TagstreamError


class Filter:
    """If the chunks' source fails, the error passes on and what was held back is never given."""

    def feed(self, chunk: str | None) -> str:
        raise NotImplementedError

    def close(self) -> str:
        raise NotImplementedError

    def over(self, chunks: Iterable[str | None]) -> Iterator[str]:
        for chunk in [chunks] if isinstance(chunks, str) else chunks:
            if piece := self.feed(chunk):
                yield piece
        if rest := self.close():
            yield rest

    async def over_async(self, chunks: AsyncIterable[str | None]) -> AsyncIterator[str]:
        async for chunk in chunks:
            if piece := self.feed(chunk):
                yield piece
        if rest := self.close():
            yield rest


def checked(chunk: object) -> str:
    if chunk is None or isinstance(chunk, str):
        return chunk or ""
    raise TagstreamError(f"A chunk must be text (str) or None, not {type(chunk).__name__}.")
