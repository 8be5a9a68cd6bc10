"""The `pii` model's options, and other recognisers beside it."""

import pickle
import random
import re

import pytest

import tagstream
from tagstream import TagstreamError
from tagstream.conformance import check
from tagstream_plugins.redaction.finding.recognisers import Pattern

TEXT = "Maria Lopez (jo@example.com) filed T-123456 on Blue Bird. Morgan Stanley hired zed.\n"
EVERY_OPTION = {
    "always": {"blue bird": "PROJECT", "Zed": "PERSON"},
    "never": ["Morgan Stanley"],
    "patterns": {"TICKET": r"T-\d{6}"},
    "known": {"hunter2": "SECRET", "Orla Quenby": "PERSON"},
    "models": ["en-names"],
}


@pytest.fixture(scope="module")
def pii():
    return tagstream.load("pii")


def found(model, text, **options):
    stream, labels = model.stream(**options), model.tag(text, **options)
    assert [label for c in text for label in stream.feed(c)] + list(stream.close()) == labels
    return [(label.text, label.tag) for label in labels]


def test_every_option_at_once(pii):
    assert found(pii, TEXT + "so hunter2, quenby", **EVERY_OPTION) == [
        ("Maria Lopez", "PERSON"),
        ("jo@example.com", "EMAIL"),
        ("T-123456", "TICKET"),
        ("Blue Bird", "PROJECT"),
        ("zed", "PERSON"),
        ("hunter2", "SECRET"),
        ("quenby", "PERSON"),
    ]
    check(pii, [TEXT], **EVERY_OPTION)


def test_a_stream_with_options_survives_pickling(pii):
    stream = pii.stream(**EVERY_OPTION)
    labels = list(stream.feed(TEXT[:52]))
    twin = pickle.loads(pickle.dumps(stream))
    assert [*labels, *twin.feed(TEXT[52:]), *twin.close()] == pii.tag(TEXT, **EVERY_OPTION)


@pytest.mark.parametrize("kinds", [["EMAIL", "CARD"], "email,card"])
def test_kinds(pii, kinds):
    assert found(pii, TEXT, kinds=kinds, models="en-names") == [("jo@example.com", "EMAIL")]


def test_lists_ignore_case_accents_spacing_and_escapes(pii):
    text = r"x\nZOË  mcdonald, Zo%C3%AB%20McDonald; zoe mcdonalds"
    expected = [("ZOË  mcdonald", "PERSON"), ("Zo%C3%AB%20McDonald", "PERSON")]
    assert found(pii, text, always=["Zoe McDonald"], kinds=[]) == expected


def test_never_opens_a_hole_only_in_a_name(pii):
    text = "Ask Maria Lopez. She lives at 17 Maria Street, Dayton, OH 45402."
    expected = [("Lopez", "PERSON"), ("17 Maria Street, Dayton, OH 45402", "ADDRESS")]
    assert found(pii, text, never=["Maria"]) == expected


def test_options_come_from_files(pii, tmp_path):
    (tmp_path / "patterns").write_bytes(b"\xef\xbb\xbfTICKET T-\\d+\r\n\r\n")
    (tmp_path / "always").write_text("blue bird\tPROJECT\nzed\n")
    files = {name: tmp_path / name for name in ("patterns", "always")}
    tags = [tag for _, tag in found(pii, TEXT, kinds=[], **files)]
    assert tags == ["TICKET", "PROJECT", "PERSON"]


@pytest.mark.parametrize(
    "pattern",
    [r"a+", r"a(bc)?", r"\bab\b", r"ab(?!c)", r"(?<=c)a+(?=b)", r"(?i)A|abc", r"a*", r"b$"],
)
def test_a_pattern_finds_what_re_finds_in_the_whole_text(pii, pattern):
    chance = random.Random(0)
    for _ in range(30):
        text = "".join(chance.choices("aabbc ", k=30))
        expected = {at for match in re.finditer(pattern, text) for at in range(*match.span())}
        stream = pii.stream(patterns={"X": pattern}, kinds=[])
        labels = [label for c in text for label in stream.feed(c)] + list(stream.close())
        assert {at for label in labels for at in range(label.start, label.end)} == expected


def test_a_pattern_holds_back_only_so_much(pii):
    stream = pii.stream(patterns={"X": r"(?s)begin.*end"})
    stream.feed("begin " + "and so on " * 500)
    assert stream.settled > 4700


def test_a_plugins_recogniser(pii):
    class Plugin:
        @tagstream.hookimpl
        def register_recognisers(self, register):
            register("even-lots", Pattern("LOT", r"lot \d+", lambda lot: lot[-1] in "02468"))

    tagstream.register(Plugin)
    assert found(pii, "lot 13 and lot 14", recognisers="even-lots") == [("lot 14", "LOT")]
    assert found(pii, "lot 13 and lot 14") == []


def test_several_models_and_their_later_mentions(pii, tmp_path):
    data = tmp_path / "train.tsv"
    data.write_text("buy\tO\nZorbix\tB-PRODUCT\nnow\tO\n\nfix\tO\nzorbix\tO\ntoo\tO\n\n" * 30)
    models = [tagstream.train("names", data, method="hmm", features="word"), "zh-names"]
    labels = found(pii, "buy Zorbix now\n\nfix zorbix too", models=models)
    assert labels == [("Zorbix", "PRODUCT"), ("zorbix", "PRODUCT")]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"kinds": ["EMAILS"]}, "EMAIL"),
        ({"patterns": {"X": "("}}, "pattern for X"),
        ({"patterns": [r"\d+"]}, "a tag and then"),
        ({"always": {"Zed": "two words"}}, "one word"),
        ({"always": ["a " * 65]}, "at most 64"),
        ({"recognisers": ["nobody"]}, "nobody"),
        ({"models": ["en-pos"]}, "finds spans"),
    ],
)
def test_misuse(pii, options, complaint):
    with pytest.raises(TagstreamError, match=complaint):
        pii.stream(**options)
