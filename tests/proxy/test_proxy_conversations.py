import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

import tagstream
from tagstream_plugins.proxy.apis import CHAT
from tagstream_plugins.proxy.conversation import Conversation, Memory, Policy
from tests.proxy.clients import APIS, ERRORS, proxying, reply, request, texts_and_calls
from tests.proxy.stand_in import Script
from tests.serve.running import HTTP, until

TURNS = [
    ("Please ask Maria Lopez. Her password is hunter2!x", "Is [SECRET_1] all [PERSON_1] uses?"),
    ("No. Write to John Reed at jo@example.com", "[PERSON_2] will hear at [EMAIL_1]."),
    ("And tell Lopez. I mean [PERSON_2] literally.", "I told [PERSON_1_2] of [PERSON_3]."),
    ("Thank you.", "Not at all."),
]


@pytest.mark.parametrize("api", APIS)
def test_a_history_masks_to_the_same_bytes_each_turn(proxy, upstream, api):
    history, sent = [], []
    for number, (said, answer) in enumerate(TURNS):
        upstream.script = Script((answer,))
        history.append({"role": "user", "content": said})
        more = {"extra_body": {"metadata": {"user_id": f"u{number}@example.com"}}}
        [text], _ = texts_and_calls(api, reply(proxy, api, history, number % 2, **more))
        history.append({"role": "assistant", "content": text})
        body = upstream.seen[-1].body
        *earlier, latest = (turn["content"] for turn in body.get("messages") or body["input"])
        assert earlier == sent
        sent += latest, answer
    assert history[5]["content"] == "I told Lopez of [PERSON_2]."


def test_what_is_remembered_changes_no_byte():
    policy, roomy = Policy(tagstream.load("pii")), Memory(1 << 20)
    history = []
    for said, _ in TURNS * 2:
        history.append({"role": "user", "content": said})
        for turns in history, history[1:], history[::-1]:
            body = json.dumps(request("chat", turns, user="jo@example.org")).encode()
            warm, cold = (Conversation(CHAT, b"", policy, kept) for kept in (roomy, Memory(2)))
            assert (warm.mask(body), warm.mapping) == (cold.mask(body), cold.mapping)


@pytest.mark.parametrize("stream", [False, True])
def test_signed_thinking_goes_back_as_it_came(proxy, upstream, stream):
    thinking = "Like Albert Einstein (al@example.org), [Person_1] asks for PERSON_1"
    upstream.script = Script(thinking=thinking)
    history = [{"role": "user", "content": "My name is Maria Lopez."}]
    content = [block.to_dict() for block in reply(proxy, "messages", history, stream).content]
    assert content[0]["thinking"].endswith("Maria Lopez asks for Maria Lopez")
    history += {"role": "assistant", "content": content}, {"role": "user", "content": "Go on."}
    reply(proxy, "messages", history)
    assert upstream.seen[1].body["messages"][1]["content"][0] == content[0] | {"thinking": thinking}
    reply(proxy, "messages", history, key="key-of-bob")
    assert b"example.org" not in upstream.seen[2].raw


@pytest.mark.parametrize("key", ["key-of-ann", "key-of-bob"])
def test_nobody_gets_anothers_values_even_with_their_key(proxy, upstream, key):
    upstream.script = Script(("[EMAIL_1] EMAIL_1",))
    reply(proxy, "chat", "Write to ann@example.com")
    for said in "Who was that?", "Who is [EMAIL_1]?":
        assert reply(proxy, "chat", said, key=key).choices[0].message.content == "[EMAIL_1] EMAIL_1"


def test_conversations_at_once_do_not_mix(proxy, upstream):
    def ask(number):
        whole = reply(proxy, "chat", f"Write to jo{number}@example.com", stream=True)
        return whole.choices[0].message.content

    upstream.script = Script(("To [EMAIL_1]",), size=1)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(24))) == [f"To jo{n}@example.com" for n in range(24)]


@pytest.mark.parametrize("stream", [False, True])
def test_a_history_kept_upstream_keeps_its_map_for_its_own_client(proxy, upstream, stream):
    upstream.script = Script(("[EMAIL_1] [EMAIL_2]",))
    first = {"previous_response_id": reply(proxy, "responses", "To ann@example.com", stream).id}
    for address in "bo@example.com", "cy@example.com":  # two branches
        second = reply(proxy, "responses", f"And {address}", stream, **first)
        assert second.output_text == f"ann@example.com {address}"
    third = reply(proxy, "responses", "Again.", previous_response_id=second.id)
    assert third.output_text == second.output_text
    for more in first | {"key": "key-of-bob"}, {"previous_response_id": "resp_0"}:
        with pytest.raises(ERRORS, match="not known here"):
            reply(proxy, "responses", "Again.", **more)
    assert len(upstream.seen) == 4


@pytest.mark.slow
def test_in_front_of_a_real_model_server(tmp_path):
    """Needs transformers[serving] and accelerate."""

    def is_up():
        assert server.poll() is None
        with suppress(httpx.TransportError):
            return HTTP.get(f"http://127.0.0.1:{port}/health").is_success

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model]
    said = "Repeat this sentence exactly: Please write to maria@example.com today."
    options = {"model": model, "temperature": 0, "max_tokens": 30}
    with subprocess.Popen([*command, "--host=127.0.0.1", f"--port={port}"]) as server:
        try:
            until(is_up, 600)
            environment = os.environ | {"TAGSTREAM_TOKEN": ""}
            with proxying(environment, tmp_path, f"http://127.0.0.1:{port}/v1") as proxy:
                whole, streamed = (reply(proxy, "chat", said, s, **options) for s in (False, True))
                assert proxy.get("/stats").json() == {"requests": 2, "masked": {"EMAIL": 2}}
        finally:
            server.terminate()
    assert whole.choices[0].message.content == streamed.choices[0].message.content
    assert "maria@example.com" in whole.choices[0].message.content
