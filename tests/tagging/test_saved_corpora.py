"""Corpora as spreadsheets, pandas and annotation tools save them."""

import json

import pytest

import tagstream
from tagstream import TagstreamError
from tagstream_plugins.tasks.tagging.corpus import read_examples

SENTENCES = [
    [("Ada", "PROPN", "B-PER"), (",", "PUNCT", "O"), ("run", "VERB", "O"), ("!", "PUNCT", "O")],
    [("Tag", "VERB", "O"), ("Tom", "PROPN", "B-PER"), (".", "PUNCT", "O")],
]
TEXTS = ["Ada, run!", "Tag Tom."]


@pytest.fixture
def read(tmp_path):
    def read(content, task, **options):
        content = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / "data").write_text(content, "utf-8")
        examples = read_examples([tmp_path / "data"], task, **options)
        return [(e.text, [(e.text[a:b], tag) for a, b, tag in e.spans]) for e in examples]

    return read


def table(header, pattern, gap=""):
    lines, row = [header], 0
    for number, sentence in enumerate(SENTENCES, 1):
        for place, (word, pos, ner) in enumerate(sentence):
            first = "" if place else f"Sentence: {number}"
            word = f'"{word}"' if word == "," and "," in pattern else word
            values = {"word": word, "pos": pos, "ner": ner, "first": first}
            lines.append(pattern.format(**values, number=number, place=place, row=row))
            row += 1
        lines[-1] += gap
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        table("sentence_id,word,pos", "{number},{word},{pos}"),
        table("tag,token", "{pos},{word}", "\n"),
        table("tag,token", "{pos},{word}"),
        table(",word,tag", "{row},{word},{pos}"),
        table(",word,tag", "{place},{word},{pos}"),
        table("\tword\ttag", "{row}\t{word}\t{pos}"),
        table("Sentence #,Word,POS,Tag", "{first},{word},{pos},{ner}"),
        table("id;Lemma;Form;UPOS;;", "{number};x;{word};{pos};;"),
        table("Our corpus,,\n,,\nsent,Token,Label", "{number},{word},{pos}", "\n,,"),
        table("sentence,word,pos", "{number},{word},{pos}").replace("\n1,run", "\n,,\n1,run"),
        table("pos word", "{pos} {word}", "\n"),
    ],
)
def test_columns_are_chosen_by_their_header(read, content):
    tagged = [[(word, pos) for word, pos, _ in sentence] for sentence in SENTENCES]
    assert read(content, "pos") == list(zip(TEXTS, tagged, strict=True))
    assert [len(words) for _, words in read(content, "segment")] == [4, 3]
    assert read(content + content.split("\n", 2 * content.startswith("Our"))[-1], "pos")[2:] == (
        read(content, "pos")
    )


@pytest.mark.parametrize(
    "content",
    [
        table("Sentence #,Word,POS,Tag", "{first},{word},{pos},{ner}"),
        table("ner\tchunk\ttoken", "{ner}\tB-NP\t{word}", "\n"),
    ],
)
def test_names_come_from_their_own_column(read, content):
    assert read(content, "names") == [
        (TEXTS[0], [("Ada", "PERSON")]),
        (TEXTS[1], [("Tom", "PERSON")]),
    ]


def test_a_header_of_unusual_names_is_not_learnt(read):
    content = "word,wortart\n" + "Hund,NN\nbellt,VV\n\n" * 10
    assert read(content, "pos") == [("Hund bellt", [("Hund", "NN"), ("bellt", "VV")])] * 10
    content = "Tag,Wort\n" + "NN,Hund\nVV,bellt\n\n" * 10
    assert read(content, "pos") == [("Hund bellt", [("Hund", "NN"), ("bellt", "VV")])] * 10
    assert read("Tag,NN\n" + "Hund,NN\n" * 20, "pos")[0][0].startswith("Tag Hund")
    content = "Wortart,Wort\nNN,Hund\nVV,bellt\n"
    assert read(content, "pos", text_column="wort")[0][0] == "Hund bellt"
    assert read("word\tNN\nis\tVB\nout\tRP\n", "pos")[0][0] == "word is out"


def test_of_two_columns_that_could_be_the_tag_an_option_chooses(tmp_path):
    (tmp_path / "data.csv").write_text(table("word,pos,tag", "{word},{pos},x{pos}", "\n"))
    with pytest.raises(TagstreamError, match=r"--tag-column with one of: 'pos', 'tag'"):
        tagstream.train("pos", tmp_path / "data.csv", method="hmm")
    model = tagstream.train("pos", tmp_path / "data.csv", method="hmm", tag_column="tag")
    assert [label.tag for label in model.tag("Tag Tom.")] == ["xVERB", "xPROPN", "xPUNCT"]


@pytest.mark.parametrize(
    ("content", "task", "complaint"),
    [
        (table("sentence_id,word,pos", "{number},{word},{pos}"), "names", "no column seems"),
        (table("sentence_id,pos", "{number},{pos}"), "pos", "no column seems to hold the tokens"),
        ("sentence_id,word,pos\n", "pos", "no column seems to hold the tags"),
        (table("word,tag", "{word},{ner}"), "pos", "these tags mark spans"),
        ("text,label\nI like it a lot,good\nNot for me at all,bad\n", "pos", "whole texts"),
        ("word,tag\na,X\nb,X\nc,X\n1,000,NUM\n", "pos", "data:5: expected 2 columns"),
        ("id,word,tag\n1,a,X\n2,b,X\n3,,X\n", "pos", "data:4: the token or its tag is missing"),
    ],
)
def test_a_table_that_cannot_teach_the_task_is_refused(read, content, task, complaint):
    with pytest.raises(TagstreamError, match=complaint):
        read(content, task)


EMOJI = "😀😀😀😀 Ann saw Bob"  # the UTF-16 offsets of Ann are the code points of "saw"
ANN = {"start": 9, "end": 12, "text": "Ann", "labels": ["PER"]}
PROOF = {"text": "😀 Hello Maria", "label": [[9, 14, "PER"]]}


@pytest.mark.parametrize(
    "record",
    [
        {"text": EMOJI, "label": [[9, 12, "PER"]]},
        {"text": EMOJI, "entities": [{"start_offset": 9, "end_offset": 12, "label": "PER"}]},
    ],
)
def test_doccanos_offsets_never_teach_another_word(read, record):
    with pytest.raises(TagstreamError, match=r"data:1: .* UTF-16 .* --offsets"):
        read([record], "names")
    assert read([record], "names", offsets="utf-16") == [(EMOJI, [("Ann", "PERSON")])]
    assert read([record], "names", offsets="code-points") == [(EMOJI, [("saw", "PERSON")])]
    assert [spans for _, spans in read([record, PROOF], "names")] == [
        [("Maria", "PERSON")],
        [("Ann", "PERSON")],
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"text": "😀 Ann left", "label": [[3, 6, "PER"]]},
        {"text": "😀 Ann left", "label": [[2, 5, "PER"]]},
        {"text": "Ann left", "label": [[0.0, 3.0, "PER"]]},
        {"text": EMOJI, "spans": [{"start": 5, "end": 8, "label": "PER"}]},
        {"text": EMOJI, "spans": {"sc": [{"start": 5, "end": 8, "label": "PER"}]}, "ents": []},
        {"text": EMOJI, "spans": {"sc": []}, "ents": [{"start": 5, "end": 8, "label": "PER"}]},
        {"id": 1, "source": "web", "review": EMOJI, "people": [ANN]},
        {
            "data": {"text": "A title", "body": EMOJI},
            "annotations": [{"result": [{"type": "labels", "value": ANN}]}],
        },
    ],
)
def test_each_tools_export_gives_the_name(read, record):
    assert read([record], "names")[0][1] == [("Ann", "PERSON")]


def test_spacys_groups_and_tokens(read):
    tokens = [(0, 3, "PROPN"), (4, 7, "PROPN"), (8, 9, "SPACE"), (9, 12, "VERB")]
    doc = {
        "text": "Ann Lee  ran",
        "tokens": [{"start": start, "end": end, "pos": pos} for start, end, pos in tokens],
        "spans": {
            "people": [{"start": 0, "end": 7, "label": "PER", "kb_id": ""}],
            "surnames": [{"start": 4, "end": 7, "label": "SURNAME", "kb_id": ""}],
        },
    }
    saved = json.dumps(doc, indent=2)
    with pytest.raises(TagstreamError, match=r"overlaps.*--tag-column"):
        read(saved, "names")
    assert read(saved, "names", tag_column="people")[0][1] == [("Ann Lee", "PERSON")]
    assert read(saved, "pos")[0][1] == [("Ann", "PROPN"), ("Lee", "PROPN"), ("ran", "VERB")]
