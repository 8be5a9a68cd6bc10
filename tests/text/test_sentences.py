import io

import conllu
import pytest

import tagstream
from tagstream.plugins.registry import registry


@pytest.fixture(scope="module")
def model():
    return tagstream.load("en-sentences")


@pytest.mark.parametrize(
    "marked",
    [
        '"Why?" she asked. |Dr. Lee left at 5 p.m. on Monday.',
        "It costs $4.50, i.e. less than in the U.S. last year. |Is that so? |Yes!",
        "Prof. A. K. Rao wrote to Acme Inc. about it. |Nobody answered.",
        "She said, “Come in.” |We went in.",
        "The parcel left the depot and\r\nshould arrive before noon. |Please be\r\nat home.",
        "## Setup\n|You need three things:\n|1. A kettle. |Any will do.\n|2. Fresh water\n|3. Tea",
        "- **Speed**: it is quick.\n|- **Size**: it is small.\n\n|That is all",
        "Open config.yaml and set the version to 2.1.4. |Then restart it.",
        "今天下雨了。|我们不去了！|你呢？",
        "  \n",
    ],
)
def test_sentences(model, marked):
    expected = [piece.strip() for piece in marked.split("|") if piece.strip()]
    assert [label.text for label in model.tag(marked.replace("|", ""))] == expected


def test_a_sentence_comes_out_with_the_next_word_or_a_blank_line(model):
    stream = model.stream()
    assert [label.text for label in stream.feed("The kettle is on. It ")] == ["The kettle is on."]
    assert [label.text for label in stream.feed("boils soon.\n\n")] == ["It boils soon."]


def test_a_long_sentence_stays_whole_and_an_endless_one_is_cut(model):
    long = "We bought " + "apples, pears and some plums, " * 100 + "and went home."
    assert [label.text for label in model.tag(f"{long} It rained.")] == [long, "It rained."]
    lengths = [len(label.text) for label in model.tag("apples and " * 3000)]
    assert len(lengths) > 3
    assert max(lengths) < 10_010


def test_it_learns_and_is_judged_from_paragraphs(tmp_path):
    paragraphs = [[f"item {n} ; stop", f"thing {n + 1} ; more ; stop"] for n in range(30)]
    (tmp_path / "text.txt").write_text("\n\n".join(map("\n".join, paragraphs)))
    own = tagstream.train("sentences", tmp_path / "text.txt", method="hmm")
    assert tagstream.evaluate(own, paragraphs)["right"] == 60
    with pytest.raises(tagstream.TagstreamError, match="list of sentences"):
        tagstream.train("sentences", [[1, 2]], method="hmm")


def as_conllu(name, text, size):
    model, out = tagstream.load(name), io.StringIO()
    writer, stream = registry().find("formats", "conllu")(out, model), model.stream()
    for at in range(0, len(text), size):
        writer.write(stream.feed(text[at : at + size]), text[at : at + size], stream)
    writer.write(stream.close(), None, None)
    writer.close()
    return out.getvalue()


@pytest.mark.parametrize("name", ["en-pos", "en-entities", "en-sentences"])
def test_conllu_holds_whole_sentences_however_the_text_arrives(name):
    sentences = ["Dr. Maria Lopez left at 5 p.m. on Monday.", "It didn't rain.", "Why not?"]
    text = " ".join(sentences)
    out = as_conllu(name, text, 1000)
    assert out == as_conllu(name, text, 1) == as_conllu(name, text, 7)
    parsed = conllu.parse(out)
    assert [sentence.metadata["text"] for sentence in parsed] == sentences
    assert [word["form"] for word in parsed[1]] == ["It", "did", "n't", "rain", "."]


def test_names_in_conllu_are_read_back(tmp_path):
    out = as_conllu("en-entities", "It rained. Ask Maria Lopez in Lisbon.", 9)
    marks = [word["misc"]["NER"] for word in conllu.parse(out)[1]]
    assert marks == ["O", "B-PERSON", "I-PERSON", "O", "B-PLACE", "O"]
    (tmp_path / "out.conllu").write_text(out)
    assert tagstream.evaluate("en-entities", tmp_path / "out.conllu")["right"] == 2


def test_chinese_conllu_ends_at_its_own_stops():
    parsed = conllu.parse(as_conllu("zh-pos", "他说：“下雨了。”我们不去了。", 3))
    assert [sentence.metadata["text"] for sentence in parsed] == [
        "他说：“下雨了。”",
        "我们不去了。",
    ]
