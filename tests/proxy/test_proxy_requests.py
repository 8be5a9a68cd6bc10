import asyncio
import json
import random
import re

import httpx
import pytest

import tagstream
from tagstream.serve.settings import Settings
from tagstream_plugins.proxy.app import create_app
from tagstream_plugins.proxy.conversation import Policy
from tests.proxy.clients import APIS, ERRORS, client, reply, request

# Each @ becomes an address of its own, and each # one that looks personal but is structure.
SCHEMA = {
    "type": "object",
    "description": "@",
    "properties": {"#": {"type": "string", "enum": ["@"], "default": "@"}, "type": {"title": "@"}},
    "required": ["#"],
}
FUNCTION = {"name": "#", "description": "@"}
REQUESTS = {
    "chat/completions": {
        "messages": [
            {"role": "system", "content": "@"},
            {"role": "user", "content": [{"type": "text", "text": "@", "id2": {"id": "@"}}]},
            {
                "role": "assistant",
                "refusal": "@",
                "tool_calls": [{"id": "#", "function": {"name": "#", "arguments": '{"id": "@"}'}}],
            },
            {"role": "tool", "tool_call_id": "#", "name": "#", "content": "@"},
        ],
        "tools": [{"type": "function", "function": FUNCTION | {"parameters": SCHEMA}}],
        "response_format": {"type": "json_schema", "json_schema": FUNCTION | {"schema": SCHEMA}},
        "prediction": {"type": "content", "content": "@"},
        "metadata": {"name": "@", "id": "@", "@": "x"},
        "user": "@",
        "stop": ["@"],
        "seed": 4155550123,
        "logit_bias": {"4155550123": 1},
        "unheard_of": {"type": "@", "model": ["@"]},
    },
    "responses": {
        "instructions": "@",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "@"}]},
            {"type": "reasoning", "id": "#", "encrypted_content": "#", "summary": [{"text": "@"}]},
            {"type": "function_call", "call_id": "#", "name": "#", "arguments": '["@"]'},
            {"type": "function_call_output", "call_id": "#", "output": "@"},
            {"type": "custom_tool_call", "call_id": "#", "name": "#", "input": "@"},
        ],
        "tools": [{"type": "function", "parameters": SCHEMA} | FUNCTION],
        "text": {"format": {"type": "json_schema", "name": "#", "schema": SCHEMA}},
        "prompt": {
            "id": "#",
            "variables": {"name": "@", "id": {"type": "input_text", "text": "@"}},
        },
        "safety_identifier": "@",
    },
    "messages": {
        "system": [{"type": "text", "text": "@", "cache_control": {"type": "ephemeral"}}],
        "messages": [
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "@", "signature": "#"},
                    {"type": "redacted_thinking", "data": "#"},
                    {"type": "tool_use", "id": "#", "name": "#", "input": {"name": "@", "id": "@"}},
                ],
            },
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "#", "content": [{"text": "@"}]},
                    {"type": "document", "title": "@", "source": {"type": "text", "data": "@"}},
                ],
            },
        ],
        "tools": [FUNCTION | {"input_schema": SCHEMA, "input_examples": [{"name": "@"}]}],
        "metadata": {"user_id": "@"},
    },
    "messages/count_tokens": {"messages": [{"role": "user", "content": "@"}]},
    "embeddings": {"input": ["@", "@"], "user": "@"},
}


@pytest.mark.parametrize("path", REQUESTS)
def test_all_that_was_written_is_masked_and_no_structure_is(proxy, upstream, path):
    template, numbers = json.dumps({"model": "#"} | REQUESTS[path]), iter(range(999))
    text = re.sub("@", lambda _: f"jo{next(numbers)}@example.com", template)
    assert proxy.post(f"/v1/{path}", text.replace("#", "a@example.org")).status_code == 200
    sent = json.dumps(upstream.seen[0].body)
    assert re.sub(r"\[EMAIL(_\d+)?\]", "@", sent.replace("a@example.org", "#")) == template


def test_a_speakers_name_is_masked_in_a_form_that_the_api_takes(proxy, upstream):
    history = [{"role": "user", "content": "I am Maria Lopez.", "name": "Maria_Lopez"}]
    reply(proxy, "chat", history)
    assert re.fullmatch(r"[A-Z_0-9]+", upstream.seen[0].body["messages"][0]["name"])


def test_a_text_is_masked_alike_in_every_batch_of_embeddings(proxy, upstream):
    texts = ["Ask John Reed.", "Ask Maria Lopez."]
    made = client(proxy).embeddings.create(model="m", input=texts, encoding_format="float")
    assert made.data[0].embedding == [0.5]
    assert upstream.seen[0].body["input"] == ["Ask [PERSON]."] * 2


def test_the_list_of_models_passes_through(proxy, upstream):
    assert [model.id for model in client(proxy).models.list()] == ["m"]
    assert client(proxy, "messages").models.list(limit=5).data[0].id == "m"
    assert [seen.path for seen in upstream.seen] == ["/v1/models", "/v1/models?limit=5"]


IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
FILE = {"type": "file", "file": {"filename": "cv for jo@example.com", "file_data": "data:a@b.org"}}


def showing(*parts):
    return [{"role": "user", "content": list(parts)}]


@pytest.mark.parametrize(
    ("api", "said", "more", "advice"),
    [
        ("chat", showing({"type": "image_url", "image_url": {"url": "x"}}), {}, "--allow image"),
        ("chat", showing({"image_url": {"url": "x"}}), {}, "--allow image"),
        ("chat", showing({"type": "input_audio", "input_audio": {}}), {}, "--allow audio"),
        ("chat", showing(FILE), {}, "--allow file"),
        ("chat", showing({"type": "hologram"}), {}, "--allow hologram"),
        ("chat", "Hi", {"audio": {"voice": "ash", "format": "wav"}}, "--allow audio"),
        ("chat", "Hi", {"extra_body": {"photo": "data:image/png;base64,AA"}}, "--allow image"),
        ("chat", "Hi", {"extra_query": {"who": "Jo"}}, "parameter 'who'"),
        ("responses", showing({"type": "input_file", "file_id": "f"}), {}, "--allow file"),
        ("responses", [{"id": "msg_1"}], {}, "--allow item_reference"),
        ("responses", "Hi", {"conversation": "conv_1"}, "'conversation'"),
        ("responses", "Hi", {"background": True}, "'background'"),
        ("messages", showing({"type": "tool_result", "content": [IMAGE]}), {}, "--allow image"),
        ("messages", showing(IMAGE | {"type": "document"}), {}, "--allow file"),
    ],
)
def test_what_cannot_be_read_is_refused(proxy, upstream, api, said, more, advice):
    with pytest.raises(ERRORS, match=advice) as raised:
        reply(proxy, api, said, **more)
    body = raised.value.response.json()
    assert raised.value.status_code == 400 and body["error"]["type"] == "invalid_request_error"
    assert body.get("type") == ("error" if api == "messages" else None)
    assert not upstream.seen


def test_other_endpoints_and_token_numbers_are_refused(proxy, upstream):
    with pytest.raises(ERRORS, match="--allow /files"):
        client(proxy).files.create(file=b"Maria Lopez", purpose="batch")
    with pytest.raises(ERRORS, match="--allow /responses"):
        client(proxy).responses.retrieve("resp_1")
    with pytest.raises(ERRORS, match="--allow tokens"):
        client(proxy).embeddings.create(model="m", input=[[1, 2]])
    for path in ("/v1/models/%2e%2e/files", "/v1//models", "/models"):
        assert proxy.get(path).status_code == 404
    assert not upstream.seen


def test_what_is_allowed_by_name_goes_unread(other, upstream):
    reply(other, "messages", showing(IMAGE, {"type": "text", "text": "Is it Bluebird?"}))
    reply(other, "chat", showing(FILE))
    client(other).files.create(file=b"Maria Lopez", purpose="batch")
    picture, file = (seen.body["messages"][0]["content"] for seen in upstream.seen[:2])
    assert picture == [IMAGE, {"type": "text", "text": "Is it [PROJECT_1]?"}]
    assert file[0]["file"] == FILE["file"] | {"filename": "cv for [EMAIL_1]"}
    assert b"Maria Lopez" in upstream.seen[2].raw
    with pytest.raises(ERRORS, match="--allow audio"):
        reply(other, "chat", showing({"type": "input_audio"}))


def test_the_token_is_asked_for_and_stays_here(other, upstream):
    body, key = json.dumps(request("chat", "Hi")), {"Authorization": "Bearer sesame"}
    for path in ("/v1/chat/completions", "/token/sesam/v1/chat/completions", "/stats"):
        refused = other.post(path, body, headers=key)
        assert refused.json()["error"]["type"] == "authentication_error"
    assert not upstream.seen
    headers = {"Tagstream-Token": "sesame", "Cookie": "sesame", "Host": "sesame.test"}
    assert other.post("/v1/chat/completions", body, headers=headers).status_code == 200
    reply(other, "chat", "Hi")
    assert len(upstream.seen) == 2 and "sesame" not in str(upstream.seen) + other.log.read_text()
    assert other.post("/token/sesame/v1/embeddings", "a" * 200_000).status_code == 413


@pytest.mark.parametrize("headers", [{"Origin": "https://other.test"}, {"Host": "other.test"}])
def test_other_sites_are_refused(proxy, upstream, headers):
    assert proxy.get("/v1/models", headers=headers).status_code == 403
    assert not upstream.seen


def test_a_failure_in_masking_sends_nothing(upstream, monkeypatch, caplog):
    app = create_app(upstream.url, Policy(tagstream.load("pii")), Settings(), 1 << 20)
    monkeypatch.setattr(tagstream, "mask", lambda value, *_, **__: {}[value])
    inside = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
    failed = asyncio.run(inside.post("/v1/responses", json={"input": "Maria Lopez"}))
    assert failed.status_code == 500 and not upstream.seen
    assert "KeyError" in caplog.text and "Lopez" not in caplog.text


def test_any_request_is_masked_or_refused(proxy, upstream):
    keys = "messages input content type role name text source tools parameters properties variables"
    keys = [*keys.split(), "previous_response_id", "signature", "thinking", "enum", "x"]
    leaves = ["Ask jo@example.com", "", "text", "document", "\ud83c", 7, 1e999, None, True]

    def anything(depth):
        if not depth or rng.random() < 0.2:
            return rng.choice(leaves)
        if rng.random() < 0.4:
            return [anything(depth - 1) for _ in range(rng.randrange(3))]
        return {key: anything(depth - 1) for key in rng.sample(keys, rng.randrange(4))}

    rng = random.Random(1)
    bodies = [json.dumps(anything(5)) for _ in range(300)]
    bodies += ["", "{", b"\xff", '{"input":' + "[" * 100_000, '{"x": ' + "9" * 5000 + "}"]
    bodies += ['{"input":' + "[" * 400 + "]" * 400 + "}"]
    for body in bodies:
        assert proxy.post("/v1/responses", body).status_code in (200, 400), body


@pytest.mark.parametrize("api", APIS)
def test_a_repeated_key_hides_nothing(proxy, upstream, api):
    body = '{"input": "jo@example.com", "input": [{"content": "jo@example.com", "content": "a"}]}'
    proxy.post("/v1/" + api.replace("chat", "chat/completions"), body)
    assert b"example" not in upstream.seen[0].raw


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--upstream=localhost:1"], "must be like"),
        (["--upstream=http://localhost:1", "--host=192.0.2.1"], "needs a token"),
        (["--upstream=http://localhost:1", "--kinds=EMALE"], "Did you mean 'EMAIL'"),
    ],
)
def test_a_bad_command_gets_one_line(flags, complaint, monkeypatch, capsys):
    from tagstream.cli import main
    from tagstream.serve import processes

    monkeypatch.delenv("TAGSTREAM_TOKEN", raising=False)
    monkeypatch.setattr(processes, "listen", lambda *_: pytest.fail("it went on to listen"))
    assert main(["proxy", *flags]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert complaint in line
