"""Spoils small corpora, lists, tables, recordings, grammars, maps and requests, then uses them.

Prints how many were used and how many were refused. Give a number of rounds to go on for longer.
"""

import io
import json
import random
import re
import resource
import sys
import tempfile
import time
import warnings
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import msgspec
import soundfile

import tagstream
from tagstream.files import read_chunks
from tagstream.native.internals import on_compile
from tagstream_plugins.proxy import apis
from tagstream_plugins.proxy.conversation import Conversation, Memory, Policy
from tagstream_plugins.proxy.replies import Events
from tagstream_plugins.redaction.map_file import MapFile
from tagstream_plugins.sources.audio import open_audio
from tagstream_plugins.sources.prices import Reading, follow_prices, read_prices

SAVED = Path(__file__).parent / "saved"
ODD = [
    *(bytes([code]) for code in b'\0\t\n\r "#,-./019;[]_{|}\x1c\xff'),
    *(character.encode() for character in "\ufeff\u3000\u0301²٣中"),
    *(b"\n\n", b"1-2", b"1.1", b"B-", b"O", b"1e999", b"-1"),
    *(b"null", b"true", b"NaN", b"\\ud800", b"[]", b"{}", b'""', b"<s>", b"9" * 5000, b"\xff" * 4),
    *(
        b"\\",
        b"%",
        b"&#",
        b"&a ",
        b"*a",
        b"(",
        b")",
        b"<",
        b":",
        b"\\" * 999,
        b"%25" * 999,
        b"[" * 999,
    ),
]
SPAN = {"start": 0, "end": 3, "text": "Ada", "labels": ["PER"]}
RESULT = [{"type": "labels", "value": SPAN}]
CORPORA = [
    "Ada\tB-PER\nByron\tI-PER\nran\tO\n\nTom\tB-PER\n.\tO\n",
    'token,tag\nAda,b-per\n",",o\n,\nran,o\n',
    "1 Ada NN B-PER\n2 ran VB O\n",
    "我0\tO\n爱0\tO\n中0\tB-LOC\n国1\tI-LOC\n",
    "# text = Al's\n1-2\tAl's" + "\t_" * 8 + "\n1\tAl\t_\tPROPN" + "\t_" * 5 + "\tNER=B-PER\n"
    "2\t's\t_\tPART" + "\t_" * 5 + "\tSpaceAfter=No\n",
    "我/r 爱/v [中国/ns 人/n]nt\nAda/nr ran/v\n",
    "我 爱 中国 5G\n人民 爱 和平\n",
    '{"text": "Ada ran", "label": [[0, 3, "PER"]]}\n["Al", {"entities": [[0, 2, "X"]]}]\n',
    json.dumps(
        [
            {
                "data": {"text": "Ada"},
                "annotations": [{"result": RESULT}],
            }
        ]
    ),
]
PRICES = [
    "Date,Symbol,Open,Close\n2024-01-12,AB,1,999.5\n2024-01-15 09:30+02:00,AB,1,1001.25\n",
    'Report\n\nDatum;Schluss\r01.02.24;"1.002,00 €"\r15.01.24;1.001,25 €\r',
    "Price,Close\nTicker,AB\nDate,\nJan 12 2024,999.5\nJan 15 2024,1001.25\n",
    "2024.01.12,00:00,998,1000,997,999.5,7\n2024.01.15,00:00,999,1003,998,1001.25,8\n",
    "time price\n1705017600 1.5\n1705276800 1.6\n",
    "1.5\n1.6\n1.4\n",
]
GRAMMARS = [
    """intents:
  Go:
    data:
      - sentences: ["<move> [up;down] {way} {1..9,2:steps}", "(up|down)[s] {floor}"]
        slots: &a {fast: true}
        requires_context: {domain: lift}
expansion_rules: {move: "(up | down)"}
skip_words: [up]
lists:
  way: {values: [up, {in: "down [down]", out: -1, context: {domain: lift}}]}
  floor: {range: {from: -2, to: 3, step: 1, fractions: halves, multiplier: 2}}
"""
]
ESCAPED = [
    r'{"to": "{\"mail\": \"jos\\u00e9%40example.com\"}", "name": "Ada\u0020Byron\ud83d\ude00"}',
    "?name=Ada%2520Byron&tel=%2B1+415+555+0123 <b>jo&#64;example&period;com &amp;lt; &#x41;da</b>",
]
CALL = {"id": "1", "function": {"name": "f", "arguments": '{"to": "jo@example.com"}'}}
MESSAGES = [
    {"role": "user", "content": [{"type": "text", "text": "Write to jo@example.com"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
]
REQUEST = json.dumps({"model": "m", "messages": MESSAGES, "tools": [{"input_schema": SPAN}]})
EVENTS = """data: {"choices": [{"index": 0, "delta": {"content": "To [EMA"}}]}

event: x
data: {"choices": [{"index": 0, "delta": {"content": "IL_1] ["}, "finish_reason": "stop"}]}

data: [DONE]

"""
MOST_SECONDS = 10  # of the processor's, for one small file


def recordings():
    for kind in ("WAV", "WAVEX", "FLAC", "AIFF"):
        file = io.BytesIO()
        soundfile.write(file, [[0.1, -0.1]] * 40, 8000, format=kind)
        yield file.getvalue()


def spoil(data, chance):
    pieces = re.findall(rb"[\w\x80-\xff]{1,8}|.", data, re.DOTALL)
    for _ in range(chance.randint(1, 3)):
        at, odd = chance.randrange(len(pieces) + 1), chance.choice(ODD)
        other = pieces[chance.randrange(len(pieces) + 1) :][: chance.randrange(12)]
        end, new = chance.choice([(at, [odd]), (at + 1, [odd]), (at + 1, []), (at, other)])
        pieces[at:end] = new
    return b"".join(pieces[: chance.choice([None] * 9 + [at])])


def learn(path, chance):
    task = chance.choice(["names", "pos", "segment", "next-word"])
    method = "ngram" if task == "next-word" else chance.choice(["hmm", "words"])
    model = tagstream.train(task, path, method=method)
    model.save(path.with_name("model"))
    str(tagstream.evaluate(path.with_name("model"), path))


def follow(path, chance):
    piped = chance.random() < 0.5
    for ticks in follow_prices(read_chunks(path), Reading(), "") if piped else [read_prices(path)]:
        saved("trend").tag(ticks)


def hear(path, chance):
    opened = open_audio(path)
    stream = saved("word-graph").stream(**opened.options)
    list(map(stream.feed, opened.chunks))


def obey(path, chance):
    saved("word-graph").using(grammar=path).stream()


def mask_and_restore(path, chance):
    text, mapping = path.read_bytes().decode(errors="replace"), {}
    assert tagstream.unmask(tagstream.mask(text, mapping), mapping) == text


def extend_map(path, chance):
    with closing(MapFile(path, writable=True)) as file, file.shared():
        masked = tagstream.mask("Write to al@example.org", file.mapping)
    assert "al@" in tagstream.unmask(masked, json.loads(path.read_bytes()))


def converse(api=apis.CHAT):
    return Conversation(api, b"", Policy(pii()), Memory(1 << 20))


def request(path, chance):
    with refusing(msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        json.loads(converse(chance.choice([*apis.ENDPOINTS.values()])).mask(path.read_bytes()))


def reply(path, chance):
    (conversation := converse()).mask(REQUEST.encode())
    with refusing(ValueError, TypeError, AttributeError, RecursionError):
        Events(conversation).feed(path.read_bytes())


@contextmanager
def refusing(*errors):
    """The proxy answers these with a message and a status of 400 or 502."""
    try:
        yield
    except errors as error:
        raise tagstream.TagstreamError(str(error)) from error


@cache
def pii():
    return tagstream.load("pii")


def saved(name):
    return tagstream.load(SAVED / f"v1-{name}.safetensors")


USES = [
    *[(learn, CORPORA), (follow, PRICES)] * 3,
    *[(obey, GRAMMARS)] * 2,
    (mask_and_restore, ESCAPED),
    (extend_map, ['{\n  "[EMAIL_1]": "jo@example.com",\n  "[PERSON_1_2]": "Jos\\u00e9"\n}\n']),
    (request, [REQUEST]),
    (reply, [EVENTS]),
    (hear, list(recordings())),
    (
        lambda path, _: tagstream.evaluate(saved("own-words"), path),
        ["audio,start,end,text\ntones.wav,0,900,down\ntones.wav,900,999,\n"],
    ),
    (
        lambda path, _: saved("words").tag("母亲爱人民", dictionary=path),
        ["母亲爱 10 n\nNova Pad\n人民\t3\n"],
    ),
    (
        lambda path, _: saved("word-graph").using(phrases=["up zig"], pronunciations=path).stream(),
        ["zig = up down\nzig(2) HI LO1\n"],
    ),
    (
        lambda path, _: tagstream.train("speech", path, base=SAVED / "v1-word-graph.safetensors"),
        ["Up, down. Hop $1,200.50 at 3:05, 21st!\n"],
    ),
]


def attempt(seed, folder):
    """True if it was used, False if it was refused with a clear error."""
    chance = random.Random(seed)
    use, samples = chance.choice(USES)
    sample = chance.choice(samples)
    path = folder / "data"
    path.write_bytes(spoil(sample if isinstance(sample, bytes) else sample.encode(), chance))
    try:
        use(path, chance)
    except tagstream.TagstreamError:
        return False
    return True


def main(rounds):
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    warnings.simplefilter("ignore")
    used, compilations = 0, []
    on_compile.append(lambda: compilations.append(None))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tones.wav").symlink_to(SAVED.resolve() / "tones.wav")
        for seed in range(rounds):
            print(seed, flush=True)
            began, compiled = time.process_time(), len(compilations)
            used += attempt(seed, Path(folder))
            assert time.process_time() - began < MOST_SECONDS or len(compilations) > compiled
    print(used, rounds - used)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1500)
