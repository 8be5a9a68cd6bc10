import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

import tagstream
from tests.serve.running import ask, plain, until

TEXT = "🎉 I met Maria Lopez at the café.\r\n\r\n我们去北京。 Peter Walsh's bike"


def texts(labels):
    return [label["text"] for label in labels]


def test_every_registered_model_is_served_and_a_broken_one_is_named(server):
    models = {model["name"]: model for model in server.get("/models").json()}
    assert {"toy", "en-names", "zh-words", "en-speech", "trend"} <= set(models)
    assert [option["name"] for option in models["toy"]["options"]] == ["max_lag", "special"]
    assert "'toy-broken' is not served: no weights" in server.log.read_text()


def test_pending_labels_turn_final(server):
    with server.connect("toy") as link:
        first = ask(link, {"text": "one tw"})
        assert (texts(first["final"]), texts(first["pending"])) == (["one"], ["tw"])
        assert first["settled"] == 4
        assert first["final"][0]["extra"] == {"length": 3}
        assert texts(ask(link, {"text": "o", "flush": True})["final"]) == ["two"]
        last = ask(link, {"text": "three", "close": True})
        assert (texts(last["final"]), last["pending"], last["closed"]) == (["three"], [], True)
        with pytest.raises(ConnectionClosed) as closed:
            link.recv(30)
    assert closed.value.rcvd.code == 1000


def test_pending_labels_can_be_left_until_asked_for(server):
    with server.connect("toy?pending=false") as link:
        assert ask(link, {"text": "one"})["pending"] is None
        assert texts(ask(link, {})["pending"]) == ["one"]


@pytest.mark.parametrize("name", ["en-names", "en-pos", "zh-words"])
def test_text_gets_the_librarys_labels_however_it_is_sent(server, name):
    expected = plain(tagstream.load(name).tag(TEXT))
    assert expected
    assert server.stream(name, [{"text": TEXT[at : at + 3]} for at in range(0, 99, 3)]) == expected
    assert server.stream(name, [bytes([byte]) for byte in TEXT.encode()]) == expected
    assert server.post(f"/tag/{name}", TEXT.encode()).json() == expected


def test_a_long_text_is_answered_whole(server):
    text = "Birds sing at dawn. " * 10_000
    expected = plain(tagstream.load("en-pos").tag(text))
    assert server.post("/tag/en-pos", text).json() == expected
    assert server.stream("en-pos", [{"text": text}]) == expected


@pytest.mark.parametrize(
    ("encoding", "headers"),
    [("utf-8-sig", {}), ("utf-16", {}), ("gbk", {"content-type": "text/plain; charset=GBK"})],
)
def test_text_is_read_as_it_was_saved(server, encoding, headers):
    labels = server.post("/tag/toy", "你好 世界".encode(encoding), headers=headers).json()
    assert [(label["text"], label["start"]) for label in labels] == [("你好", 0), ("世界", 3)]


def test_a_whole_input_is_answered_in_any_format(server, say, launch):
    path = say("the weather is good today")
    subtitles = server.post("/tag/en-speech?format=srt", path.read_bytes())
    assert " --> " in subtitles.text and subtitles.headers["content-type"].startswith("text/plain")
    assert subtitles.text == launch("tag", "en-speech", path, "--format=srt").stdout
    assert server.post("/tag/toy?format=tagged", "a 你\nb").text == "a/plain 你/plain\nb/plain\n"
    assert "is for audio" in server.post("/tag/toy?format=srt", "a").json()["error"]


def test_an_empty_body_has_no_labels(server):
    assert server.post("/tag/en-pos", b"").json() == []


def test_audio_as_a_file_or_as_pcm(server, say):
    path = say("the weather is good today")
    samples, rate = soundfile.read(path, dtype="int16")
    expected = plain(tagstream.load("en-speech").tag(samples, rate=rate))
    assert expected
    pcm = samples.tobytes()
    chunks = [pcm[at : at + 3333] for at in range(0, len(pcm), 3333)]
    assert server.stream(f"en-speech?rate={rate}", chunks) == expected
    assert server.post("/tag/en-speech", path.read_bytes()).json() == expected
    assert server.post(f"/tag/en-speech?rate={rate}", pcm).json() == expected
    soundfile.write(flac := path.with_suffix(".flac"), np.stack([samples] * 2, 1), rate)
    assert server.post("/tag/en-speech", flac.read_bytes()).json() == expected


def test_prices_as_numbers_json_or_a_table(server):
    prices = np.round(100 + np.random.default_rng(0).normal(size=180).cumsum(), 2).tolist()
    expected = plain(tagstream.load("trend").tag(prices))
    assert expected
    assert server.stream("trend", [{"prices": prices[0]}, {"prices": prices[1:]}]) == expected
    assert server.post("/tag/trend", json.dumps(prices)).json() == expected
    table = "other,mid\n" + "".join(f"1,{price}\n" for price in prices)
    labels = server.post("/tag/trend?column=mid", table).json()
    assert [label["tag"] for label in labels] == [label["tag"] for label in expected]


def test_warnings_go_to_the_client_and_not_to_the_log(server):
    for _ in range(2):
        headers = server.post("/tag/trend", "close\n50.1\n0\n50.4\n").headers
        assert "the upload: skipped 1 row" in headers["Tagstream-Warning"]
    with server.connect("trend") as link:
        assert "No calls yet" in ask(link, {"prices": [1, 2], "close": True})["warnings"][0]
    assert "skipped" not in server.log.read_text()
    assert "No calls" not in server.log.read_text()


def test_redaction(server):
    text = "Maria Lopez called John Reed, then Maria Lopez left.\r\n"
    assert server.post("/redact", text).text == "".join(tagstream.redact([text]))
    assert "Lopez" not in server.post("/redact", text).text
    kept = server.post("/redact?never=John Reed&always=called", text).text
    assert "John Reed" in kept and "called" not in kept
    numbered = server.post("/redact?numbered=true", text).text
    assert numbered == "[PERSON_1] called [PERSON_2], then [PERSON_1] left.\r\n"
    assert server.post("/redact?model=trend", text).status_code == 400
    assert server.post("/redact?model=./model.safetensors", text).status_code == 404


def test_masking_and_restoring(server):
    value = {"note": "Ask John Reed or Maria Lopez.", "email": ["jo@example.com"], "age": 40}
    sent = {"value": value, "mapping": {"[PERSON_1]": "Maria Lopez"}}
    masked = server.post("/mask?kinds=PERSON", json.dumps(sent)).json()
    assert masked["value"] == value | {"note": "Ask [PERSON_2] or [PERSON_1]."}
    assert server.post("/unmask", json.dumps(masked)).json() == {"value": value}
    for body in "Maria", '{"value": "a", "mapping": {"a": "b"}}':
        assert server.post("/mask", body).status_code == 400


@pytest.mark.parametrize("path", ["/redact", "/tag/pii"])
@pytest.mark.parametrize("option", ["patterns=A a", "models=toy", "recognisers=a"])
def test_clients_choose_no_code_to_run(server, path, option):
    assert "clients cannot set it" in server.post(f"{path}?{option}", "a").json()["error"]


def test_options_come_from_the_url_or_the_first_message(server):
    def special(labels):
        return [label["text"] for label in labels if label["tag"] == "special"]

    assert special(server.post("/tag/toy?special=a&special=c", "a b c").json()) == ["a", "c"]
    assert special(server.stream("toy?special=b", [{"text": "a b c"}])) == ["b"]
    assert special(server.stream("toy", [{"options": {"special": ["c"]}, "text": "a c"}])) == ["c"]


def test_a_client_cannot_name_a_file(server, tmp_path):
    (words := tmp_path / "words.txt").write_text("private\n")
    body = f"private {words}"
    as_a_word = server.post(f"/tag/toy?special={words}", body).json()
    assert [label["tag"] for label in as_a_word] == ["plain", "special"]
    assert server.stream("toy", [{"options": {"special": str(words)}, "text": body}]) == as_a_word
    assert "could name a file" in server.post(f"/tag/toy?notes={words}", "").json()["error"]
    assert "could name a file" in server.post(f"/tag/trend?history={words}", "1").json()["error"]
    tagstream.load("en-pos").save(file := tmp_path / "model.safetensors")
    assert server.post(f"/tag/{file}", "Birds sing.").status_code == 404


@pytest.mark.parametrize(
    ("path", "messages", "complaint"),
    [
        ("tyo", [], "Did you mean 'toy'"),
        ("toy?max_lag=-1", [], "max_lag must be"),
        ("toy?lag=1", [], "Unknown option 'lag'"),
        ("toy", ["hello"], "must be JSON"),
        ("toy", [{"txet": "a"}], "unknown field"),
        ("toy", [{"prices": [1]}], "reads text"),
        ("toy", [b"\xff"], "not utf-8"),
        ("toy", [b"\xe4", {"close": True}], "not utf-8"),
        ("toy", [{"text": "a"}, {"options": {}}], "first message"),
        ("trend", [b"12"], "not binary"),
        ("en-digits?rate=1", [], "rate must be"),
    ],
)
def test_a_bad_message_gets_one_line_and_a_close(server, path, messages, complaint):
    with server.connect(path) as link:
        replies = [ask(link, message) for message in messages] or [json.loads(link.recv(30))]
        assert complaint in replies[-1]["error"]
        with pytest.raises(ConnectionClosed) as closed:
            link.recv(30)
    assert closed.value.rcvd.code == 1008


@pytest.mark.parametrize(
    ("path", "body", "status", "complaint"),
    [
        ("nothing", "", 404, "Unknown model"),
        ("en-digits", "not a recording", 400, "Cannot read the upload"),
        ("trend", "[1, true]", 400, "JSON"),
        ("toy?encoding=utf-8", b"caf\xe9", 400, "not valid utf-8"),
    ],
)
def test_a_bad_body_gets_one_line(server, path, body, status, complaint):
    response = server.post(f"/tag/{path}", body)
    assert response.status_code == status
    assert complaint in response.json()["error"]


def test_a_form_upload_is_not_tagged_as_if_it_were_text(server):
    assert server.post("/tag/toy", None, files={"file": b"words"}).status_code == 415


def test_users_text_is_not_logged_even_when_a_model_fails(server):
    assert server.post("/tag/toy?special=confidential", "crash:confidential").status_code == 500
    with server.connect("toy?special=confidential") as link:
        assert "KeyError" in ask(link, {"text": "crash:confidential "})["error"]
    log = server.log.read_text()
    assert "toy_plugin.py" in log and "confidential" not in log


@pytest.mark.parametrize("way", ["post", "stream"])
def test_a_long_job_holds_up_nobody(server, tmp_path, way):

    (gate := tmp_path / "gate").touch()
    text = f"wait:{gate} " + "word " * 1000
    with ThreadPoolExecutor() as pool:
        if way == "post":
            job = pool.submit(lambda: server.post("/tag/toy", text).json())
        else:
            job = pool.submit(server.stream, "toy", [{}, {"text": text}])
        until(gate.with_suffix(".pid").exists)
        assert texts(server.stream("toy", [{"text": "still here"}])) == ["still", "here"]
        assert not job.done()
        gate.unlink()
        assert len(job.result()) == 1001


KEYS = st.sampled_from(
    [
        "text",
        "prices",
        "options",
        "flush",
        "close",
        "max_lag",
        "rate",
        "channels",
        "phrases",
        "dictionary",
        "steps",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
OPTIONS = st.dictionaries(KEYS, VALUES, max_size=2)
FRAMES = st.one_of(
    st.binary(max_size=2000),
    st.text(),
    st.one_of(
        OPTIONS,
        st.fixed_dictionaries({"options": OPTIONS}),
        st.fixed_dictionaries({"text": st.text(), "flush": st.booleans()}),
        st.fixed_dictionaries({"prices": st.lists(st.floats() | st.none())}),
    ).map(json.dumps),
)
MODELS = st.sampled_from(["en-names", "zh-words", "en-digits", "trend"])


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(MODELS, st.lists(FRAMES, max_size=5))
def test_any_messages_get_labels_or_a_refusal(server, model, frames):
    with server.connect(model) as link:
        for frame in frames:
            reply = ask(link, frame)
            assert "final" in reply or "The server failed" not in reply["error"]
            if "error" in reply or reply.get("closed"):
                break


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    MODELS.map("/tag/{}".format) | st.just("/redact"),
    st.dictionaries(KEYS, st.text(max_size=5) | st.integers().map(str), max_size=1),
    st.sampled_from([b"", b"[", b"RIFF\0\0\0\0WAVE", b"fLaC", b"close\n1\n"]),
    st.binary(max_size=200) | st.text().map(str.encode),
)
def test_any_body_gets_labels_or_a_refusal(server, path, query, head, body):
    assert server.post(path, head + body, params=query).status_code in (200, 400)
