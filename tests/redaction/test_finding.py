"""The `pii` model on real traffic: what goes, as which kind, and what stays."""

import base64
import html
import json
import random
import re
import string
import uuid
from urllib.parse import quote

import pytest

import tagstream
from tagstream.conformance import check
from tagstream_plugins.redaction.finding.memory import MOST

CHANCE = random.Random(0)


def letters(count, alphabet=string.ascii_letters + string.digits):
    return "".join(CHANCE.choices(alphabet, k=count))


def web_token():
    parts = [b'{"alg":"HS256","typ":"JWT"}', b'{"sub":"%s"}' % letters(400).encode()]
    parts.append(CHANCE.randbytes(32))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def private_key():
    body = base64.encodebytes(CHANCE.randbytes(2350)).decode()
    return "-----{} RSA PRIVATE KEY-----\n".format("BEGIN") + body + "-----END RSA PRIVATE KEY-----"


@pytest.fixture(scope="module")
def pii():
    return tagstream.load("pii")


def found(model, text):
    """The text with each finding as [KIND]: the same whole and a character at a time."""
    stream, labels = model.stream(), model.tag(text)
    assert [label for c in text for label in stream.feed(c)] + list(stream.close()) == labels
    for label in reversed(labels):
        text = f"{text[: label.start]}[{label.tag}]{text[label.end :]}"
    return text


# Each «KIND:text» goes whole, and nothing else does.
CASES = r"""SSN «ID:536-90-4399»
IBAN «ACCOUNT:DE89 3704 0044 0532 0130 00»
IBAN «ACCOUNT:DE89370400440532013000»
login from «IP:203.0.113.7»
I live at «ADDRESS:42 Birchwood Lane, Apt 3B, Columbus, OH 43215»
DOB: «BIRTH_DATE:1961-07-22»
postgres://«USERNAME:admin»:«SECRET:s3cr3tPw»@db.internal/app
redis://:«SECRET:p@ss!x»@cache:6379
{"name":"«PERSON:Jos\u00e9 Garc\u00eda»"}
{"arguments": "{\"name\": \"«PERSON:John Smith»\"}"}
GET /find?name=«PERSON:John%20Smith»
C:\Users\«PERSON:John Smith»\tax.pdf
«PERSON:Jos&eacute; Garc&iacute;a»
{"a":"Hi\n«EMAIL:anna@example.com»"}
{"phone": «PHONE:4155550123»}
«PERSON:Will Chen» joined. Will you call him?
Hi, I'm «PERSON:Grace Park»
My name is «PERSON:Hope».
{"lastName":"«PERSON:Stone»"}
Patient: «PERSON:OKONKWO, CHIDI»
npm i react@latest
git clone git@github.com:acme/tools.git
y = W@x + b
SEED = 2147483647
INFO Max retries exceeded
from torch.optim import Adam
He has Parkinson's disease.
Use Dijkstra's algorithm.
Prices were 1200 1350 1500 1650 last quarter.
Wells Fargo raised its rates.
Sehr geehrter Herr «PERSON:Müller», danke.
Necesito cambiar la fecha de mi pedido.
我叫«PERSON:王小明»。Ask «PERSON:Maria Lopez».
I paid with «CARD:8171485360742653» today.
You can use «PHONE:512 345 678» after lunch.
«EMAIL:用户@例子.广告»
«EMAIL:संपर्क@example.com»
«EMAIL:bounce+jo=x@example.com»
her number is «PHONE:to one too eight six seven fifty three zero nine»
from «IP:2001:db8::8a2e:370:7334» to 127.0.0.1, then a[1::2]
link /usr/share/man/de/man1/view.1.gz
Ask [PERSON_1] about [ADDRESS] and [EMAIL_12].""".splitlines()
MARK = re.compile("«([A-Z_]+):(.*?)»")


@pytest.mark.parametrize("case", CASES)
def test_case(pii, case):
    assert found(pii, MARK.sub(r"\2", case)) == MARK.sub(r"[\1]", case)


def test_keys_go_whole_in_any_wrapping(pii):
    keys = ["ghp_" + letters(36), "AKIA" + letters(16, string.ascii_uppercase + "234567")]
    for key in [*keys, "sk-proj-" + letters(90), web_token(), private_key()]:
        assert found(pii, f"Here: {key} and so on") == "Here: [SECRET] and so on"
        assert found(pii, json.dumps({"a": key})) == '{"a": "[SECRET]"}'


def test_uuids_and_matrices_stay(pii):
    chance = random.Random(1)
    for frame in ("{}", "request {} failed", '{{"id": "{}"}}', "user_id={}", "Call {} today") * 40:
        assert not pii.tag(frame.format(uuid.UUID(int=chance.getrandbits(128))))
    for width in range(3, 20):
        rows = (" ".join(chance.choices("01", k=width)) for _ in range(6))
        assert not pii.tag("\n".join(rows))


def test_escapes_change_nothing_that_is_found(pii):
    text = 'Ask "José García" (josé@example.com),\nor 王小明 🎉 on +44 20 7946 0958 & so on'
    plain = [(label.tag, label.text, label.confidence) for label in pii.tag(text)]
    assert {"PERSON", "EMAIL", "PHONE"} == {tag for tag, _, _ in plain}
    ways = [
        lambda text: json.dumps(text)[1:-1],
        lambda text: quote(text, safe=""),
        lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
    ]
    for way in [*ways, *(lambda text, way=way: way(way(text)) for way in ways)]:
        expected = [(tag, way(inner), confidence) for tag, inner, confidence in plain]
        assert [(x.tag, x.text, x.confidence) for x in pii.tag(way(text))] == expected


def test_a_column_is_judged_by_its_heading(pii):
    rows = "".join(f"lamp,{n},blue,0{n}/11/200{n}\n" for n in range(1, 9))
    for heading, count in (("date_of_birth", 8), ("delivery_date", 0)):
        labels = pii.tag(f"item,count,colour,{heading}\n{rows}")
        assert [label.tag for label in labels] == ["BIRTH_DATE"] * count


def test_later_mentions_last_across_flushes_and_are_bounded(pii):
    stream = pii.stream()
    assert not pii.tag("the_quenby_file")
    stream.feed("My name is Orla Quenby."), stream.flush()
    assert [x.text for x in [*stream.feed("the_quenby_file"), *stream.flush()]] == ["quenby"]
    others = "".join(f"Passport number: X{7_000_000 + 37 * n}\n" for n in range(2 * MOST + 500))
    assert len(stream.feed(others) + stream.flush()) > 2 * MOST
    assert not stream.feed("the_quenby_file") + stream.close()


def test_a_lower_threshold_never_finds_less(pii):
    text, before = "\n".join(MARK.sub(r"\2", case) for case in CASES), set()
    for threshold in (1, 0.9, 0.5, 0.15, 0.03, 0.001):
        labels = pii.tag(text, threshold=threshold)
        gone = {at for x in labels for at in range(x.start, x.end) if text[at].isalnum()}
        assert gone >= before
        before = gone


def test_any_mixture_is_cut_alike_and_without_overlaps(pii):
    pieces = [MARK.sub(r"\2", case) for case in CASES] + ["\\", "%", "&#", "\x1b[", "-" * 70]
    pieces += [private_key(), web_token(), "7" * 300, " " * 300, "\r\n", "a://b:", "\ud800", "\0"]
    chance, texts = random.Random(2), []
    for _ in range(60):
        parts = (piece[chance.randrange(len(piece)) :] for piece in chance.choices(pieces, k=8))
        texts.append(chance.choice(["", " ", "\n"]).join(parts))
        found(pii, texts[-1])
        edges = [edge for label in pii.tag(texts[-1]) for edge in (label.start, label.end)]
        assert edges == sorted(edges)
    check(pii, texts[:2])


def test_eval_reports_leaks(pii):
    text = "Write to jo@example.com about the lamp"
    report = tagstream.evaluate(pii, [(text, [(9, 23, "EMAIL"), (34, 38, "SECRET")])])
    assert (report["leaked"], report["leaked, EMAIL"], report["other words removed"]) == (0.5, 0, 0)
