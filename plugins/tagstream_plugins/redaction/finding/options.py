"""What the `pii` model's streams take, apart from the code so that `--help` stays quick."""

from dataclasses import dataclass
from typing import Any

from tagstream.plugins.options import Options, check_within, option

KINDS = (
    *("PERSON", "ADDRESS", "EMAIL", "PHONE", "CARD", "ACCOUNT"),
    *("ID", "BIRTH_DATE", "IP", "USERNAME", "SECRET"),
)
Lines = tuple[str, ...] | None


@dataclass(frozen=True)
class PiiOptions(Options):
    threshold: float = option(0.15, "find what is at least this likely to be personal data")
    kinds: tuple[str, ...] | str | None = option(
        None, "find only these, as in EMAIL,CARD", clients=True
    )
    always: Lines = option(None, "phrases to find, one a line; a tag may follow a tab", lines=True)
    never: Lines = option(None, "phrases to leave, one a line", lines=True)
    patterns: Lines = option(
        None, "on each line a tag, then a regular expression", lines=True, clients=False
    )
    known: Lines = option(None, "what was found earlier, laid out as for always", lines=True)
    models: tuple[Any, ...] | str = option((), "another model that finds spans, to run as well")
    recognisers: tuple[str, ...] | str = option((), "a plugin's recogniser, to run as well")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_within("threshold", self.threshold, 0, 1)


def split_names(value: tuple[str, ...] | str) -> list[str]:
    """Names may come as a list, or with commas between."""
    joined = value if isinstance(value, str) else ",".join(value)
    return joined.replace(",", " ").split()
