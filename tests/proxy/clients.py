"""The real clients, behind one function for the three APIs."""

import json
from contextlib import contextmanager
from functools import cache

import anthropic
import openai
from pydantic import TypeAdapter

from tests.serve.running import serving

APIS = ["chat", "responses", "messages"]
ERRORS = (openai.APIError, anthropic.APIError)
_EVENTS = {
    "chat": openai.types.chat.ChatCompletionChunk,
    "responses": openai.types.responses.ResponseStreamEvent,
    "messages": anthropic.types.RawMessageStreamEvent,
}


@contextmanager
def proxying(environment, folder, upstream, *flags):
    """It runs in `folder`, so that anything it wrote would show."""
    arguments = f"--upstream={upstream}", *flags
    with serving(environment, folder / "log", *arguments, command="proxy", cwd=folder) as server:
        server.base = f"{server.url}/v1"
        yield server


@cache
def _client(is_anthropic, base, key):
    library, kind = (anthropic, anthropic.Anthropic) if is_anthropic else (openai, openai.OpenAI)
    http = library.DefaultHttpxClient(trust_env=False)
    return kind(base_url=base, api_key=key, max_retries=0, timeout=60, http_client=http)


def client(proxy, api="chat", key="key-of-ann"):
    return _client(api == "messages", proxy.base, key)


def endpoint(proxy, api, key="key-of-ann"):
    made = client(proxy, api, key)
    return made.chat.completions if api == "chat" else getattr(made, api)


def request(api, said, **more):
    history = [{"role": "user", "content": said}] if isinstance(said, str) else said
    fields = {"model": "m", "input" if api == "responses" else "messages": history}
    return fields | ({"max_tokens": 9} if api == "messages" else {}) | more


@cache
def _adapter(api):
    return TypeAdapter(_EVENTS[api])


def events(proxy, api, said, **more):
    """The stream as it came, each event checked against the library's own type."""
    raw = endpoint(proxy, api).with_streaming_response
    with raw.create(**request(api, said, stream=True, **more)) as response:
        data = [line[6:] for line in response.iter_lines() if line.startswith("data: {")]
    return [_adapter(api).validate_json(event) for event in data]


def reply(proxy, api, said, stream=False, key="key-of-ann", **more):
    """The whole reply. A streamed one is put together by the library."""
    calls, fields = endpoint(proxy, api, key), request(api, said, **more)
    if not stream:
        return calls.create(**fields)
    last = {"chat": "completion", "responses": "response", "messages": "message"}[api]
    with calls.stream(**fields) as streamed:
        return getattr(streamed, f"get_final_{last}")()


def texts_and_calls(api, whole):
    if api == "chat":
        calls = whole.choices[0].message.tool_calls or []
        texts = [choice.message.content for choice in whole.choices]
        return texts, [json.loads(call.function.arguments) for call in calls]
    if api == "responses":
        texts = [item.content[0].text for item in whole.output if item.type == "message"]
        return texts, [json.loads(item.arguments) for item in whole.output[len(texts) :]]
    texts = [block.text for block in whole.content if block.type == "text"]
    return texts, [block.input for block in whole.content if block.type == "tool_use"]


def joined(api, stream):
    """The pieces of each text and call, in the order of their places."""
    lanes = {}
    for event in stream:
        if api == "chat":
            [choice] = event.choices
            pieces = [((0, choice.index), choice.delta.content)]
            pieces += [((1, c.index), c.function.arguments) for c in choice.delta.tool_calls or []]
        elif api == "responses":
            pieces = [(event.output_index, event.delta)] if event.type.endswith("delta") else []
        elif event.type == "content_block_delta":
            fields = event.delta.to_dict()
            pieces = [(event.index, fields.get("text") or fields.get("partial_json"))]
        else:
            pieces = []
        for place, piece in pieces:
            if piece:
                lanes[place] = lanes.get(place, "") + piece
    return [lanes[place] for place in sorted(lanes)]
