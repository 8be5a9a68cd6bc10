"""Masks the parts of a request, and refuses those that cannot be read."""

import re
from collections.abc import Callable
from typing import Any

from tagstream.serve.service import Refusal
from tagstream_plugins.proxy import apis
from tagstream_plugins.proxy.walker import Node, Walker

_DATA_URL = re.compile(r"data:(\w+)/[\w.+-]+;base64,")


class Masking(Walker):
    """`signed(text, signature)` gives what the model itself wrote there, if that is known."""

    def __init__(
        self,
        mask: Callable[[Any], Any],
        signed: Callable[[str, str], str | None],
        allowed: frozenset[str],
    ) -> None:
        self.mask, self.signed, self.allowed = mask, signed, allowed

    def text(self, key: str, text: str, parent: Node) -> str:
        signature = parent.get("signature")
        original = self.signed(text, signature) if isinstance(signature, str) else None
        return self.mask(text) if original is None else original

    def data(self, key: str, value: Any, parent: Node) -> Any:
        if key == "input" and isinstance(value, int | float):
            self._check("tokens", "text given as token numbers")
            return value
        if isinstance(value, str) and (url := _DATA_URL.match(value)):
            self._check(url[1] if url[1] in ("image", "audio") else "file", "a data URL")
            return value
        if key in apis.TOOL_DATA:
            return self.mask(value)
        [masked] = self.mask({key: value}).values()
        return masked

    def field(self, key: str, value: Any, parent: Node) -> Any:
        if key == "logit_bias" or not value:
            return value
        if key in apis.UNREADABLE_FIELDS:
            self._check(apis.UNREADABLE_FIELDS[key], f"the field {key!r}")
            return value
        if key == "name" and isinstance(value, str) and not _names_a_tool(parent):
            masked = self.data(key, value, parent)  # it may hold only letters, digits and _
            return value if masked == value else re.sub(r"[\[\]]", "", masked)
        if key == "variables" and isinstance(value, dict):
            return {
                name: self.node(key, item) if isinstance(item, dict) else self.data(name, item, {})
                for name, item in value.items()
            }
        return super().field(key, value, parent)

    def node(self, key: str, node: Node) -> Node:
        name = node.get("type")
        if name is None and key == "input" and node.keys() == {"id"}:
            name = "item_reference"
        if name is None or key not in apis.PARTS or _is_readable(name, node):
            return super().node(key, node)
        name = str(name)
        self._check(apis.UNREADABLE.get(name, name), f"a part of type {name!r}")
        return self._around_payload(node)

    def _around_payload(self, node: Node) -> Node:
        """A file's name or title is still text."""
        return {
            key: value
            if key in apis.PAYLOAD
            else self._around_payload(value)
            if key == node.get("type") and isinstance(value, dict)
            else self.field(key, value, node)
            for key, value in node.items()
        }

    def _check(self, kind: str, what: str) -> None:
        if kind not in self.allowed:
            advice = f"To send it on unread, start the proxy with --allow {kind}."
            raise Refusal(400, f"Nothing was sent, as {what} cannot be masked. {advice}")


def _is_readable(name: Any, part: Node) -> bool:
    if name == "document":
        source = part.get("source")
        return isinstance(source, dict) and source.get("type") in ("text", "content")
    return isinstance(name, str) and name in apis.READABLE


def _names_a_tool(parent: Node) -> bool:
    """Or a schema. On a message a name is its speaker's, and on the request it is unknown."""
    return bool(parent) and parent.get("role", "tool") in ("tool", "function")
