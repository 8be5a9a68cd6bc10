"""What holds for any text, however it is cut."""

import random
import re
from itertools import pairwise

import pytest

import tagstream
from tagstream_plugins.redaction.finding.options import KINDS

WORDS = """Maria Lopez John_Reed Okafor Anne-Marie O'Connor García zed Morgan Stanley Will will Dr.
called met the and said anti era at dot com x ext one five oh café e\u0301 🎉 王小明 李华 小明 先生
说 我们 电话 一二三 。 ， ＠ １３８ jo@example.com 415-555-0123 2024-01-15 555 0123 1111 +44 7 %40
[PERSON_1] [PERSON_2] [EMAIL_1] [PERSON_ [at] [ ] ( ) @ . , - 's ’ _ $ /"""
PIECES = [*WORDS.split(), "John Reed", "4111 1111 1111 1111", "a" * 45, "b-" * 30, "9" * 25]
PIECES += ["five five five five", "jo dot reed at x dot org", "\x1b[1;32m", "\x1b", "\\n", "\\"]
PIECES += ["4111,1111,1111,1111", "415_555_0123", "415, 555, 0123", "1,234,567"]
GAPS = [" "] * 8 + ["", "", "", "-", ",", "_", "\n", "\r\n", "\n\n", "\t", "  "]
SETTINGS = [
    {},
    {"numbered": True, "threshold": 0.01},
    {"always": ["zed", "the 7", "我们"], "never": ["Morgan Stanley", "jo@example.com", "Reed"]},
    {"lines": True},
    {"model": "zh-names", "numbered": True},
]


def text_of(rng):
    return "".join(rng.choice(PIECES) + rng.choice(GAPS) for _ in range(rng.randrange(60)))


def cut(text, rng):
    most, at = rng.choice([1, 3, 8, 50]), 0
    while at < len(text):
        size = rng.randint(0, most)
        yield text[at : at + size] or None
        at += size


@pytest.mark.parametrize("options", SETTINGS)
def test_chunking_never_matters(options):
    rng = random.Random(1)
    for _ in range(250):
        text = text_of(rng)
        whole = "".join(tagstream.redact([text], **options))
        assert "".join(tagstream.redact(cut(text, rng), **options)) == whole, text


def test_a_long_text_is_the_same_in_one_piece():
    rng = random.Random(2)
    text = "".join(text_of(rng) for _ in range(120))
    assert "".join(tagstream.redact(cut(text, rng))) == "".join(tagstream.redact(text))


@pytest.mark.parametrize("model", ["pii", "zh-names"])
def test_all_else_passes_through(model):
    rng, placeholder = random.Random(3), re.compile(rf'"?\[(?:{"|".join(KINDS)})\]"?')
    for _ in range(200):
        text = text_of(rng)
        kept = placeholder.split("".join(tagstream.redact(text, model)))
        assert re.fullmatch(r"[^\r\n]+?".join(map(re.escape, kept)), text), text


@pytest.mark.parametrize("options", SETTINGS[1:])
def test_restoring_gives_any_text_back(options):
    rng = random.Random(6)
    for _ in range(40):
        mapping, texts = {}, [text_of(rng) for _ in range(3)]
        masked = ["".join(tagstream.redact(cut(t, rng), mapping=mapping, **options)) for t in texts]
        assert ["".join(tagstream.restore(cut(text, rng), mapping)) for text in masked] == texts


def test_a_conversation_is_masked_and_restored():
    people = ["Maria Lopez", "John Reed", "Anne-Marie O'Connor", "Amara Okafor"]
    others = ["jo@example.com", "415-555-0123", "4111 1111 1111 1111", "[PERSON_", "[", "it"]
    others += ["[PERSON_1]", "[PERSON_2]", "[[PERSON_3]]", "[PHONE_1][EMAIL_1]", "[PERSON_01]"]
    rng = random.Random(4)
    for _ in range(100):
        mapping, turns = {}, []
        for _turn in range(3):
            said = rng.choices(people + others, k=4)
            text = "".join(f"We asked about {thing} today.\r\n" for thing in said)
            masked = "".join(tagstream.redact(cut(text, rng), mapping=mapping))
            assert not re.search("Lopez|Reed|Connor|Okafor|@|555|1111", masked)
            turns.append((text, masked))
        for text, masked in turns:
            assert "".join(tagstream.restore(cut(masked, rng), mapping)) == text


def test_a_lower_threshold_never_redacts_less():
    text = (
        "Mr. John Reed met April in May. Dakota drove to Austin with hunter and Sage, "
        "then wrote to Paris about Chelsea. Later april saw Victoria and Xu at home."
    )
    left = [
        set(re.findall(r"\w*[a-z]", "".join(tagstream.redact(text, threshold=value))))
        for value in (1, 0.9, 0.5, 0.1, 0.01, 0.001, 0)
    ]
    assert all(lower <= higher for higher, lower in pairwise(left))
    assert left[-2] < left[1] and not left[-1]
