"""The writer and the restorer, given any labels at all: no model is needed to be exact."""

import csv
import io
import json
import random
import re

import pytest

from tagstream import Label
from tagstream_plugins.redaction.numbering import Numbering
from tagstream_plugins.redaction.restoring import Restorer, restore
from tagstream_plugins.redaction.writer import Writer

TAGS = ["PERSON", "PERSON", "PHONE", "SECRET", "ADDRESS", "my tag"]
WORDS = ["Maria", "Lopez", "maria", "José", "王小明", "🎉", "O'Neil", "4155550123", "-7.5e3", "x"]
FORMS = r"[PERSON_1] PERSON_2 [Person_1] \[PERSON\_1\] [PHONE_1] PERSON_1_2 \\[PHONE\\_2\\]"
SIGNS = r'" " " \ \" \n \u00e9 \u00 [ ] { } {" ": ", [" "] , : ; | _ _1 PERSON [PERSON_ true'
PIECES = [*WORDS, *FORMS.split(), *SIGNS.split(), "[PERSON 1]", " ", " ", " ", "\n", "\r\n", "\t"]


def cut(text, rng):
    most, at = rng.choice([1, 3, 8, 50]), 0
    while at < len(text):
        size = rng.randint(0, most)
        yield text[at : at + size]
        at += size


def any_labels(text, rng):
    labels, at = [], rng.randrange(12)
    while at < len(text):
        end = min(at + rng.choice([1, 2, 5, 10, 25]), len(text))
        labels.append(Label(text[at:end], rng.choice(TAGS), at, end, 0.5))
        at = end + rng.choice([0, 1, 3, 10, 30])
    return labels


def written(text, labels, mapping=None, rng=None):
    """With `rng`, in chunks, each label coming some time after its text."""
    writer = Writer(None if mapping is None else Numbering(mapping))
    out, fed, waiting, settled = "", 0, list(labels), 0
    for chunk in cut(text, rng) if rng else ():
        fed += len(chunk)
        reach = fed - rng.randrange(6)
        ready = [label for label in waiting if label.end <= reach]
        waiting = waiting[len(ready) :]
        settled = max(settled, min(reach, waiting[0].start) if waiting else reach)
        out += writer.write(chunk, ready, settled)
    return out + writer.write(text[fed:], waiting, len(text), final=True)


def marked(source):
    """A text and its labels, from one with «TAG findings» marked."""
    text, labels = "", []
    for plain, tag, finding in re.findall(r"([^«]*)(?:«(\w+) ([^»]*)»)?", source):
        text += plain + finding
        if tag:
            sure = 0.95 if tag == "PERSON" else 1.0
            labels.append(Label(finding, tag, len(text) - len(finding), len(text), sure))
    return text, labels


def check(text, labels, rng, mapping):
    """Chunking does not matter, entries do not change, and restoring gives the text back."""
    before, twin = dict(mapping), dict(mapping)
    masked = written(text, labels, mapping)
    assert written(text, labels, twin, rng) == masked and twin == mapping, text
    assert before.items() <= mapping.items()
    assert "".join(restore(masked, mapping)) == text, masked
    assert "".join(restore(cut(masked, rng), mapping)) == text, masked
    plain = written(text, labels)
    assert written(text, labels, rng=rng) == plain, text
    return masked, plain


def any_text(rng, most=40):
    return "".join(rng.choices(PIECES, k=rng.randrange(most)))


def any_data(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 4)
    if kind == 0:
        return rng.choice([None, True, False, 4155550123, -12, 0.5, 4155550123.0, 1e300])
    if kind < 4:
        return any_text(rng, 6)
    if kind == 4:
        return [any_data(rng, depth + 1) for _ in range(rng.randrange(4))]
    keys = rng.sample(["name", "Max", "first name", "é", "a,b", "7"], rng.randrange(4))
    data = {key: any_data(rng, depth + 1) for key in keys}
    return data if kind == 5 else json.dumps(data)


def shape(data):
    if isinstance(data, dict):
        return [(key, shape(value)) for key, value in data.items()]
    return [shape(item) for item in data] if isinstance(data, list) else "value"


def test_any_text_is_restored():
    rng = random.Random(1)
    for _ in range(500):
        mapping, turns = {}, []
        for text in any_text(rng), any_text(rng), any_text(rng):
            turns.append((text, check(text, any_labels(text, rng), rng, mapping)[0]))
        for text, masked in turns:  # with all that was added later
            assert "".join(restore(masked, mapping)) == text


def test_json_lines_and_json_stay_valid_with_their_keys():
    rng = random.Random(2)
    for _ in range(600):
        records = [[any_data(rng), any_data(rng)] for _ in range(rng.choice([1, 3]))]
        layout = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice([None, (",", ":")])}
        indent = rng.choice([None, 2]) if len(records) == 1 else None
        text = "\n".join(json.dumps(record, indent=indent, **layout) for record in records)
        labels = [label for label in any_labels(text, rng) if starts_inside(text, label)]
        for masked in check(text, labels, rng, {}):
            lines = [masked] if indent else masked.split("\n")
            assert shape(list(map(json.loads, lines))) == shape(records), (text, masked)


def starts_inside(text, label):
    """Not over a document's first bracket: until that, nothing says that it is JSON."""
    return label.start > 0 and "\n[" not in text[label.start - 1 : label.end]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_table_keeps_its_rows_and_columns(delimiter):
    rng = random.Random(3)
    cells = [*WORDS, "", " Lopez", "Lopez, Maria", 'a "b" c', "1;2", "two\nlines", "[41555, 50123]"]
    for _ in range(150):
        rows = [["name", "home town", "phone"], *(rng.choices(cells, k=3) for _ in range(5))]
        file, quoting = io.StringIO(), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
        text = file.getvalue()
        labels = [label for label in any_labels(text, rng) if label.start > text.index("\n")]
        for masked in check(text, labels, rng, {}):
            read = csv.reader(io.StringIO(masked, newline=""), delimiter=delimiter, strict=True)
            assert [len(row) for row in read] == [3] * 6, (text, masked)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r'{"a":"Hi\n«EMAIL anna@example.com»"}', r'{"a":"Hi\n[EMAIL]"}'),
        (r'{"a":"Hi\«EMAIL nanna@example.com»"}', '{"a":"Hi[EMAIL]"}'),
        ('{"phone": «PHONE 4155550123»}', '{"phone": "[PHONE]"}'),
        ('{"phone": «PHONE 4155550123».0}', '{"phone": "[PHONE]"}'),
        (r'{"a": "{\"phone\": «PHONE 4155550123»}"}', r'{"a": "{\"phone\": \"[PHONE]\"}"}'),
        (r'{"name":"«PERSON Jos\u00e9 Garc\u00eda»"}', '{"name":"[PERSON]"}'),
        ('{"«PERSON Max»": 3}', '{"Max": 3}'),
        ('{"«EMAIL a@b.org»": 1, "«EMAIL c@d.org»": 2}', '{"[EMAIL_1]": 1, "[EMAIL_2]": 2}'),
        ('{"«PERSON Max»", "b"}', '{"[PERSON]", "b"}'),
        ('{"a":"«ADDRESS 1 Elm St","city":"Ely»"}', '{"a":"[ADDRESS]","city":"[ADDRESS]"}'),
        ("[«PERSON Maria Lopez»] [«IP ::1»] [«PHONE 415-555-0123»]", "[[PERSON]] [[IP]] [[PHONE]]"),
        ("Hi, Jo\nI live at «ADDRESS 4 Elm Lane, Apt 3B, Ely».", "Hi, Jo\nI live at [ADDRESS]."),
        ("Pay with «CARD 4111,1111,1111,1111».", "Pay with [CARD]."),
        ("«PERSON Lopez,Maria»,7", "[PERSON],[PERSON],7"),
        ('id,name\n1,"«PERSON Lopez, Maria»"', 'id,name\n1,"[PERSON]"'),
        ("id, road, town\n1, «ADDRESS Elm St, Ely»", "id, road, town\n1, [ADDRESS], [ADDRESS]"),
        ("met «PERSON Maria \r\n Lopez»", "met [PERSON] \r\n [PERSON]"),
        ("«SECRET -----BEGIN KEY-----\nabc\n-----END KEY-----»\n", "[SECRET]\n"),
        ("password «SECRET a,b;c|d»", "password [SECRET]"),
    ],
)
def test_what_is_written(source, expected):
    assert check(*marked(source), random.Random(4), {})[1] == expected


@pytest.mark.parametrize("unit", ["[", '["', '{"a":"', "\\", "A", "A\\_", "1", '["\\"', "[A_1"])
def test_what_is_held_stays_small(unit):
    writer, restorer = Writer(Numbering({})), Restorer({"[A_1]": "1", '"[A_1]"': "1"})
    chunk, out, back = unit * 100, 0, 0
    for number in range(1, 100):
        out += len(writer.write(chunk, [], number * len(chunk)))
        back += len(restorer.feed(chunk))
    assert len(writer.held) < 300 and out > 98 * len(chunk) - 300 and back > 90 * 100


def test_spellings_of_one_thing_share_a_number():
    source = (
        "«PERSON Maria Lopez» «PERSON Lopez» «PERSON MARÍA LÓPEZ» «PERSON Juan Lopez»"
        " «PERSON lopez» «PERSON Lopez» «PHONE (415) 555-0123» «PHONE 415.555.0123»"
        " «PERSON 王小明» «PERSON 小明»"
    )
    assert written(*marked(source), {}) == (
        "[PERSON_1] [PERSON_1_2] [PERSON_1_3] [PERSON_2] [PERSON_1_4]"
        " [PERSON_1_2] [PHONE_1] [PHONE_1_2] [PERSON_3] [PERSON_3_2]"
    )


def test_a_map_holds_plain_values_for_a_reply_in_prose():
    mapping = {}
    written(*marked(r'{"name": "«PERSON Jos\u00e9»", "phone": «PHONE 4155550123»}'), mapping)
    reply = 'Call "[PERSON_1]" on "[PHONE_1]": {"[PHONE_1]": "on \\"[PHONE_1]"}'
    expected = 'Call "José" on "4155550123": {"4155550123": "on \\"4155550123"}'
    assert "".join(restore(list(reply), mapping)) == expected


@pytest.mark.parametrize(
    "form", ["PERSON_1", "[Person_1]", r"\[PERSON\_1\]", r"[PERSON\_1]", "[PERSON 1]"]
)
def test_a_rewritten_placeholder_is_restored(form):
    reply = f"{form}'s, **{form}** 请{form}好 {form}"
    for chunks in [reply], list(reply):
        assert "".join(restore(chunks, {"[PERSON_1]": "Jo"})) == "Jo's, **Jo** 请Jo好 Jo"


def test_other_words_are_not_restored():
    reply = r"person_1 MY_PERSON_1 PERSON_1a [PERSON_12] Person 1 [PERSON_"
    assert "".join(restore(list(reply), {"[PERSON_1]": "Jo"})) == reply
    assert "".join(restore(r"C:\Users\[PERSON_1]\a", {"[PERSON_1]": "Jo"})) == r"C:\Users\Jo\a"


def test_a_value_is_escaped_in_a_json_string_only():
    value = 'a"b\\c\nd'
    data = {"x": ["[SECRET_1]", json.dumps({"y": "\nSECRET_1"})]}
    before, _, after = "".join(
        restore(list(f'He said, "[SECRET_1]". ```json\n{json.dumps(data)}'), {"[SECRET_1]": value})
    ).partition("```json")
    assert before == f'He said, "{value}". '
    assert json.loads(after) == {"x": [value, json.dumps({"y": "\n" + value})]}


def test_the_restorer_holds_only_what_may_be_a_placeholder():
    chunks = ["I", " met", " NASA", " [x", '"', " PER", "SON_1", " ok"]
    pieces = ["I", " met", " NASA", " [x", '"', " ", "Jo ok"]
    assert list(restore(chunks, {"[PERSON_1]": "Jo"})) == pieces
