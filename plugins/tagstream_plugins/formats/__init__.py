"""Formats: labels to output."""

from tagstream import hookimpl
from tagstream.hookspecs import Register


@hookimpl
def register_formats(register: Register) -> None:
    for name, home, summary in [
        ("jsonl", "jsonl:JsonLines", "one JSON object a label"),
    ]:
        register(name, f"{__name__}.{home}", summary)
