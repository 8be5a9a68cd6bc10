import gzip
import json
import re

import pytest

from tagstream import TagstreamError
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples

TEXT = "Ada Byron met Tom."
PEOPLE = [(0, 9, "PERSON"), (14, 17, "PERSON")]
WORDS = ["Ada", "Byron", "met", "Tom", "."]


def columns(tags, pattern="{word}\t{tag}"):
    rows = enumerate(zip(WORDS, tags.split(), strict=True), 1)
    return "".join(pattern.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in rows)


def conllu(*rows):
    return "".join(
        "\t".join([n, form, "_", upos, *"_____", misc]) + "\n"
        for n, form, upos, misc in map(str.split, rows)
    )


def marks(start="start", end="end"):
    return [{start: a, end: b, "label": "PER"} for a, b, _ in PEOPLE]


@pytest.fixture
def read(tmp_path):
    def read(content, task, **options):
        path = tmp_path / "data.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_examples([path], task, **options)

    return read


def pairs(example):
    return [(example.text[start:end], tag) for start, end, tag in example.spans]


IOB2 = "B-PER I-PER O B-PER O"
STUDIO = [{"start": a, "end": b, "text": TEXT[a:b], "labels": ["Person"]} for a, b, _ in PEOPLE]
RESULT = [{"type": "labels", "value": value} for value in STUDIO]
NAME_LAYOUTS = {
    "iob2": columns(IOB2),
    "iob1": columns("I-PER I-PER O I-PER O"),
    "bioes": columns("B-person E-person O S-person O"),
    "bilou": columns("B-PER.NAM L-PER.NAM O U-PER.NAM O"),
    "0/1": columns("1 1 0 1 0", "{word} {tag}"),
    "header": "Token\tTag\n" + columns(IOB2),
    "spreadsheet": columns(IOB2, '"{word}"\t"{tag}"\t'),
    "commas": "token,tag\n" + columns(IOB2, "{word},{tag}") + ",\n",
    "semicolons": columns(IOB2, '"{word}";"NN";"{tag}"'),
    "lower case": columns(IOB2.lower()),
    "bare": columns("PERSON PERSON O PERSON O"),
    "conll2003": "-DOCSTART- -X- -X- O\n\n" + columns(IOB2, "{word} NN I-NP {tag}"),
    "uner": f"# sent_id = 1\n# text = {TEXT}\n" + columns(IOB2, "{n}\t{word}\t{tag}\t-\t-"),
    "conllu": columns(IOB2, "{n}\t{word}" + "\t_" * 7 + "\tNER={tag}"),
    "word/tag": "Ada/B-PER Byron/I-PER met/O Tom/B-PER ./O",
    "doccano": json.dumps({"text": TEXT, "label": PEOPLE}),
    "doccano relations": json.dumps(
        {"text": TEXT, "entities": marks("start_offset", "end_offset")}
    ),
    "prodigy": json.dumps({"text": TEXT, "spans": marks(), "answer": "accept"})
    + '\n{"text": "No.", "answer": "reject"}',
    "spacy doc": json.dumps({"text": TEXT, "ents": marks()}),
    "spacy pair": json.dumps([TEXT, {"entities": PEOPLE}]),
    "label studio": json.dumps(
        [
            {"data": {"text": TEXT}, "annotations": [{"result": RESULT}]},
            {"data": {"text": "Not annotated yet."}, "annotations": []},
        ],
        indent=2,
    ),
    "label studio, short": json.dumps([{"text": TEXT, "label": STUDIO}]),
    "selected spaces": json.dumps({"text": TEXT, "label": [[13, 17, "PER"], [0, 10, "PER"]]}),
}


@pytest.mark.parametrize("layout", NAME_LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_layout_gives_the_same_names(read, layout, encoding):
    [example] = read(NAME_LAYOUTS[layout].replace("\n", "\r\n").encode(encoding), "names")
    assert (example.text, example.spans) == (TEXT, PEOPLE)


@pytest.mark.parametrize(
    "content",
    [
        columns("N N V N P"),
        columns("N N V N P", "{word} {tag} I-NP O"),
        columns("N N V N P", "{n}\t{word}\t_\t{tag}" + "\t_" * 6),
        "Ada/N Byron/N met/V Tom/N ./P",
    ],
)
def test_every_layout_gives_the_same_parts_of_speech(read, content):
    [example] = read(content, "pos")
    assert (example.text, pairs(example)) == (TEXT, list(zip(WORDS, "NNVNP", strict=True)))


@pytest.mark.parametrize(
    "content",
    [
        "我  爱\u3000中国 \n",
        "我\t爱\t中国\n",
        "我/r 爱/v [中国/ns]nt",
        "我\t1\n爱\t1\n中\t0\n国\t1\n",
        "我,S\n爱,S\n中,B\n国,E\n",
        "我 S\n爱 S\n中 B\n国 E\n",
        "我\tPRON\n爱\tVERB\n中国\tPROPN\n",
        "我0\tO\n爱0\tO\n中0\tB-LOC\n国1\tI-LOC\n",
    ],
)
def test_every_layout_gives_the_same_words(read, content):
    [example] = read(content, "segment")
    assert example[:2] == ("我爱中国", [(0, 1, "WORD"), (1, 2, "WORD"), (2, 4, "WORD")])


@pytest.mark.parametrize("content", ["7,Ada,B-PER\n7,ran,O\n", "Day,Close\nMon,1.25\nTue,1.21\n"])
def test_other_tables_are_not_taken_for_tokens_and_tags(read, content):
    with pytest.raises(TagstreamError, match="expected"):
        read(content, "names")


def test_a_comma_can_be_a_token_in_csv(read):
    examples = read('Yes,INTJ\n",",PUNCT\n"1,000",NUM\n,\nNo,INTJ\n', "pos")
    assert list(map(pairs, examples)) == [
        [("Yes", "INTJ"), (",", "PUNCT"), ("1,000", "NUM")],
        [("No", "INTJ")],
    ]


def test_short_sentences_are_not_taken_for_columns(read):
    assert [e.text for e in read("我 来\n你 去\n", "segment")] == ["我来", "你去"]


def test_neighbouring_names_stay_apart(read):
    for tags in ("B-PER B-PER O O O", "I-PER B-PER O O O", "S-PER S-PER O O O"):
        assert pairs(read(columns(tags), "names")[0]) == [("Ada", "PERSON"), ("Byron", "PERSON")]
    [example] = read("王/nr 小明/nr 李/nr 华/nr 到/v", "names")
    assert pairs(example) == [("王小明", "PERSON"), ("李华", "PERSON"), ("到", "v")]


def test_a_hash_sign_can_be_a_token(read):
    assert [e.text for e in read("#fun\tO\nnow\tO\n\n#\tO\n1\tO\n", "names")] == ["#fun now", "#1"]


def test_numbers_as_tokens_are_not_taken_for_an_index(read):
    [example] = read("1 CD O\nman NN B-PER\n", "names")
    assert example[:2] == ("1 man", [(2, 5, "PERSON")])


def test_multiword_tokens_and_empty_nodes(read):
    rows = conllu(
        *("1-2 don't _ _", "1 do AUX _", "2 n't PART _", "2.1 go VERB _"),
        *("3-4 del _ SpaceAfter=No", "3 de ADP _", "4 el DET _", "5 - PUNCT _"),
    )
    expected = [("do", "AUX"), ("n't", "PART"), ("del", "ADP"), ("-", "PUNCT")]
    for comment, text in [
        ("", "don't del-"),
        ("# text = don't  del-\n", "don't  del-"),
        ("# text = something else\n", "don't del-"),
    ]:
        [example] = read(comment + rows, "pos")
        assert (example.text, pairs(example)) == (text, expected)


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ('He said , " I do n\'t ( yet ) . "', 'He said, "I don\'t (yet)."'),
        (
            "Ann 's and the boys ' share is $ 5 , or 2 % !",
            "Ann's and the boys' share is $5, or 2%!",
        ),
        ("我 用 Nova Pad 看 5 部 电影 。", "我用Nova Pad看5部电影。"),
        ("我 有 i P a d", "我有iPad"),
        ("ฉัน รัก เธอ", "ฉันรักเธอ"),
        ("나는 학교에 간다 .", "나는 학교에 간다."),
        ("It is called 北京 in Chinese", "It is called 北京 in Chinese"),
    ],
)
def test_tokens_become_natural_text(tokens, text):
    [example] = read_examples([tokens.split()], "segment")
    assert example.text == text
    assert [word for word, _ in pairs(example)] == tokens.split()


def test_examples_in_memory():
    tagged = list(zip(WORDS, [1, 1, 0, 1, 0], strict=True))
    data = [Example(TEXT, PEOPLE), (TEXT, PEOPLE), (TEXT, {"entities": PEOPLE}), tagged]
    assert [example[:2] for example in read_examples(data, "names")] == [(TEXT, PEOPLE)] * 4


@pytest.mark.parametrize("item", [5, None, ("text", [(0, 2)]), ("text", [(0.5, 2, "X")]), WORDS])
def test_a_wrong_example_is_named(item):
    with pytest.raises(TagstreamError, match=r"^example 2: "):
        read_examples([(TEXT, PEOPLE), item], "names")


def test_folders_and_gzip(tmp_path):
    (tmp_path / "README.md").write_text("About this corpus")
    (tmp_path / ".hidden").write_bytes(b"\0")
    (tmp_path / "Thumbs.db").write_bytes(b"\0")
    (tmp_path / "license.txt").write_text("Free for all")
    (tmp_path / "a.txt").write_text("\nx/X\n")
    (tmp_path / "a.txt~").write_text("old/X\n")
    (tmp_path / "license_plates.txt").write_text("z/Z\n")
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "b.gz").write_bytes(gzip.compress(b"y/Y"))
    (tmp_path / "more" / "back").symlink_to(tmp_path)
    found = [example.where for example in read_examples([tmp_path], "pos")]
    assert found == [
        f"{tmp_path}/{end}" for end in ("a.txt:2", "license_plates.txt:1", "more/b.gz:1")
    ]


GOOD = json.dumps({"text": TEXT, "label": PEOPLE}) + "\n"


@pytest.mark.parametrize(
    ("content", "task", "complaint"),
    [
        (columns(IOB2) + "alone\n", "names", "txt:6: expected 2 columns"),
        ("alone\n" + columns(IOB2), "names", "txt:1: expected 2 columns"),
        (columns(IOB2) * 3 + "Tom\tB_\n", "names", "txt:16: the tag 'B_'"),
        (columns(IOB2, "{tag}\t{word}"), "names", "txt:1: the token must come before"),
        (columns(IOB2), "pos", "txt:1: these tags mark spans"),
        (conllu("1 a X _", "3 b X _"), "pos", "txt:2: expected word number 2"),
        (conllu("1 a X _", "2 b _ _"), "pos", "txt:2: this word has no UPOS"),
        (conllu("1 a X _", "2 b X _", "3-4 cd _ _"), "pos", "txt:3: this multiword token"),
        (conllu("1 a X _", "2 b X _") + "3\tc\n", "pos", "txt:3: expected 10 columns"),
        (conllu("1 a X _"), "names", "marks no names"),
        ("a/X b/X\nc/X d\n", "pos", "txt:2: expected word/tag, found 'd'"),
        ("just some plain words\nand a few more of them\n", "pos", "txt:1: these words have no"),
        ("just some plain words\nand a few more of them\n", "names", "txt:1: these words have no"),
        (GOOD + '{"text": "a', "names", "txt:2: this is not JSON"),
        (GOOD + "[" * 100_000, "names", "txt:2: this JSON is too deep"),
        (GOOD + '{"text": 1}', "names", "txt:2: expected"),
        (GOOD + '{"text": "a", "label": ["positive"]}', "names", "txt:2: expected"),
        (GOOD + '{"text": "a", "label": [[0, 2, "X"]]}', "names", "txt:2: the span 0-2 is not"),
        ('{"text": "ab", "label": [[0, 2, "X"], [1, 2, "X"]]}', "names", "1-2 overlaps"),
        (
            '{"text": "🎉 Al is", "spans": [{"start": 3, "end": 6, "text": "is", "label": "X"}]}',
            "names",
            "the span 3-6 is 'l i', not 'is'",
        ),
        ('{"text": "a", "unheard_of": []}', "names", "no record has spans"),
        ("\n\n", "names", "no labelled text in"),
    ],
)
def test_a_malformed_line_is_named(read, content, task, complaint):
    with pytest.raises(TagstreamError, match=re.escape(complaint)):
        read(content, task)


def test_layout_and_encoding_can_be_given(read):
    [example] = read("1/2 3/4 杯".encode("gbk"), "segment", layout="words", encoding="gbk")
    assert [word for word, _ in pairs(example)] == ["1/2", "3/4", "杯"]
    with pytest.raises(TagstreamError, match="Did you mean 'conllu'"):
        read("", "pos", layout="conll")


@pytest.mark.parametrize(
    ("pattern", "task", "sentences", "spans"),
    [
        ("open/en/ud-ewt/*test*", "pos", 2077, 25094),
        ("open/th/ud-tud/*test*", "segment", 363, 7683),
        ("open/en/uner-ewt/*test*", "names", 2077, 1088),
        ("open/en/wnut17/test*", "names", 1287, 1079),
        ("benchmark-only/en/conll2003/test*", "names", 3453, 5648),
        ("benchmark-only/zh/peoples-daily-199801/test*", "pos", 1949, 103477),
        ("benchmark-only/zh/sighan2005/pku_test*", "segment", 1944, 104372),
    ],
)
def test_public_corpora_have_their_published_sizes(shared, pattern, task, sentences, spans):
    examples = read_examples(list(shared.glob(f"data/text/{pattern}")), task)
    assert (len(examples), sum(len(e.spans) for e in examples)) == (sentences, spans)
