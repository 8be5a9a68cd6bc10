"""A stand-in for OpenAI and Anthropic, on loopback. It records requests, and follows a script."""

import asyncio
import json
import socket
import threading
from dataclasses import dataclass, field
from itertools import count, zip_longest

from aiohttp import web

IDS = count(1)


@dataclass
class Script:
    """Each text is a choice of a chat, or a block; each call is a tool's arguments."""

    texts: tuple = ("Fine.",)
    calls: tuple = ()
    thinking: str | None = None
    size: int = 3  # characters in a piece
    stop_after: int | None = None  # events; and then one of these:
    ending: str = "close"  # or "drop", or "wait"
    response: web.Response | None = None

    def pieces(self, text):
        return [text[at : at + self.size] for at in range(0, len(text), self.size)]


@dataclass
class Seen:
    path: str
    headers: dict
    raw: bytes
    cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def body(self):
        return json.loads(self.raw)


def in_turn(lanes):
    return [event for events in zip_longest(*lanes) for event in events if event]


def chat(script):
    head = {"id": "chatcmpl-4155550123", "created": 4155550123, "model": "m"}
    calls = [
        {"id": f"call_{n}", "type": "function", "function": {"name": "send", "arguments": text}}
        for n, text in enumerate(script.calls)
    ]
    reason = "tool_calls" if calls else "stop"
    choices = [
        {"index": n, "finish_reason": reason, "message": {"role": "assistant", "content": text}}
        for n, text in enumerate(script.texts)
    ]
    if calls:
        choices[0]["message"]["tool_calls"] = calls

    def chunk(index, delta, reason=None):
        choice = {"index": index, "delta": delta, "finish_reason": reason}
        return head | {"object": "chat.completion.chunk", "choices": [choice]}

    def call_chunks(n, call):
        opening = call | {"index": n, "function": {"name": "send", "arguments": ""}}
        rest = [{"index": n, "function": {"arguments": p}} for p in script.pieces(script.calls[n])]
        return [chunk(0, {"tool_calls": [piece]}) for piece in [opening, *rest]]

    events = in_turn(
        [chunk(n, {"role": "assistant"}), *(chunk(n, {"content": p}) for p in script.pieces(text))]
        for n, text in enumerate(script.texts)
    )
    events += in_turn(call_chunks(n, call) for n, call in enumerate(calls))
    events += [chunk(n, {}, reason) for n in range(len(choices))]
    return head | {"object": "chat.completion", "choices": choices}, [*events, "[DONE]"]


def responses(script):
    head = {"id": f"resp_{next(IDS)}", "object": "response", "created_at": 1, "model": "m"}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "output": []}
    items, lanes = [], []
    for n, text in enumerate([*script.texts, *script.calls]):
        at = {"output_index": n, "item_id": f"item_{n}"}
        item = {"id": f"item_{n}", "status": "completed"}
        if n < len(script.texts):
            part, at = {"type": "output_text", "annotations": []}, at | {"content_index": 0}
            item |= {"type": "message", "role": "assistant", "content": [part | {"text": text}]}
            empty, more = item | {"content": []}, {"logprobs": []}
            inner = [("content_part.added", {"part": part | {"text": ""}})]
            inner += [("output_text.delta", more | {"delta": p}) for p in script.pieces(text)]
            inner += [("output_text.done", more | {"text": text})]
            inner += [("content_part.done", {"part": item["content"][0]})]
        else:
            item |= {"type": "function_call", "call_id": f"c{n}", "name": "send", "arguments": text}
            empty = item | {"arguments": ""}
            inner = [("function_call_arguments.delta", {"delta": p}) for p in script.pieces(text)]
            inner += [("function_call_arguments.done", {"arguments": text})]
        items.append(item)
        lanes.append(
            [
                ("output_item.added", {"output_index": n, "item": empty}),
                *((kind, at | fields) for kind, fields in inner),
                ("output_item.done", {"output_index": n, "item": item}),
            ]
        )
    whole = head | {"status": "completed", "output": items}
    events = [("created", {"response": head}), *in_turn(lanes), ("completed", {"response": whole})]
    return whole, [
        {"type": f"response.{kind}", "sequence_number": n} | fields
        for n, (kind, fields) in enumerate(events)
    ]


def messages(script):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    head["usage"] = {"input_tokens": 1, "output_tokens": 1}
    blocks, events = [], [{"type": "message_start", "message": head}]

    def add(block, empty, kind, key, text, *last):
        at = {"index": len(blocks)}
        events.append({"type": "content_block_start", "content_block": block | empty} | at)
        for delta in [*({"type": kind, key: piece} for piece in script.pieces(text)), *last]:
            events.append({"type": "content_block_delta", "delta": delta} | at)
        events.append({"type": "content_block_stop"} | at)
        blocks.append(block)

    if text := script.thinking:
        signed = {"signature": f"ghp_signed{next(IDS)}"}
        block, empty = {"type": "thinking", "thinking": text}, {"thinking": "", "signature": ""}
        last = {"type": "signature_delta"} | signed
        add(block | signed, empty, "thinking_delta", "thinking", text, last)
    for text in script.texts:
        add({"type": "text", "text": text}, {"text": ""}, "text_delta", "text", text)
    for n, text in enumerate(script.calls):
        block = {"type": "tool_use", "id": f"toolu_{n}", "name": "send", "input": json.loads(text)}
        add(block, {"input": {}}, "input_json_delta", "partial_json", text)
    ending = {"stop_reason": "end_turn"}
    events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": 1}})
    return head | ending | {"content": blocks}, [*events, {"type": "message_stop"}]


APIS = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}
OTHERS = {
    "/v1/embeddings": {"data": [{"index": 0, "embedding": [0.5], "object": "embedding"}]},
    "/v1/models": {"data": [{"id": "m", "object": "model", "created": 1, "owned_by": "us"}]},
    "/v1/messages/count_tokens": {"input_tokens": 7},
}


class StandIn:
    def __init__(self):
        self.seen, self.script = [], Script()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/v1"
        self.loop = asyncio.new_event_loop()
        self.loop.run_until_complete(self.start())
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    async def start(self):
        self.runner = web.ServerRunner(web.Server(self.answer, handler_cancellation=True))
        await self.runner.setup()
        await web.SockSite(self.runner, self.listener).start()

    def stop(self):
        asyncio.run_coroutine_threadsafe(self.runner.cleanup(), self.loop).result(70)
        self.loop.call_soon_threadsafe(self.loop.stop)

    async def answer(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        seen, script = Seen(request.path_qs, headers, await request.content.read()), self.script
        self.seen.append(seen)
        if script.response is not None:
            return script.response
        if request.path not in APIS:
            return web.json_response(OTHERS.get(request.path, {}))
        whole, events = APIS[request.path](script)
        try:
            if seen.body.get("stream"):
                return await self.stream(request, events, script)
            await asyncio.sleep(60 * (script.ending == "wait"))
            return web.json_response(whole, headers={"x-ratelimit-remaining-requests": "9"})
        except asyncio.CancelledError:
            seen.cancelled.set()
            raise

    async def stream(self, request, events, script):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for event in events[: script.stop_after]:
            name = f"event: {event['type']}\r\n" if "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
            wire = f": ping\r\n\r\n{name}data: {data}\r\n\r\n".encode()
            await response.write(wire[:-9])
            await response.write(wire[-9:])
        if script.ending == "drop":
            request.transport.close()
        await asyncio.sleep(60 * (script.ending == "wait"))
        return response
