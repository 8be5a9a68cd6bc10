"""`tagstream serve`: models over WebSockets, HTTP and Wyoming.

    command -> processes -> host -> app -> guard -> live (a WebSocket) or whole (a POST)

This page is the plugin that registers the command, so it imports none of them.
"""

from tagstream.plugins.hooks import Register, hookimpl


@hookimpl
def register_commands(register: Register) -> None:
    register("serve", f"{__name__}.command:Serve", "serve models over WebSockets and HTTP")
