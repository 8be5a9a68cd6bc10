"""What the command line says on standard error: always one line at a time."""

import sys
from contextlib import AbstractContextManager
from typing import Any

from tagstream.channels import printable


def say(message: str) -> None:
    print("tagstream:", printable(" ".join(message.splitlines())), file=sys.stderr, flush=True)


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"warning: {message}")


def announcing_compilation() -> AbstractContextManager[Any]:
    """Explain the wait, the first time a kernel is not in the cache."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                say("compiling kernels for this machine; later runs reuse them")

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Announcer())
