"""A warning about a client's input goes to that client, and never to the log."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

MOST = 5  # in one reply
_current: ContextVar[list[str] | None] = ContextVar("cautions", default=None)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Gathers the warnings of this task, and of the threads it hands work to."""
    if getattr(warnings.showwarning, "func", None) is not _route:
        warnings.showwarning = partial(_route, warnings.showwarning)
        for category in (UserWarning, UnicodeWarning):  # or only the first client would hear
            warnings.filterwarnings("always", category=category, append=True)
    cautions: list[str] = []
    token = _current.set(cautions)
    try:
        yield cautions
    finally:
        _current.reset(token)


def _route(show: Any, message: Warning | str, *details: Any, **more: Any) -> None:
    cautions = _current.get()
    if cautions is None:
        show(message, *details, **more)
    elif len(cautions) < MOST and str(message) not in cautions:
        cautions.append(str(message))
