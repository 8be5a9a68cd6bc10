import random
import re

import pytest

import tagstream
from tagstream import TagstreamError
from tagstream_plugins.tasks.tagging.dictionary import read_entries

LETTERS = "天地人和山水"


@pytest.fixture(
    scope="module",
    params=[("segment", "rnn"), ("segment", "hmm"), ("segment", "words"), ("pos", "hmm")],
    ids="-".join,
)
def model(request):
    task, method = request.param
    chance = random.Random(0)
    words = {"天": "N", "地人": "N", "和": "V", "山水天": "V", "人": "V", "水地": "N", "Pad": "N"}
    data = [chance.choices(list(words.items()), k=6) for _ in range(60)]
    return tagstream.train(task, data, method=method, **{"epochs": 2} if method == "rnn" else {})


def matches(entries, text):
    """Python's alternation takes the first that fits, so the longest go first."""
    pattern = "|".join(entry.replace(" ", " +") for entry in sorted(entries, key=len)[::-1])
    return {match.span() for match in re.finditer(pattern, text)}


def test_entries_win_leftmost_then_longest_however_the_text_is_cut(model):
    chance = random.Random(1)
    for _ in range(150):
        entries = [
            " ".join("".join(chance.choices(LETTERS + " ", k=chance.randint(1, 4))).split()) or "天"
            for _ in range(chance.randint(1, 12))
        ]
        text = "".join(chance.choices([*LETTERS * 4, " ", " ", "\n", "\n\n"], k=60))
        chosen = model.using(dictionary=entries, max_lag=chance.choice([0, 1, 16]))
        labels = chosen.tag(text)
        expected = matches(entries, text)
        assert expected <= {(label.start, label.end) for label in labels}
        assert "".join("".join(label.text.split()) for label in labels) == "".join(text.split())
        if model.parts[-1].unspaced:
            assert all((w.start, w.end) in expected for w in labels if len(w.text.split()) > 1)

        stream, streamed, at = chosen.stream(), [], 0
        while at < len(text):
            size = chance.randint(1, 4)
            streamed += stream.feed(text[at : at + size])
            stream.pending()
            at += size
        assert streamed + stream.close() == labels


def test_the_wait_counts_as_look_ahead(model):
    chosen = model.using(dictionary=["天地人和山水天地"], max_lag=0)
    assert chosen.look_ahead == model.look_ahead + 8
    stream, marked = chosen.stream(steps=True), 0
    for count, letter in enumerate("山天地人和山水天山" * 5):
        marked += len(stream.feed(letter))
        assert count - marked <= chosen.look_ahead + model.options.max_lag


def test_it_belongs_to_the_stream(model, tmp_path):
    before = model.tag("天地人和")
    with_it, without = model.stream(dictionary=["天地人和"]), model.stream()
    assert [label.text for label in with_it.feed("天地人和") + with_it.close()] == ["天地人和"]
    assert without.feed("天地人和") + without.close() == before
    model.using(dictionary=["天地人和"]).save(tmp_path / "saved")
    assert tagstream.load(tmp_path / "saved").tag("天地人和") == before


def test_it_is_compiled_once(model):
    first, second = (model.using(dictionary=["天地", "山水"]).pipeline for _ in range(2))
    [(one, other)] = [(a, b) for a, b in zip(first, second, strict=True) if a.name == "dictionary"]
    assert one.trie is other.trie


def test_a_file_saved_on_windows(model, tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeff和山 3 n\r\n\r\nNova Pad\r\n".encode())
    labels = model.tag("和山Nova Pad", dictionary=tmp_path / "words.txt")
    assert [label.text for label in labels] == ["和山", "Nova Pad"]


def test_an_entry_never_cuts_a_latin_word(model):
    assert [label.text for label in model.tag("Pads", dictionary=["Pad"])] == ["Pads"]


def test_an_entry_can_choose_its_tag():
    data = [[("天地", "N"), ("山水", "V")]] * 5
    model = tagstream.train("pos", data, method="hmm")
    assert [label.tag for label in model.tag("天地山水", dictionary=["天地 V"])] == ["V", "V"]


@pytest.mark.parametrize(
    ("line", "entries"),
    [
        ("云计算 5", ["云计算"]),
        ("创新办 3 i", ["创新办"]),
        ("凱特琳 nz", ["凱特琳"]),
        ("B超 3 n", ["B超"]),
        ("C# 3 nz", ["C#"]),
        ("Edu Trust认证 2000", ["Edu Trust认证"]),
        ("  Nova   Pad ", ["Nova Pad"]),
        ("华为 Mate", ["华为 Mate"]),
        ("machine learning", ["machine learning"]),
        ("Nova Pad 10 nz", ["Nova Pad"]),
        ("iPhone 15", ["iPhone 15", "iPhone"]),
        ("iPhone 15\t9", ["iPhone 15"]),
        ("今天天气 0", []),
    ],
)
def test_jiebas_format(line, entries):
    assert [word for word, _ in read_entries([line], ["WORD"])] == entries


def test_an_entry_longer_than_any_word_is_refused(model):
    with pytest.raises(TagstreamError, match="line 2 is over 64"):
        model.using(dictionary=["天", "天" * 65])


def test_all_of_jiebas_dictionary(model, shared):
    chosen = model.using(dictionary=shared / "data/text/open/zh/jieba-dict/dict.txt.gz")
    words = [label.text for label in chosen.tag("中华人民共和国万岁")]
    assert words == ["中华人民共和国", "万岁"]
