"""Redaction's options, apart from the code so that `--help` stays quick."""

from dataclasses import dataclass

from tagstream.plugins.options import option
from tagstream_plugins.redaction.finding.options import PiiOptions

DEFAULT_MODEL = "pii"


@dataclass(frozen=True)
class WritingOptions:
    numbered: bool = option(False, "write [PERSON_1], [PERSON_2]: one number for each person")
    lines: bool = option(False, "release each line at its end, as suits a log")


@dataclass(frozen=True)
class RedactionOptions(WritingOptions, PiiOptions):
    pass
