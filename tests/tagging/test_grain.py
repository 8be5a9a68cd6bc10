import random

import pytest

import tagstream
from tagstream.conformance import check

TEXT = "女士连衣裙夏季新款，微信支付和支付宝。北京大学的留学生们 在图书馆學習計算機\n\n科学"


@pytest.fixture(scope="module")
def model():
    return tagstream.load("zh-words")


def words(model, text, **options):
    return [label.text for label in model.tag(text, **options)]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("女士连衣裙夏季新款", "连衣裙"),
        ("微信支付和支付宝", "支付宝"),
        ("他在圖書館看書", "圖書館"),
    ],
)
def test_everyday_words_are_whole_at_the_coarse_grain(model, text, word):
    assert word in words(model, text, grain="coarse")


def test_coarse_words_are_made_of_fine_ones_and_search_gives_both(model):
    chance = random.Random(0)
    for _ in range(50):
        text = "".join(TEXT[at : at + 7] for at in chance.choices(range(len(TEXT)), k=6))
        fine, coarse, search = (
            [(label.start, label.end) for label in model.tag(text, grain=grain)]
            for grain in ("fine", "coarse", "search")
        )
        assert "".join(text[a:b] for a, b in coarse) == "".join(text.split())
        assert {end for _, end in coarse} <= {end for _, end in fine}
        assert search == sorted({*fine, *coarse}, key=lambda span: (span[0], -span[1]))


def test_a_dictionary_entry_is_joined_to_nothing(model):
    assert words(model, "我在北京大学", grain="coarse")[-1] == "北京大学"
    assert words(model, "我在北京大学", grain="coarse", dictionary=["北京"])[-2:] == [
        "北京",
        "大学",
    ]


@pytest.mark.parametrize("grain", ["coarse", "search"])
def test_it_keeps_the_promises(model, grain):
    check(model, [TEXT], grain=grain)


def test_what_has_no_other_grain_says_so(model):
    own = tagstream.train("segment", [["我", "爱", "中国"]], method="hmm")
    with pytest.raises(tagstream.TagstreamError, match="no word list"):
        own.using(grain="coarse")
    with pytest.raises(tagstream.TagstreamError, match="'fine' only"):
        model.using(grain="coarse", steps=True)
