import asyncio
import json
import socket
import struct
import subprocess
import time
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tagstream import TagstreamError
from tagstream.serve import processes
from tagstream.serve.app import create_app
from tagstream.serve.host import hosting
from tagstream.serve.settings import Settings, check_exposure
from tagstream.serve.uploads import open_bytes
from tagstream_plugins.sources.text import TextSource
from tests.serve.running import COMMAND, ask, serving, until

TOY = "toy?token=sesame"


def has_room(server, streams=3):
    with ExitStack() as stack:
        try:
            links = [stack.enter_context(server.connect(TOY)) for _ in range(streams)]
            return all("final" in ask(link, {}) for link in links)
        except ConnectionClosed:
            return False


@pytest.fixture
def empty(strict):
    until(lambda: has_room(strict))
    return strict


def test_it_listens_on_loopback_alone(server):
    connections = psutil.Process(server.process.pid).net_connections()
    assert [c.laddr.ip for c in connections if c.status == "LISTEN"] == ["127.0.0.1"] * 2


@pytest.mark.parametrize("origin", ["https://other.test", "null", "http://127.0.0.1:1"])
def test_other_sites_pages_are_refused(server, origin):
    assert server.post("/tag/toy", "a", headers={"Origin": origin}).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        server.connect("toy", origin=origin).__enter__()
    assert server.post("/tag/toy", "a", headers={"Origin": server.url}).status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [("other.test", 403), ("localhost.other.test", 403), ("[", 403), ("LOCALHOST:80", 200)],
)
def test_a_name_pointed_at_this_machine_is_refused(server, host, status):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert server.get("/models", headers=headers).status_code == status


def test_an_allowed_site_is_let_in(empty):
    response = empty.post(f"/tag/{TOY}", "a", headers={"Origin": "https://friend.test"})
    assert response.status_code == 200
    assert response.headers["Access-Control-Allow-Origin"] == "https://friend.test"
    assert "Tagstream-Warning" in response.headers["Access-Control-Expose-Headers"]
    assert empty.post(f"/tag/{TOY}", "a", headers={"Origin": "https://x.test"}).status_code == 403


def test_the_token(empty):
    assert empty.get("/").status_code == empty.get("/health").status_code == 200
    for path in ("/models", "/models?token=sesam", "/models?token=é"):
        assert empty.get(path).status_code == 401
    assert empty.post("/tag/toy", "a").status_code == empty.post("/redact", "a").status_code == 401
    assert empty.get("/models", headers={"Authorization": "Bearer sesame"}).status_code == 200
    with pytest.raises(InvalidStatus, match="403"):
        empty.connect("toy").__enter__()
    assert "sesame" not in empty.log.read_text()


# These two open no socket, so that a broken guard could not expose anything.
@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "server.test"])
def test_any_other_address_needs_a_token(host, monkeypatch, capsys):
    from tagstream.cli import main

    monkeypatch.delenv("TAGSTREAM_TOKEN", raising=False)
    monkeypatch.setattr(processes, "listen", lambda *_: pytest.fail("it went on to listen"))
    assert main(["serve", f"--host={host}"]) == 1
    assert "needs a token" in capsys.readouterr().err
    check_exposure(host, Settings(token="sesame"))
    with pytest.raises(TagstreamError, match="not empty"):
        Settings(token="")


@pytest.mark.parametrize(("peer", "status"), [("192.0.2.1", 403), ("::ffff:127.0.0.1", 200)])
def test_the_app_guards_itself_under_another_host(peer, status):
    client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app({}), client=(peer, 1)))
    assert asyncio.run(client.get("http://localhost/models")).status_code == status


def test_sizes_are_limited(empty):
    with empty.connect(TOY) as link, pytest.raises(ConnectionClosed) as closed:
        ask(link, b"a" * 60_000)
    assert closed.value.rcvd.code == 1009
    assert empty.post(f"/tag/{TOY}", b"a " * 50_000).status_code == 200
    assert empty.post(f"/tag/{TOY}", b"a " * 55_000).status_code == 413
    assert empty.post(f"/tag/{TOY}", iter([b"a " * 11_000] * 5)).status_code == 413


def test_a_client_that_asks_leave_to_send_its_body_gets_it(empty):
    head = f"POST /tag/{TOY} HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\nExpect: 100-continue"
    with socket.create_connection(("127.0.0.1", empty.port), timeout=30) as raw:
        raw.sendall(f"{head}\r\n\r\n".encode())
        assert raw.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
        raw.sendall(b"a")
        assert raw.recv(99).startswith(b"HTTP/1.1 200")


def test_streams_are_limited_and_the_vanished_make_room(empty):
    with ExitStack() as stack:
        links = [stack.enter_context(empty.connect(TOY)) for _ in range(3)]
        assert all("final" in ask(link, {"text": "half a wo"}) for link in links)
        with empty.connect(TOY) as extra:
            assert "full" in json.loads(extra.recv(30))["error"]
        assert empty.post(f"/tag/{TOY}", "a").status_code == 503
        links[0].socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        links[0].socket.shutdown(socket.SHUT_RDWR)
        until(lambda: has_room(empty, 1))
        assert ask(links[1], {"close": True})["final"][0]["text"] == "wo"


def test_idle_clients_are_sent_away(empty):
    with empty.connect(TOY) as link, socket.create_connection(("127.0.0.1", empty.port)) as upload:
        upload.sendall(f"POST /tag/{TOY} HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n".encode())
        assert "Nothing moved" in json.loads(link.recv(30))["error"]
        assert upload.recv(99).startswith(b"HTTP/1.1 408")


def test_a_client_that_never_reads_is_dropped_and_harms_nobody(empty):
    with socket.create_connection(("127.0.0.1", empty.port), timeout=0.5) as deaf:
        deaf.sendall(
            f"GET /stream/{TOY} HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\n"
            "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode()
        )
        deaf.settimeout(30)
        assert deaf.recv(999).startswith(b"HTTP/1.1 101")
        deaf.settimeout(0.5)
        frame = b"\x82\xfe" + struct.pack("!HI", 40_000, 0) + b"a " * 20_000
        with pytest.raises(OSError):  # the server stops reading, rather than hoard replies
            for _ in range(2000):
                deaf.sendall(frame)
        assert len(empty.stream(TOY, [{"text": "still here"}])) == 2
        until(lambda: has_room(empty))


def test_noise_on_the_socket_harms_nobody(empty):
    for noise in (b"\0" * 999, b"GET /\xff HTTP/9\r\n\r\n", b"\x16\x03\x01" + bytes(range(256))):
        with socket.create_connection(("127.0.0.1", empty.port), timeout=30) as raw:
            raw.sendall(noise)
            assert raw.recv(99).startswith((b"HTTP/1.0 400", b"HTTP/1.1 400"))
    with empty.connect(TOY) as link, pytest.raises(ConnectionClosed):
        link.send(b"\xff\xfe", text=True)
        link.recv(30)
    assert len(empty.stream(TOY, [{"text": "still here"}])) == 2
    assert "Traceback" not in empty.log.read_text()


def test_long_work_takes_turns_and_stops_with_its_client(toy_environment, tmp_path):
    def done():
        return tally.stat().st_size

    def has_stopped():
        before = done()
        time.sleep(0.5)
        return done() == before

    (tally := tmp_path / "tally").touch()
    text = f"slow:{tally}".ljust(4096) * 200
    upload = f"POST /tag/toy HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(text)}\r\n\r\n"
    with serving(toy_environment, tmp_path / "log", "toy", "--workers=1") as server:
        with ExitStack() as stack:
            for _ in range(20):  # more than there are threads
                stack.enter_context(server.connect("toy")).send(text.encode())
                poster = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                poster.sendall((upload + text).encode())
            until(lambda: done() > 50)
            assert len(server.post("/tag/toy", "still here").json()) == 2
            assert done() < 1000  # of 8,000
        until(has_stopped)
        assert done() < 2000
    assert "Traceback" not in server.log.read_text()


def test_uploads_need_no_memfd_in_python(monkeypatch):
    """conda-forge's Python has none."""
    monkeypatch.delattr("os.memfd_create", raising=False)
    with open_bytes(TextSource(), b"some text", TextSource.Options(), "it") as opened:
        assert "".join(opened.chunks) == "some text"


def test_a_connection_that_sends_no_request_is_closed(monkeypatch):
    async def wait_for_the_close():
        listener = processes.listen("127.0.0.1", 0, Settings())
        async with hosting(create_app({}), listener, Settings()):
            silent, quiet = await asyncio.open_connection(*listener.getsockname())
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            writer.write(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\nGET /hea")
            answer = await asyncio.wait_for(reader.read(), 4)
            assert await asyncio.wait_for(silent.read(), 4) == b""
            writer.close(), quiet.close()
        return answer

    monkeypatch.setattr("tagstream.serve.host.HEADER_SECONDS", 0.3)
    assert asyncio.run(wait_for_the_close()).endswith(b'{"status":"ok"}')


def test_workers_are_replaced_and_die_with_their_parent(toy_environment, tmp_path):
    def workers():
        listed = psutil.process_iter(["ppid", "cmdline"])  # skips any that vanish meanwhile
        return [p for p in listed if p.info["ppid"] == parent.pid and "spawn_main" in str(p.info)]

    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    with serving(toy_environment, tmp_path / "log", "toy", "--workers=2") as server:
        parent = psutil.Process(server.process.pid)
        first = until(lambda: len(workers()) == 2 and workers())
        first[0].kill()
        until(lambda: set(workers()) - set(first))
        assert len(server.stream("toy", [{"text": "still here"}])) == 2
        orphans = workers()
        parent.kill()
        until(lambda: not any(map(is_running, orphans)))


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--port={port}"], "Cannot listen"),
        (["--port=0", "tyo"], "Did you mean 'toy'"),
        (["--port=0", "--phrases=a.txt"], "needs --wyoming"),
        (["--port=0", "toy", "--wyoming=0", "--wyoming-model=toy"], "needs a speech model"),
        (["--port=0", "--idle-seconds=0"], "positive"),
    ],
)
def test_a_bad_command_gets_one_line(strict, toy_environment, flags, complaint):
    flags = [flag.format(port=strict.port) for flag in flags]
    done = subprocess.run([*COMMAND, *flags], env=toy_environment, capture_output=True, timeout=60)
    [line] = done.stderr.decode().splitlines()
    assert done.returncode == 1 and complaint in line
