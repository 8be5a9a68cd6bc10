import json
import random
import socket

import pytest
from aiohttp import web

from tests.proxy import stand_in
from tests.proxy.clients import (
    APIS,
    ERRORS,
    client,
    endpoint,
    events,
    joined,
    reply,
    request,
    texts_and_calls,
)
from tests.proxy.stand_in import Script
from tests.serve.running import until

KEY = "-----BEGIN PRIVATE KEY-----\nbm90IGEga2V5IGF0IGFsbA==\n-----END PRIVATE KEY-----"
SAID = f"Please ask Maria Lopez at maria@example.com about this:\n{KEY}"
TEXTS = "好 [PERSON_1] is at \\[EMAIL\\_1\\], not [PERSON_9]. PERSON_1", "It ends in [PERSON"
RESTORED = ["好 Maria Lopez is at maria@example.com, not [PERSON_9]. Maria Lopez", TEXTS[1]]
CALLS = '{"to": "[EMAIL_1]", "key": "[SECRET_1]"}', '{"who": ["[PERSON_1]"]}'
ARGUMENTS = [{"to": "maria@example.com", "key": KEY}, {"who": ["Maria Lopez"]}]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_a_request_is_masked_and_its_reply_restored(proxy, upstream, api, stream):
    upstream.script = Script(TEXTS, CALLS)
    assert texts_and_calls(api, reply(proxy, api, SAID, stream)) == (RESTORED, ARGUMENTS)
    [seen] = upstream.seen
    [message] = seen.body.get("messages") or seen.body["input"]
    assert message["content"] == "Please ask [PERSON_1] at [EMAIL_1] about this:\n[SECRET_1]"
    assert "key-of-ann" in seen.headers.get("authorization", "") + seen.headers.get("x-api-key", "")


@pytest.mark.parametrize("size", [1, 2, 5, 11, 500])
@pytest.mark.parametrize("api", APIS)
def test_pieces_are_restored_however_cut_and_do_not_mix(proxy, upstream, api, size):
    upstream.script = Script(TEXTS, CALLS, size=size)
    stream = events(proxy, api, SAID)
    lanes = joined(api, stream)
    assert (lanes[:2], list(map(json.loads, lanes[2:]))) == (RESTORED, ARGUMENTS)
    if api == "responses":
        assert [event.sequence_number for event in stream] == list(range(len(stream)))


@pytest.mark.parametrize("api", APIS)
def test_tokens_come_at_once_and_hanging_up_cancels(proxy, upstream, api):
    first = {"chat": 2, "responses": 4, "messages": 3}[api]
    upstream.script = Script(("Dear [PERSON_1] and so on",), size=15, stop_after=first)
    upstream.script.ending = "wait"
    with endpoint(proxy, api).create(**request(api, SAID, stream=True)) as stream:
        assert joined(api, [next(stream) for _ in range(first)]) == ["Dear Maria Lopez"]
    assert upstream.seen[0].cancelled.wait(20)


def test_hanging_up_before_the_reply_begins_cancels(proxy, upstream):
    upstream.script = Script(ending="wait")
    body = json.dumps(request("chat", "Hello"))
    head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", proxy.port)) as link:
        link.sendall(f"{head}\r\n\r\n{body}".encode())
        until(lambda: upstream.seen)
    assert upstream.seen[0].cancelled.wait(20)


@pytest.mark.parametrize("ending", ["close", "drop"])
@pytest.mark.parametrize("api", APIS)
def test_a_reply_that_breaks_off_is_an_error(proxy, upstream, api, ending):
    upstream.script = Script(TEXTS, stop_after=7, ending=ending)
    with pytest.raises(ERRORS, match="broke off"):
        list(endpoint(proxy, api).create(**request(api, SAID, stream=True)))
    if api == "responses":
        assert events(proxy, api, SAID)[-1].type == "error"


def test_a_chat_may_end_without_done(proxy, upstream):
    upstream.script = Script(TEXTS, stop_after=-1)
    assert joined("chat", events(proxy, "chat", SAID)) == RESTORED


@pytest.mark.parametrize("api", APIS)
def test_errors_and_their_headers_pass_through(proxy, upstream, api):
    body = b'{"error": {"type": "rate_limit_error",  "message": "Slow down."}}'
    headers = {"retry-after": "7", "x-ratelimit-remaining-tokens": "0", "set-cookie": "a=b"}
    upstream.script.response = web.Response(body=body, status=429, headers=headers)
    with pytest.raises(ERRORS) as raised:
        reply(proxy, api, SAID)
    response = raised.value.response
    assert (response.status_code, response.content) == (429, body)
    assert [response.headers.get(name) for name in headers] == ["7", "0", None]


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_followed_by_neither_the_proxy_nor_the_client(proxy, upstream, status):
    upstream.script.response = web.Response(status=status, headers={"location": upstream.url})
    with pytest.raises(ERRORS, match="redirects"):
        reply(proxy, "chat", SAID)
    assert len(upstream.seen) == 1


@pytest.mark.parametrize(
    ("kind", "body"),
    [("text/html", "<p>"), ("application/json", "[1]"), ("text/event-stream", "data: 7\n\n")],
)
def test_a_reply_that_cannot_be_read_is_an_error(proxy, upstream, kind, body):
    upstream.script.response = web.Response(text=body, content_type=kind)
    with pytest.raises(ERRORS, match="cannot be read"):
        reply(proxy, "chat", SAID, stream="stream" in kind)


@pytest.mark.parametrize("path", stand_in.APIS)
def test_spoilt_events_are_passed_on_or_end_in_an_error(proxy, upstream, path):
    def spoilt(value):
        if rng.random() < 0.02:
            return rng.choice([None, 7, "[PERSON_1", "\ud83c", [], {}, [value], {"delta": value}])
        if isinstance(value, dict):
            return {key: spoilt(item) for key, item in value.items()}
        return [spoilt(item) for item in value] if isinstance(value, list) else value

    rng, endings = random.Random(1), set()
    _, sound = stand_in.APIS[path](Script(TEXTS, CALLS, "Hm, [PERSON_1]", size=20))
    for _ in range(60):
        lines = [f"data: {json.dumps(spoilt(event))}\n\n" for event in sound if event != "[DONE]"]
        upstream.script.response = web.Response(
            text="".join(lines), content_type="text/event-stream"
        )
        answer = proxy.post(path, json.dumps(request("chat", SAID))).text
        assert "server failed" not in answer
        assert all(
            type(json.loads(x[6:])) is dict for x in answer.split("\n") if x.startswith("data")
        )
        endings.add("tagstream proxy" in answer)
    assert endings == {False, True}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_what_the_model_produced_can_be_removed_too(other, upstream, api, stream):
    calls = ('{"to": ["[EMAIL_1]", "jo@example.org"]}',)
    upstream.script = Script(("[PERSON_1] should write to jo@example.org",), calls)
    texts, arguments = texts_and_calls(api, whole := reply(other, api, SAID, stream))
    assert texts == ["Maria Lopez should write to [EMAIL]"] and "[" not in whole.id
    assert arguments == [{"to": ["maria@example.com", "[EMAIL]"]}]
    if stream:
        lanes = joined(api, events(other, api, SAID))
        assert [lanes[0], json.loads(lanes[1])] == [*texts, *arguments]


def test_log_probabilities_cannot_get_round_that(other, upstream):
    with pytest.raises(ERRORS, match="Log probabilities"):
        reply(other, "chat", SAID, logprobs=True)


def test_counts_are_reported_and_nothing_else_is(proxy, upstream):
    before = proxy.get("/stats").json()
    raw = client(proxy).chat.completions.with_raw_response.create(**request("chat", SAID))
    assert raw.headers["tagstream-masked"] == "EMAIL=1, PERSON=1, SECRET=1"
    assert raw.headers["x-ratelimit-remaining-requests"] == "9"
    after = proxy.get("/stats").json()
    assert after["requests"] == before["requests"] + 1
    assert after["masked"]["EMAIL"] == before["masked"].get("EMAIL", 0) + 1
    assert [path.name for path in proxy.log.parent.iterdir()] == ["log"]
    assert not any(word in proxy.log.read_text() for word in ("Lopez", "key-of", "Traceback"))
