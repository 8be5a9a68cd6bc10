"""What `tagstream proxy` adds, between a client and a stand-in upstream on the same machine.

Each figure is taken twice, straight to the stand-in and through the proxy. The client and the
stand-in share this process and so a clock: a token's delay runs from its sending to its arrival.
"""

import asyncio
import gc
import json
import random
import re
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

import aiohttp
import numpy as np
import psutil
import uvloop
from aiohttp import web

from benchmarks.harness import data_folder, table
from tagstream.files import read_text

WORDS, RATE, SECONDS, TURNS = 2000, 50, 3, 50
TOKENS = [" the", " parcel", " I", ",", " was", " [PERSON_1]", " sent", " on", " Monday", "."]
CHUNK = '{"id":"chatcmpl-1","object":"chat.completion.chunk","created":%d,"model":"m","choices":'
CHUNK += '[{"index":0,"delta":{"content":"%s"},"logprobs":null,"finish_reason":%s}]}'
_SENT = re.compile(rb'"created":(\d+)')


async def stand_in(request: web.BaseRequest) -> web.StreamResponse:
    await request.content.read()
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    began, count = time.perf_counter(), int(request.headers["x-tokens"])
    for number in range(count):
        if number:
            await asyncio.sleep(began + number / RATE - time.perf_counter())
        end = '"stop"' if number == count - 1 else "null"
        chunk = CHUNK % (time.perf_counter_ns(), TOKENS[number % len(TOKENS)], end)
        await response.write(f"data: {chunk}\n\n".encode())
    await response.write(b"data: [DONE]\n\n")
    return response


async def ask(
    session: aiohttp.ClientSession, url: str, turns: list[str], tokens: int = 1
) -> tuple[float, list[float]]:
    """Milliseconds to the first token, and each token's delay."""
    messages = [{"role": "user", "content": turn} for turn in turns]
    body = json.dumps({"model": "m", "stream": True, "messages": messages}).encode()
    began, first, delays = time.perf_counter_ns(), 0, []
    async with session.post(url, data=body, headers={"x-tokens": str(tokens)}) as response:
        async for data in response.content.iter_any():
            now = time.perf_counter_ns()
            first = first or now
            delays += [(now - int(sent)) / 1e6 for sent in _SENT.findall(data)]
    assert len(delays) == tokens, response.status
    return (first - began) / 1e6, delays


def prompts(data: Path, words: int) -> list[str]:
    """Web text, with its names. No two are alike, so that nothing is remembered."""
    treebank = read_text(data / "text/open/en/ud-ewt/en_ewt-ud-dev.conllu.gz", "utf-8")
    text = " ".join(re.findall("^# text = (.*)", treebank, re.MULTILINE)).split()
    starts = random.Random(0).sample(range(len(text) - words), 400)
    return [" ".join(text[start : start + words]) for start in starts]


async def measure(
    data: Path, listener: socket.socket, urls: list[str], proxy: psutil.Process
) -> None:
    runner = web.ServerRunner(web.Server(stand_in))
    await runner.setup()
    await web.SockSite(runner, listener, backlog=1024).start()
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def first_token(url: str, histories: list[list[str]]) -> float:
            return statistics.median([(await ask(session, url, turns))[0] for turns in histories])

        async def staggered(url: str, wait: float) -> list[float]:
            await asyncio.sleep(wait)
            return (await ask(session, url, [f"Ask Maria Lopez at {wait}."], RATE * SECONDS))[1]

        rows = []
        for words in 200, WORDS:
            fresh = prompts(data, words)
            history = [fresh.pop() for _ in range(TURNS - 1)]
            await ask(session, urls[1], history)
            for name, earlier in ("first", []), (f"{TURNS}th", history):
                asked = [[*earlier, text] for text in fresh[:31]]
                direct, through = [await first_token(url, asked) for url in urls]
                rows.append(
                    [words, name, *(f"{t:.1f}" for t in (direct, through, through - direct))]
                )
        header = ["Words a turn", "Turn", "Direct", "Through the proxy", "Added"]
        table("Milliseconds to the first token, median", header, rows)

        rows = []
        for replies in 1, 100, 400:
            row: list[object] = [replies]
            for url in urls:
                used = sum(proxy.cpu_times()[:2])
                waits = np.linspace(0, 1, replies, endpoint=False)
                delays = await asyncio.gather(*(staggered(url, wait) for wait in waits))
                row += [f"{delay:.2f}" for delay in np.percentile(delays, [50, 99])]
            rows.append(
                [*row, f"{(sum(proxy.cpu_times()[:2]) - used) / np.size(delays) * 1e6:.0f}"]
            )
        header = ["Replies at once", "Direct: median", "99th percentile", "Proxy: median"]
        header += ["99th percentile", "Proxy's CPU a token, µs"]
        table(f"A token's delay in milliseconds, at {RATE} tokens a second each", header, rows)
    await runner.cleanup()


def main() -> None:
    data = data_folder()
    listener = socket.create_server(("127.0.0.1", 0))
    upstream = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    command = [sys.executable, "-m", "tagstream", "proxy", "--port=0", f"--upstream={upstream}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            base = next(m[0] for line in process.stderr if (m := re.search(r"http:\S+", line)))
            gc.disable()  # the generator's own pauses would count against the proxy
            urls = [f"{url}/chat/completions" for url in (upstream, base)]
            uvloop.run(measure(data, listener, urls, psutil.Process(process.pid)))
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
