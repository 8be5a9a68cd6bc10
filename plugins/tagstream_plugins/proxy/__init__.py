"""`tagstream proxy`: requests to a language model's API go out masked, and replies are restored.

    command -> app -> conversation (masks a request) -> upstream -> replies (restores the answer)

`apis` says what is where in each API, and `walker` follows that through a request or a reply.
"""

from tagstream.plugins.hooks import Register, hookimpl


@hookimpl
def register_commands(register: Register) -> None:
    summary = "keep personal data from a language model's API"
    register("proxy", f"{__name__}.command:Proxy", summary)
