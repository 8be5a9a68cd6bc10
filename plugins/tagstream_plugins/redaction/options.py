"""Redaction's options, apart from the code so that `--help` stays quick."""

from dataclasses import dataclass

from tagstream.plugins.options import check_within, option

DEFAULT_MODEL = "en-names"


@dataclass(frozen=True)
class RedactionOptions:
    threshold: float = option(0.15, "redact a word at least this likely to be in a name")
    numbered: bool = option(False, "write [PERSON_1], [PERSON_2]: one number for each person")
    always: tuple[str, ...] | None = option(None, "phrases to redact, one a line", lines=True)
    never: tuple[str, ...] | None = option(None, "phrases to keep, one a line", lines=True)
    lines: bool = option(False, "release each line at its end, as suits a log")

    def __post_init__(self) -> None:
        check_within("threshold", self.threshold, 0, 1)
