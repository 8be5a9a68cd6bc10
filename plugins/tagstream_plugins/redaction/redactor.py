"""Redacts text as it arrives: a model finds what is personal, and a `Writer` replaces it."""

from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Iterable,
    Iterator,
    MutableMapping,
    Sequence,
)
from dataclasses import fields
from functools import cache
from typing import Any

from tagstream.errors import TagstreamError, unknown
from tagstream.files import PathLike
from tagstream.pipeline.model import Model, load
from tagstream.plugins.options import build_options
from tagstream_plugins.redaction.filters import Filter, checked
from tagstream_plugins.redaction.numbering import Numbering
from tagstream_plugins.redaction.options import DEFAULT_MODEL, RedactionOptions, WritingOptions
from tagstream_plugins.redaction.writer import Writer

Models = PathLike | Model | Sequence[PathLike | Model]
_OPTIONS = frozenset(field.name for field in fields(RedactionOptions))
_WRITING = frozenset(field.name for field in fields(WritingOptions))


@cache
def _shipped() -> Model:
    return load(DEFAULT_MODEL)


def configure(model: Models, options: dict[str, Any]) -> tuple[Model, WritingOptions]:
    """The model that finds things as these options ask, and the options that are left."""
    for name in options.keys() - _OPTIONS:
        raise unknown("option", name, _OPTIONS)
    finding = {name: value for name, value in options.items() if name not in _WRITING}
    writing = build_options(WritingOptions, {name: options[name] for name in _WRITING & {*options}})
    finder = _shipped()
    if isinstance(model, Model) and model.task.name == finder.task.name:
        finder = model
    elif others := [each for each in _listed(model) if each != DEFAULT_MODEL]:
        finding["models"] = tuple(others + _listed(finding.get("models", ())))
    return finder.using(**finding), writing


def knowing(finder: Model, numbering: Numbering | None, text: str | None = None) -> Model:
    """The model, told of what a map holds: of all of it, or of what `text` may mention."""
    if not numbering or not (known := numbering.known(text)):
        return finder
    lines = [f"{value}\t{tag}" for value, tag in known.items()]
    return finder.using(known=[*(finder.options.known or ()), *lines])


def _listed(models: Any) -> list[Any]:
    return list(models) if isinstance(models, list | tuple) else [models]


class Redactor(Filter):
    """One conversation or document. Use each from one thread at a time.

    `mapping` turns numbering on and is filled with each placeholder's text. Give the same one
    to a later `Redactor` and people keep their numbers. The other options are in `Options`;
    `model` is the one that they configure, and can be given in their place.
    """

    Options = RedactionOptions

    def __init__(
        self,
        model: Models = DEFAULT_MODEL,
        *,
        mapping: MutableMapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        self.model, writing = configure(model, options)
        self.mapping = {} if mapping is None else mapping
        numbered = writing.numbered or mapping is not None
        self._numbering = Numbering(self.mapping) if numbered else None
        self._stream = knowing(self.model, self._numbering).stream()
        self._writer, self._by_line = Writer(self._numbering), writing.lines
        self.closed, self._unread = False, ""

    @property
    def held(self) -> int:
        """How many characters have been fed but not yet released."""
        return len(self._writer.held) + len(self._unread)

    def feed(self, chunk: str | None) -> str:
        """Take more text; return what has become safe to show, which may be nothing."""
        if self.closed:
            raise TagstreamError("This redactor is closed; start another.")
        chunk = self._unread + (chunk if type(chunk) is str else checked(chunk))
        if " " not in chunk and len(chunk) < 16 and chunk.isascii() and chunk.isprintable():
            self._unread = chunk  # more of the same word settles nothing
            return ""
        self.closed, self._unread = True, ""  # and it stays closed if anything below fails
        out, stream = "", self._stream
        if self._by_line and "\n" in chunk:
            *lines, chunk = chunk.split("\n")
            out = "".join([self._finish(line + "\n") for line in lines])
        out += self._writer.write(chunk, stream.feed(chunk), stream.settled)
        self.closed = False
        return out

    def flush(self) -> str:
        """End a message and return the rest of it. Names and numbers carry over to the next."""
        if self.closed:
            return ""
        rest = self.close()
        self._writer, self.closed = Writer(self._numbering, self._writer.base), False
        return rest

    def close(self) -> str:
        """End the input and return the rest. Do not call it on input that was cut short."""
        if self.closed:
            return ""
        rest, self._unread, self.closed = self._unread, "", True
        return self._finish(rest)

    def _finish(self, rest: str) -> str:
        labels = [*self._stream.feed(rest), *self._stream.flush()]
        return self._writer.write(rest, labels, 0, final=True)


def redact(
    chunks: Iterable[str | None], model: Models = DEFAULT_MODEL, **options: Any
) -> Iterator[str]:
    """The redacted text, in pieces, each as soon as it is certain. Options are `Redactor`'s."""
    return Redactor(model, **options).over(chunks)


def aredact(
    chunks: AsyncIterable[str | None], model: Models = DEFAULT_MODEL, **options: Any
) -> AsyncIterator[str]:
    """`redact` for an asynchronous stream."""
    return Redactor(model, **options).over_async(chunks)
