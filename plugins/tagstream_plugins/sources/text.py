"""Text from files and pipes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tagstream.channels import Input, Source
from tagstream.files import read_chunks
from tagstream.plugins.options import option


class TextSource(Source):
    @dataclass(frozen=True)
    class Options:
        encoding: str | None = option(None, "a file's is detected, and a pipe's is UTF-8")
        errors: Literal["strict", "replace", "ignore"] = option(
            "strict", "what to do with bytes that are not in the encoding"
        )

    def open(self, path: Path | None, options: Options) -> Input:
        return Input(read_chunks(path, options.encoding, options.errors))
