"""Redaction of live text. `redactor.py` shows how the pieces fit."""

from tagstream.plugins.hooks import Register, hookimpl


@hookimpl
def register_commands(register: Register) -> None:
    summary = "remove names, e-mail addresses, phone and card numbers from text"
    register("redact", f"{__name__}.command:Redact", summary)
