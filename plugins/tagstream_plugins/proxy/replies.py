"""Restores a reply: whole, or as a stream of server-sent events."""

import io
import json
from typing import Any

import tagstream
from tagstream_plugins.proxy import apis
from tagstream_plugins.proxy.conversation import Conversation, to_bytes
from tagstream_plugins.proxy.walker import Node, Walker

#: Which choice, block, item or call something belongs to: each index, and where it was found.
Place = frozenset[tuple[int, str, int]]
Trail = list[tuple[str, Node]]


class Restoring(Walker):
    def __init__(self, conversation: Conversation) -> None:
        self.conversation, self.policy = conversation, conversation.policy

    def whole(self, body: bytes) -> bytes:
        reply = json.loads(body)
        self._note_id(reply)
        return to_bytes(self.node("", reply))

    def _note_id(self, reply: Any) -> None:
        if self.conversation.is_stored and isinstance(reply, dict) and "id" in reply:
            self.conversation.store(str(reply["id"]))

    def text(self, key: str, text: str, parent: Node) -> str:
        restored = self._restored(text)
        if signature := parent.get("signature"):
            self.conversation.sign(restored, str(signature), text)
        return restored

    def data(self, key: str, value: Any, parent: Node) -> Any:
        if key in apis.TOOL_DATA and isinstance(value, dict):
            return self._restored(value)
        if isinstance(value, dict):
            return self.node(key, value)
        if isinstance(value, list):
            return [self.data(key, item, parent) for item in value]
        # Perhaps an id or a setting, so not redacted, but restoring can do it no harm.
        is_marked = isinstance(value, str) and ("_" in value or "[" in value)
        return tagstream.unmask(value, self.conversation.mapping) if is_marked else value

    def _restored(self, value: Any) -> Any:
        if self.policy.redact_replies:
            value = tagstream.mask(value, model=self.policy.model)
        return tagstream.unmask(value, self.conversation.mapping)


class Lane:
    """One text that arrives in pieces. `trail` leads through an event to the latest."""

    def __init__(self, conversation: Conversation, key: str, trail: Trail) -> None:
        policy, self.key, self.trail = conversation.policy, key, trail
        self._redactor = tagstream.Redactor(policy.model) if policy.redact_replies else None
        self._restorer = tagstream.Restorer(conversation.mapping)
        self.original, self.restored = io.StringIO(newline=""), io.StringIO(newline="")

    def feed(self, piece: str, is_last: bool) -> str:
        self.original.write(piece)
        if self._redactor:
            # Clients parse a call's arguments when the next call begins, before anything ends.
            may_end = self.key == "arguments" and piece.rstrip().endswith("}")
            is_whole = may_end and _is_json(self.original.getvalue())
            piece = self._redactor.feed(piece)
            piece += self._redactor.flush() if is_last or is_whole else ""
        piece = self._restorer.feed(piece) + (self._restorer.close() if is_last else "")
        self.restored.write(piece)
        return piece

    def event_with(self, piece: str) -> Node:
        """An event like the latest, with nothing in it but this piece."""
        inner: Any = piece
        key = self.key
        for depth in reversed(range(len(self.trail))):
            parent_key, node = self.trail[depth]
            kept: Node = {
                name: [] if isinstance(value, list) else value
                for name, value in node.items()
                if name in ("type", "index") or (not depth and not isinstance(value, dict))
            }
            inner = kept | {key: [inner] if isinstance(node[key], list) else inner}
            key = parent_key
        return inner


class Events(Restoring):
    """Bytes of a stream in, restored bytes out. Each text has its own `Lane`."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self.api, self.unread = conversation.api, bytearray()
        self._lanes: dict[tuple[Place, str, Any], Lane] = {}
        self._trail: Trail = []
        self._ended: list[tuple[Place, Node]] = []  # by the present event
        self._has_ended = self._saw_last = False
        self._added = self.sequence = 0

    @property
    def is_complete(self) -> bool:
        may_stop = self._has_ended and not (self.api.last_events or self._lanes)
        return self._saw_last or may_stop

    def feed(self, data: bytes) -> bytes:
        self.unread += data
        if b"\n" not in data:
            return b""
        *events, self.unread = self.unread.replace(b"\r\n", b"\n").split(b"\n\n")
        return b"".join([self._event(bytes(event)) for event in events if event])

    def _event(self, event: bytes) -> bytes:
        lines = event.split(b"\n")
        data = b"\n".join([line[5:] for line in lines if line.startswith(b"data:")]).strip()
        if not data:
            return event + b"\n\n"
        if data == b"[DONE]":
            self._saw_last = True
            return self._finish(frozenset(), {}) + event + b"\n\n"
        node = json.loads(data)
        kind = node.get("type")
        if kind == "error" or node.get("error"):  # what is held is half of something, and is lost
            self._saw_last = True
            self._lanes.clear()
            return event + b"\n\n"
        self._saw_last |= kind in self.api.last_events
        self._note_id(node.get("response"))
        restored, out = self.node("", node), b""
        while self._ended:
            out += self._finish(*self._ended.pop())
        if isinstance(restored.get("sequence_number"), int):
            self.sequence = restored["sequence_number"] = restored["sequence_number"] + self._added
        others = [line for line in lines if not line.startswith(b"data:")]
        return out + b"\n".join([*others, b"data: " + to_bytes(restored), b"\n"])

    def node(self, key: str, node: Node) -> Node:
        self._trail.append((key, node))
        for name, values in self.api.ends.items():
            if isinstance(value := node.get(name), str) and values.fullmatch(value):
                self._ended.append((self._place(), node))
        restored = super().node(key, node)
        self._trail.pop()
        return restored

    def field(self, key: str, value: Any, parent: Node) -> Any:
        if type(value) is str:
            if key in apis.PIECES and (key == "delta" or any(k == "delta" for k, _ in self._trail)):
                return self._piece(key, value)
        elif not isinstance(value, dict | list):
            return value
        return super().field(key, value, parent)

    def _place(self) -> Place:
        return frozenset(
            (depth, key, node[key])
            for depth, (_, node) in enumerate(self._trail)
            for key in node.keys() & apis.INDEXES
        )

    def _piece(self, key: str, piece: str) -> str:
        if not piece:
            return piece
        place, (parent_key, parent) = self._place(), self._trail[-1]
        name = place, key, parent_key or parent.get("type")
        if (lane := self._lanes.get(name)) is None:
            lane = self._lanes[name] = Lane(self.conversation, key, [])
        lane.trail = self._trail.copy()
        return lane.feed(piece, any(ended <= place for ended, _ in self._ended))

    def _finish(self, ended: Place, cause: Node) -> bytes:
        """Events for what the lanes of that place still hold."""
        self._has_ended, out = True, b""
        for name in [name for name in self._lanes if ended <= name[0]]:
            lane = self._lanes.pop(name)
            if rest := lane.feed("", True):
                event = lane.event_with(rest)
                if "sequence_number" in event:
                    self._added += 1
                    self.sequence = event["sequence_number"] = self.sequence + 1
                out += server_sent(event)
            if signature := cause.get("signature"):
                restored, original = lane.restored.getvalue(), lane.original.getvalue()
                self.conversation.sign(restored, str(signature), original)
        return out


def server_sent(event: Node) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return name.encode() + b"data: " + to_bytes(event) + b"\n\n"


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
