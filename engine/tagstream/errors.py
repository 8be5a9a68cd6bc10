"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class TagstreamError(ValueError):
    """Bad input or a bad request. The message is one line that says what to do."""


class Refused(Exception):
    """Carries a tokenizer's complaint about a chunk, after which the stream can go on."""


def unknown(kind: str, name: str, known: Iterable[str]) -> TagstreamError:
    names = sorted(known)
    guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, names, 1))
    return TagstreamError(f"Unknown {kind} {name!r}.{guess} Known: {', '.join(names) or 'none'}.")


def cause_of(error: BaseException) -> BaseException:
    """A signal's exception that comes as a kernel returns arrays is wrapped in `SystemError`."""
    while isinstance(error, SystemError) and error.__cause__:
        error = error.__cause__
    return error


def import_extra(module: str, extra: str, advice: str = "") -> ModuleType:
    """Import a module that only an optional extra installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise TagstreamError(
            f"This needs {module}, from the '{extra}' extra: "
            f"pip install 'tagstream[{extra}]'. {advice}".strip()
        ) from error
