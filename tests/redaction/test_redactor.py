import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import tagstream
from tagstream import Label, Redactor, TagstreamError


def redacted(text, **options):
    [result] = {"".join(tagstream.redact(chunks, **options)) for chunks in ([text], list(text))}
    return result


class Finding(tagstream.State):
    def push(self, block, steps):
        self.settled = steps.settled
        words = [(steps.data.between(a, b), a, b) for a, b in steps.spans.tolist()]
        return [Label(word, "agent", a, b) for word, a, b in words if re.match("Q[a-z]+$", word)]


class Finder(tagstream.Part):
    """A third party's labeller, with no probabilities: a word is a name if it begins with Q."""

    name = "q-finder"

    def start(self, options):
        return Finding()


class Plain(tagstream.Task):
    name = "plain"


@pytest.fixture(scope="module")
def q_model():
    return tagstream.Model(Plain(), [tagstream.load("en-names").parts[0], Finder()])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("please send the invoice to maria gonzalez today", "please send the invoice to @ today"),
        ("We hired Anne-Marie O'Connor and Luis García-Ruiz.", "We hired @ and @."),
        ("I borrowed Peter Walsh's bike.", "I borrowed @'s bike."),
        ("I borrowed Peter Walsh’s bike.", "I borrowed @’s bike."),
        ("Dr. Amara Okafor arrived. Okafor signed the form.", "Dr. @ arrived. @ signed the form."),
        ("We met Maria\r\nLopez there.\r\n", "We met @\r\n@ there.\r\n"),
        ("Dogs bark.\r\nCats sleep.\r\n", "Dogs bark.\r\nCats sleep.\r\n"),
        ("🎉🎉 Thanks to Maria Lopez.", "🎉🎉 Thanks to @."),
        ("Ask Will Smith. He will know.", "Ask @. He will know."),
        ("Ask `Omar Haddad` or #OmarHaddad.", "Ask `@` or #@."),
        ("user \x1b[1;32mMaria Lopez\x1b[0m left", "user \x1b[1;32m@\x1b[0m left"),
        (r"Hi,\r\nMaria Lopez here.\nMaria\n", r"Hi,\r\n@ here.\n@\n"),
        (r"Ask Nancy Reed for C:\home\nancy", r"Ask @ for C:\home\@"),
        ("我们今天去北京看朋友，然后回家。", "我们今天去北京看朋友，然后回家。"),
        ("오늘 날씨가 좋다 สวัสดีครับ مرحبا بكم", "오늘 날씨가 좋다 สวัสดีครับ مرحبا بكم"),
        ("", ""),
        ("   ", "   "),
    ],
)
def test_names(text, expected):
    assert redacted(text) == expected.replace("@", "[PERSON]")


def test_text_is_not_altered():
    chunks = ["un", "believ", None, "able", "", "\tnews\n"]
    assert "".join(tagstream.redact(chunks)) == "unbelievable\tnews\n"


def test_chinese():
    result = redacted("记者王小明说，请打13800138000。小明和王先生都在。", model="zh-names")
    assert result.startswith("记者[PERSON]说，请打[PHONE]。") and not set("王小明") & set(result)


def test_several_models_and_patterns_give_their_own_tags(q_model):
    options = {"patterns": {"ticket": r"T-\d{6}"}, "always": {"Bluebird": "PROJECT"}}
    text = "Qim took T-123456 of bluebird to jo@example.com and 415-555-0123."
    assert redacted(text, model=["pii", q_model], kinds=["EMAIL"], **options) == (
        "[AGENT] took [TICKET] of [PROJECT] to [EMAIL] and 415-555-0123."
    )


def test_lists():
    lists = {"never": ["Morgan Stanley"], "always": ["Zed"]}
    assert redacted("Morgan Stanley hired zed.", **lists) == "Morgan Stanley hired [PERSON]."
    assert redacted("the ZED, the zedonk", always=["zed"], never=["the zed", "zedonk"]) == (
        "the [PERSON], the zedonk"
    )
    mail = "help@example.com, morgan@example.com"
    assert redacted(mail, never=["help@example.com", "Morgan"]) == "help@example.com, [EMAIL]"


def test_people_keep_their_numbers():
    text = "Maria Lopez called John Reed, then Maria Lopez left."
    assert redacted(text, numbered=True) == "[PERSON_1] called [PERSON_2], then [PERSON_1] left."
    mapping = {}
    list(tagstream.redact(text, mapping=mapping))
    del mapping["[PERSON_1]"]
    later = "".join(tagstream.redact("reed met Peter Walsh. Walsh left.", mapping=mapping))
    assert later == "[PERSON_2_2] met [PERSON_3]. [PERSON_3_2] left."
    assert list(mapping.values()) == ["John Reed", "reed", "Peter Walsh", "Walsh"]


def test_namesakes_are_not_confused():
    text = "Maria Lopez met Juan Lopez. Then Lopez and Juan left."
    expected = "[PERSON_1] met [PERSON_2]. Then [PERSON_3] and [PERSON_2_2] left."
    assert redacted(text, numbered=True) == expected


def test_a_number_is_the_same_however_spelt():
    assert redacted("(415) 555-0123 or 415.555.0123", numbered=True) == "[PHONE_1] or [PHONE_1_2]"


def test_text_comes_out_before_the_end_and_flush_keeps_the_names():
    redactor = Redactor()
    early = redactor.feed("We wrote to Amara Okafor about the plan for the new ")
    assert early.startswith("We wrote to [PERSON] about the")
    assert (early + redactor.flush()).endswith("for the new ")
    assert redactor.feed("okafor") + redactor.close() == "[PERSON]"
    with pytest.raises(TagstreamError, match="closed"):
        redactor.feed("more")
    assert Redactor(lines=True).feed("Ask Maria Lopez\nand") == "Ask [PERSON]\n"


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failing_source_releases_nothing_doubtful(failure):
    def chunks():
        yield "The number that you asked for is 4111 1111 11"
        raise failure

    seen = []
    with pytest.raises(failure):
        seen.extend(tagstream.redact(chunks()))
    assert seen and "1" not in "".join(seen)


def test_a_failing_model_releases_nothing_more(q_model, monkeypatch):
    redactor = Redactor(q_model)
    redactor.feed("ask Qi")
    monkeypatch.setattr(Finding, "push", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        redactor.feed("m now ")
    monkeypatch.undo()
    assert redactor.close() == ""


def test_async_round_trip():
    async def chunks():
        for chunk in ["Ask Mar", None, "ia Lopez", " today."]:
            yield chunk

    async def collect(pieces):
        return "".join([piece async for piece in pieces])

    mapping = {}
    assert asyncio.run(collect(tagstream.aredact(chunks()))) == "Ask [PERSON] today."
    both = tagstream.arestore(tagstream.aredact(chunks(), mapping=mapping), mapping)
    assert asyncio.run(collect(both)) == "Ask Maria Lopez today."


def test_restoring_leaves_unknown_placeholders():
    chunks = ["[PER", "SON_1], [PERSON_12] [PERSON_"]
    assert "".join(tagstream.restore(chunks, {"[PERSON_1]": "Jo"})) == "Jo, [PERSON_12] [PERSON_"


def test_threads_share_a_model():
    inputs = [["Ask Maria ", "Lopez."], ["It is ", "raining."]] * 50
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda chunks: "".join(tagstream.redact(chunks)), inputs))
    assert results == ["Ask [PERSON].", "It is raining."] * 50


def test_a_model_of_ones_own_with_several_tags(tmp_path):
    data = tmp_path / "train.tsv"
    data.write_text("buy\tO\nNova\tB-PRODUCT\nPad\tI-PRODUCT\nin\tO\nOslo\tB-CITY\nnow\tO\n\n" * 30)
    model = tagstream.train("names", data, method="hmm")
    assert (
        redacted("buy Nova Pad in Oslo now", model=model, kinds=[]) == "buy [PRODUCT] in [CITY] now"
    )


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"model": "en-pos"}, "finds spans"),
        ({"threshold": 2}, "from 0 to 1"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"mapping": {"Jo": "[PERSON_1]"}}, "A map goes"),
        ({"treshold": 1}, "threshold"),
        ({"chunks": [b"bytes"]}, "must be text"),
    ],
)
def test_misuse(options, complaint):
    with pytest.raises(TagstreamError, match=complaint):
        list(tagstream.redact(**{"chunks": []} | options))
