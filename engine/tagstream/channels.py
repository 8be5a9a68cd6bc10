"""What plugins give the command line: sources that read input, formats that write, commands."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, TextIO

import msgspec

from tagstream.plugins.options import NoOptions

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from pathlib import Path

    from tagstream.pipeline.labels import Label
    from tagstream.pipeline.model import Model
    from tagstream.pipeline.stream import Stream

_BIDI_OVERRIDES = [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_STAND_INS = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"},
    **dict.fromkeys([*range(0x7F, 0xA0), *_BIDI_OVERRIDES], 0xFFFD),
}


@dataclass
class Input:
    """One file or pipe, opened."""

    #: What to feed, in order. None flushes the stream.
    chunks: Iterable[Any]
    #: Stream options that the input itself decides, such as an audio file's `rate`.
    options: dict[str, Any] = field(default_factory=dict)
    #: Chunks to feed first, whose labels are not shown.
    warm_up: Iterable[Any] = ()


class Source:
    """Reads one medium. Its module is imported for `--help`, so keep it light."""

    Options: ClassVar[type[Any]] = NoOptions

    def open(self, path: Path | None, options: Any) -> Input:
        """`path` is None for standard input, whose chunks must come as soon as they arrive."""
        raise NotImplementedError


class Format:
    """Writes the labels of one input. `file` names it when there are several."""

    media: ClassVar[tuple[str, ...]] = ("text", "audio", "numbers")
    #: True if each line of the input is a sentence.
    lines = False
    #: True if people read it, so that the task's `display_options` apply.
    for_people: ClassVar[bool] = False

    def __init__(self, out: TextIO, model: Model, file: str | None = None) -> None:
        self.out, self.model, self.file = out, model, file

    def write(self, labels: Sequence[Label], chunk: Any, stream: Stream | None) -> None:
        """`labels` became final when `chunk` was fed; `chunk` is None at a flush or the close.

        `stream` is there for `pending()` and `settled`; it is None if nothing is pending.
        """
        raise NotImplementedError

    def put(self, text: str) -> None:
        """Write text that may hold the user's own. At a terminal it is made `printable`."""
        self.out.write(printable(text) if self.out.isatty() else text)

    def close(self) -> None:
        """The input has ended."""

    def abort(self) -> None:
        """The input has failed, and an error message comes next."""


class Command:
    """A subcommand. It is imported only when it is asked for."""

    #: False spares the command the import of Numba.
    runs_models: ClassVar[bool] = True

    def configure(self, parser: ArgumentParser) -> None:
        """Add the command's arguments."""

    def run(self, arguments: Namespace) -> None:
        raise NotImplementedError


def printable(text: str) -> str:
    """Text that cannot steer a terminal: each control character becomes a visible stand-in."""
    return text.translate(_STAND_INS)


def _to_builtin(value: Any) -> Any:
    """Plugins leave NumPy values in labels and reports."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


JSON = msgspec.json.Encoder(enc_hook=_to_builtin)
to_json = JSON.encode
