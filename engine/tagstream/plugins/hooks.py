"""The plugin hooks. They only register things; no hook runs for a step.

Each hook gets `register(name, thing, summary="")`. `thing` is the object itself or, to put off
importing it until it is used, a string "module:attribute".
"""

from collections.abc import Callable

import pluggy

hookspec = pluggy.HookspecMarker("tagstream")
hookimpl = pluggy.HookimplMarker("tagstream")
Register = Callable[..., None]


@hookspec
def register_parts(register: Register) -> None:
    """`Part` subclasses: tokenizers, feature extractors, scorers, decoders and labellers."""


@hookspec
def register_tasks(register: Register) -> None:
    """`Task` subclasses."""


@hookspec
def register_models(register: Register) -> None:
    """Models: each the `Path` of a model file, or a function that returns a `Model`."""


@hookspec
def register_sources(register: Register) -> None:
    """`Source` subclasses, each named after the medium whose files it reads."""


@hookspec
def register_formats(register: Register) -> None:
    """`Format` subclasses, for `--format`."""


@hookspec
def register_commands(register: Register) -> None:
    """`Command` subclasses, for the command line."""


@hookspec
def register_recognisers(register: Register) -> None:
    """`Recogniser` objects, which the `pii` model runs when its `recognisers` option names them."""
