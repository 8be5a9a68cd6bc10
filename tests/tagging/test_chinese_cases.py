import pytest

import tagstream

MODELS = ["zh-words", "zh-pos"]


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return tagstream.load(request.param)


def words(model, text):
    """The words, which must be the same wherever the text is cut."""
    whole = model.tag(text)
    for chunks in [list(text), *([text[:cut], text[cut:]] for cut in range(len(text)))]:
        stream = model.stream()
        assert [label for chunk in chunks for label in stream.feed(chunk)] + stream.close() == whole
    return [label.text for label in whole]


def test_marks_with_and_without_a_dictionary():
    model = tagstream.load("zh-words")
    for dictionary, marks in [(None, "110101"), (["中国人民"], "110001")]:
        labels = model.tag("我爱中国人民", steps=True, dictionary=dictionary)
        assert "".join(label.tag for label in labels) == marks


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我爱中国人民", "我/PRON 爱/VERB 中国/PROPN 人民/NOUN"),
        ("我 爱 红 花", "我/PRON 爱/VERB 红/ADJ 花/NOUN"),
    ],
)
def test_parts_of_speech(text, expected):
    labels = tagstream.load("zh-pos").tag(text)
    assert " ".join(f"{label.text}/{label.tag}" for label in labels) == expected


def test_numbers_and_latin_text_stay_whole(model):
    assert {"5G", "12.5%", "3,200"} <= set(words(model, "5G用户增长12.5%，达到3,200人"))


def test_each_dictionary_entry_is_one_word(model):
    chosen = model.using(dictionary=["Nova Pad", "安娜·李", "云杉智库"])
    expected = ["安娜·李", "在", "云杉智库", "用", "Nova Pad"]
    assert words(chosen, "安娜·李在云杉智库用Nova Pad") == expected


@pytest.mark.parametrize("dictionary", [None, ["研究生", "生命研究所"]])
def test_long_unpunctuated_text_is_released_as_it_comes(model, dictionary):
    stream, piece, released = model.stream(dictionary=dictionary), "研究生命" * 1000, 0
    for count in range(1, 51):
        labels = stream.feed(piece)
        released += (labels.ends - labels.starts).sum()
        assert count * len(piece) - released < 100
    assert released + sum(len(label.text) for label in stream.close()) == 200_000


def test_no_text_is_lost_at_unusual_characters(model):
    text = "晚饭很香👍🏽我们去𠮷野家"
    found = words(model, text)
    assert "".join(found) == text
    assert any("👍🏽" in word for word in found)


def test_a_word_never_holds_white_space(model):
    text = "中 国人\n民 Nova Pad 和\r\n平"
    assert all(len(word.split()) == 1 for word in words(model, text))


@pytest.mark.parametrize(
    "address",
    ["www.example.com", "https://example.com/a?b=1", "li.wei@example.cn", "my-shop.com.cn"],
)
def test_an_address_is_one_word(model, address):
    assert address in words(model, f"请访问{address}查看")
    assert words(model, f"见{address}，谢谢.")[1:3] == [address, "，"]


@pytest.mark.parametrize("name", ["王小明", "弗拉基米尔·伊里奇·乌里扬诺夫", "阿卜杜热依木·卡德尔"])
def test_short_and_long_names_are_whole(name):
    assert [label.text for label in tagstream.load("zh-names").tag(f"{name}在北京工作。")] == [name]
