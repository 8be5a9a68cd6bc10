"""What the command line says on standard error: always one line at a time."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from tagstream.channels import printable


def say(message: str) -> None:
    print("tagstream:", printable(" ".join(message.splitlines())), file=sys.stderr, flush=True)


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"warning: {message}")


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Explain the wait, the first time a kernel is not in the cache."""
    from tagstream.native import internals

    announce = cache(lambda: say("compiling kernels for this machine; later runs reuse them"))
    internals.on_compile.append(announce)
    try:
        yield
    finally:
        internals.on_compile.remove(announce)
