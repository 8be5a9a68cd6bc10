"""Real servers for the tests, on loopback."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import msgspec
from websockets.sync.client import connect

COMMAND = [sys.executable, "-m", "tagstream", "serve"]
HTTP = httpx.Client(trust_env=False, timeout=60, limits=httpx.Limits(max_keepalive_connections=0))


def plain(labels):
    return json.loads(msgspec.json.encode(list(labels)))


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def ask(link, message):
    link.send(json.dumps(message) if isinstance(message, dict) else message)
    return json.loads(link.recv(60))


@dataclass
class Server:
    port: int
    log: Path | None = None
    process: subprocess.Popen | None = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def get(self, path, **more):
        return HTTP.get(self.url + path, **more)

    def post(self, path, content, **more):
        return HTTP.post(self.url + path, content=content, **more)

    def connect(self, path, **more):
        url = f"ws://127.0.0.1:{self.port}/stream/{path}"
        return connect(url, proxy=None, max_size=None, close_timeout=1, **more)

    def stream(self, path, messages):
        with self.connect(path) as link:
            replies = [ask(link, message) for message in [*messages, {"close": True}]]
        return [label for reply in replies for label in reply["final"]]


@contextmanager
def serving(environment, log, *arguments, command="serve", cwd=None):
    line = [*COMMAND[:-1], command, "--port=0", *arguments]
    with log.open("w") as output:
        process = subprocess.Popen(line, env=environment, cwd=cwd, stdout=output, stderr=output)

    def port():
        assert process.poll() is None, log.read_text()
        return re.search(r" http://127\.0\.0\.1:(\d+)/", log.read_text())

    try:
        server = Server(int(until(port, 300)[1]), log, process)
        assert server.get("/health").json() == {"status": "ok"}
        yield server
    finally:
        process.terminate()
        process.wait(30)
