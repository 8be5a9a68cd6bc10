import asyncio
import json
import re
import socket

import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.wake import Detect, Detection, NotDetected


@pytest.fixture(scope="module")
def port(server):
    return int(re.search(r"tcp://127\.0\.0\.1:(\d+)", server.log.read_text())[1])


def converse(port, events, answers=1):
    async def talk():
        async with AsyncTcpClient("127.0.0.1", port) as client:
            for event in events:
                await client.write_event(event)
            return [await asyncio.wait_for(client.read_event(), 60) for _ in range(answers)]

    return asyncio.run(talk())


def utterance(path, channels=1):
    samples, rate = soundfile.read(path, dtype="int16")
    pcm, sound = samples.repeat(channels).tobytes(), (rate, 2, channels)
    chunks = [AudioChunk(*sound, pcm[at : at + 2048]) for at in range(0, len(pcm), 2048)]
    return [
        e.event() for e in [Transcribe(language="en"), AudioStart(*sound), *chunks, AudioStop()]
    ]


def exchange(port, data):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as raw:
        raw.sendall(data)
        raw.shutdown(socket.SHUT_WR)
        return raw.makefile("rb").read()


def test_it_describes_itself_and_ignores_unknown_events(port):
    [event] = converse(port, [Event("novelty", {"a": 1}, b"xyz"), Describe().event()])
    [program] = Info.from_event(event).asr
    assert program.installed
    assert [(model.name, model.languages) for model in program.models] == [("en-speech", ["en"])]


def test_it_hears_the_users_phrases_one_after_another(port, say):
    events = utterance(say("turn off the light")) + utterance(say("open the door"), channels=2)
    events += [AudioStart(16000, 2, 1).event(), AudioStop().event()]
    heard = [Transcript.from_event(event).text for event in converse(port, events, 3)]
    assert heard == ["turn off the light", "open the door", ""]


def test_a_command_one_word_away_gives_no_transcript(port, say):
    said = ["lock the front door", "don't unlock the front door", "unlock the front door"]
    events = [event for words in said for event in utterance(say(words))]
    heard = [Transcript.from_event(event).text for event in converse(port, events, 3)]
    assert heard == ["", "", "unlock the front door"]


def test_it_detects_the_wake_words_that_are_asked_for(port, say):
    [_, *sound] = utterance(say("hey jarvis"))
    events = [Describe().event(), Detect().event(), *sound, Detect(["computer"]).event(), *sound]
    info, found, missed, text = converse(port, events + utterance(say("open the door")), 4)
    [program] = Info.from_event(info).wake
    assert [model.phrase for model in program.models] == ["hey jarvis", "computer"]
    assert Detection.from_event(found).name == "hey jarvis"
    assert NotDetected.is_type(missed.type)
    assert Transcript.from_event(text).text == "open the door"


@pytest.mark.parametrize(
    ("header", "complaint"),
    [
        ({"type": "audio-chunk", "payload_length": 10**12}, b"at most"),
        ({"type": "describe", "data_length": -1}, b"JSON is wrong"),
        ({"type": "audio-chunk", "data": {"rate": 16000, "width": 3, "channels": 1}}, b"16-bit"),
        ({"type": "audio-chunk", "data": {"rate": 0, "width": 2, "channels": 1}}, b"rate must"),
        ({"type": "detect", "data": {"names": ["hal"]}}, b"wake word"),
    ],
)
def test_a_bad_event_gets_an_error(port, header, complaint):
    answer = exchange(port, json.dumps(header).encode() + b"\n")
    assert answer.startswith(b'{"type":"error"') and complaint in answer


NUMBERS = st.integers(-1, 3) | st.integers() | st.just(16000) | st.none()
HEADERS = st.fixed_dictionaries(
    {"type": st.sampled_from(["audio-start", "audio-chunk", "audio-stop", "ping"])},
    optional={
        "data": st.fixed_dictionaries({"rate": NUMBERS, "width": st.just(2), "channels": NUMBERS}),
        "data_length": NUMBERS,
        "payload_length": NUMBERS,
    },
).map(lambda header: json.dumps(header).encode() + b"\n")


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(HEADERS | st.binary(max_size=9), max_size=5))
def test_any_bytes_leave_it_serving(port, pieces):
    assert b"The server failed" not in exchange(port, b"".join(pieces))
    assert exchange(port, b'{"type":"describe"}\n').startswith(b'{"type":"info"')
