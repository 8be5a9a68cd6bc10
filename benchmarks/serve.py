"""Load on `tagstream serve`, from a generator on the same machine.

Streams send on a fixed clock whether or not replies keep up, and a reply's time counts from when
its chunk was due, so a stall anywhere shows. Every stream's labels are compared with the library's.
"""

import asyncio
import gc
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import psutil
import soundfile
import uvloop
from picows import WSFrame, WSListener, WSMsgType, WSTransport, ws_connect

import tagstream
from benchmarks.harness import data_folder, table
from tagstream.files import read_text

SECONDS = 8
DRAIN_SECONDS = 20
VARIETY = 20  # different inputs among the streams
TEXT_RATE, CHUNK = 30, 5  # chunks a second; characters in each, as a language model writes
AUDIO_RATE = 10


@dataclass
class Script:
    frames: list[tuple[WSMsgType, bytes]]
    labels: list[object]

    @classmethod
    def of(cls, model: tagstream.Model, whole: str | bytes, size: int) -> "Script":
        chunks = [whole[at : at + size] for at in range(0, len(whole), size)]
        frames = [
            (WSMsgType.TEXT, msgspec.json.encode({"text": chunk}))
            if isinstance(chunk, str)
            else (WSMsgType.BINARY, chunk)
            for chunk in chunks
        ]
        frames.append((WSMsgType.TEXT, b'{"close":true}'))
        return cls(frames, msgspec.json.decode(msgspec.json.encode(list(model.tag(whole)))))


class Client(WSListener):
    def __init__(self) -> None:
        self.replies: list[bytes] = []
        self.times: list[float] = []

    def on_ws_frame(self, transport: WSTransport, frame: WSFrame) -> None:
        if frame.msg_type == WSMsgType.TEXT:
            self.times.append(time.perf_counter())
            self.replies.append(frame.get_payload_as_bytes())

    def labels(self) -> list[object]:
        return [x for reply in self.replies for x in msgspec.json.decode(reply).get("final", [])]


@contextmanager
def server(*arguments: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "tagstream", "serve", "--port=0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            address = next(m[1] for line in process.stderr if (m := re.search("http(:.*)", line)))
            watched, used = psutil.Process(process.pid), -1.0
            while cpu_seconds(watched) - used > 0.1:  # until the workers have started
                used = cpu_seconds(watched)
                time.sleep(1)
            yield f"ws{address}stream/", watched
        finally:
            process.terminate()


def cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children()])


async def load(
    url: str, process: psutil.Process, scripts: list[Script], streams: int, rate: int
) -> list[object]:
    links = [await ws_connect(Client, url) for _ in range(streams)]
    plays = [scripts[index % len(scripts)] for index in range(streams)]
    steps = len(scripts[0].frames)
    sends = [transport.send for transport, _ in links]
    total, sent = steps * streams, 0
    await asyncio.sleep(0.5)
    server_cpu, own_cpu, began = cpu_seconds(process), time.process_time(), time.perf_counter()
    while sent < total:
        due = min(total, int((time.perf_counter() - began) * rate * streams) + 1, sent + 200)
        for number in range(sent, due):
            step, index = divmod(number, streams)
            sends[index](*plays[index].frames[step])
        sent = due
        time.sleep(0.002)  # not woken by each reply: that costs both sides a context switch
        await asyncio.sleep(0)
    deadline = time.perf_counter() + DRAIN_SECONDS
    while any(len(client.times) < steps for _, client in links) and time.perf_counter() < deadline:
        await asyncio.sleep(0.05)
    server_cpu, own_cpu = cpu_seconds(process) - server_cpu, time.process_time() - own_cpu

    waits = np.full((streams, steps), float(DRAIN_SECONDS))
    for index, (transport, client) in enumerate(links):
        transport.disconnect(graceful=False)
        due_at = began + (np.arange(len(client.times)) + index / streams) / rate
        waits[index, : len(client.times)] = client.times - due_at
    same = sum(c.labels() == play.labels for (_, c), play in zip(links, plays, strict=True))
    return [
        f"{streams:,}",
        f"{streams * rate:,}",
        *(f"{1000 * wait:,.1f}" for wait in np.percentile(waits, [50, 99])),
        f"{1e6 * server_cpu / total:,.0f}",
        f"{1e6 * own_cpu / total:,.0f}",
        f"{same:,}",
    ]


def text_scripts(data: Path, model: tagstream.Model) -> list[Script]:
    treebank = read_text(data / "text/open/en/ud-ewt/en_ewt-ud-dev.conllu.gz", "utf-8")
    text = " ".join(re.findall("^# text = (.*)", treebank, re.MULTILINE))
    length = SECONDS * TEXT_RATE * CHUNK
    return [Script.of(model, text[n * length :][:length], CHUNK) for n in range(VARIETY)]


def audio_scripts(data: Path, model: tagstream.Model) -> list[Script]:
    speech, rate = soundfile.read(data / "speech/librispeech/dev-00.flac", dtype="int16")
    clips = [part[: SECONDS * rate].tobytes() for part in np.array_split(speech, VARIETY)]
    return [Script.of(model, clip, 2 * rate // AUDIO_RATE) for clip in clips]


def main() -> None:
    data = data_folder()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    gc.disable()  # the generator's own pauses would count against the server
    runs = [
        ("en-names", text_scripts, TEXT_RATE, [500, 1000, 2000]),
        ("en-speech", audio_scripts, AUDIO_RATE, [30, 100]),
    ]
    rows = []
    with server(*(run[0] for run in runs)) as (url, process):
        for name, make_scripts, rate, counts in runs:
            scripts = make_scripts(data, tagstream.load(name))
            for streams in counts:
                rows.append([name, *uvloop.run(load(url + name, process, scripts, streams, rate))])
    header = ["Model", "Streams", "Chunks a second", "Median reply, ms", "99th percentile, ms"]
    header += ["Server CPU a chunk, µs", "Generator CPU, µs", "Streams equal to the library"]
    table(f"Live streams for {SECONDS} seconds", header, rows)


if __name__ == "__main__":
    main()
