"""A stream that is pickled, or that Ctrl-C cuts off."""

import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import soundfile

import tagstream
from tagstream import TagstreamError
from tagstream.hmm import HMM, Gaussian
from tagstream.pipeline import pickling

TEXT = "Ask Maria Lopez, or Bob. 我爱中国人民。It's late now, said John Reed to the others."
PRICES = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 600).cumsum())
GO_ON = """
import pickle, sys
jobs = pickle.load(sys.stdin.buffer)
pickle.dump([stream.feed(rest) + stream.close() for stream, rest in jobs], sys.stdout.buffer)
"""


def speech(shared):
    path = sorted((shared / "data/speech/librispeech").glob("dev*.flac"))[0]
    return soundfile.read(path, frames=80_000, dtype="int16")[0]


def test_streams_resume_in_another_process(shared):
    load = tagstream.load
    hmm = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Gaussian([95.0, 105.0], [9.0, 9.0]))
    cases = [
        (load("en-names"), TEXT),
        (load("zh-words").using(dictionary=["爱中"], steps=True), TEXT),
        (load("en-pos").then("en-names"), TEXT),
        (load("en-speech"), speech(shared)),
        (load("trend"), PRICES),
        (hmm, PRICES),
    ]
    jobs, expected = [], []
    for model, whole in cases:
        for cut in (len(whole) // 7, len(whole) // 2):
            stream = model.stream()
            early = stream.feed(whole[:cut])
            jobs.append((stream, whole[cut:]))
            expected.append(model.tag(whole)[len(early) :])
    done = subprocess.run([sys.executable, "-c", GO_ON], input=pickle.dumps(jobs), stdout=-1)
    assert pickle.loads(done.stdout) == expected
    assert all(expected)
    assert [stream.feed(rest) + stream.close() for stream, rest in jobs] == expected


def test_another_release_does_not_resume_a_stream(monkeypatch):
    saved = pickle.dumps(tagstream.load("trend").stream())
    monkeypatch.setattr(pickling, "version", lambda name: "99.0")
    with pytest.raises(TagstreamError, match="was saved by tagstream 0"):
        pickle.loads(saved)


@pytest.mark.parametrize(
    ("name", "chunk"),
    [
        ("en-names", "Ask Maria Lopez today. " * 1000),
        ("en-names", "Ask Maria Lopez today. " * 10_000),
        ("en-digits", np.zeros((30_000, 2), np.float32)),
        ("trend", PRICES),
    ],
    ids=["one block", "many blocks", "audio", "prices"],
)
def test_ctrl_c_is_a_keyboard_interrupt_and_no_label_is_lost_in_silence(name, chunk):
    model = tagstream.load(name)
    model.tag(chunk)
    for attempt in range(6):
        stream, counts = model.stream(), []
        timer = threading.Timer(0.003 * (attempt + 1), os.kill, [os.getpid(), signal.SIGINT])
        with pytest.raises(KeyboardInterrupt) as caught:
            timer.start()
            while True:
                counts.append(len(stream.feed(chunk)))
        if not any(entry.name == "feed" for entry in caught.traceback):
            continue  # it came between two feeds
        try:
            rest = stream.close()
        except TagstreamError as error:
            assert "cut off by an error" in str(error)
        else:
            twin = model.stream()
            assert [len(twin.feed(chunk)) for _ in counts] == counts
            assert twin.close() == rest


def test_a_refused_chunk_leaves_the_stream_as_it_was():
    model = tagstream.load("trend")
    stream = model.stream()
    found = stream.feed(PRICES[:300])
    with pytest.raises(TagstreamError, match="must be a number"):
        stream.feed("soon")
    assert found + stream.feed(PRICES[300:]) + stream.close() == model.tag(PRICES)
