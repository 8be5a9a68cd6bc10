"""Push in text, audio or prices as they arrive; get each label back as soon as it is certain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagstream.errors import TagstreamError
    from tagstream.pipeline.labels import Label, Labels
    from tagstream.pipeline.model import Model, load
    from tagstream.pipeline.part import Part, State, Steps, Text
    from tagstream.pipeline.stream import Stream
    from tagstream.pipeline.task import Report, Task, evaluate, train
    from tagstream.plugins.hooks import hookimpl
    from tagstream.plugins.options import Options, option
    from tagstream.plugins.registry import register

# Names load on first use, so that importing tagstream (and `--help`) costs nothing.
_HOMES = {
    "tagstream.errors": ["TagstreamError"],
    "tagstream.plugins.hooks": ["hookimpl"],
    "tagstream.pipeline.labels": ["Label", "Labels"],
    "tagstream.pipeline.model": ["Model", "load"],
    "tagstream.plugins.options": ["Options", "option"],
    "tagstream.plugins.registry": ["register"],
    "tagstream.pipeline.part": ["Part", "State", "Steps", "Text"],
    "tagstream.pipeline.stream": ["Stream"],
    "tagstream.pipeline.task": ["Report", "Task", "evaluate", "train"],
    "tagstream_plugins.redaction.logs": ["RedactingFormatter"],
    "tagstream_plugins.redaction.masking": ["mask", "unmask"],
    "tagstream_plugins.redaction.redactor": ["Redactor", "aredact", "redact"],
    "tagstream_plugins.redaction.restoring": ["Restorer", "arestore", "restore"],
    "tagstream_plugins.sources.microphone": ["listen"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    if name in ("conformance", "hmm", "ngram", "rnn"):
        return import_module(f"tagstream.{name}")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(home), name)
            return globals()[name]
    raise AttributeError(f"module 'tagstream' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
