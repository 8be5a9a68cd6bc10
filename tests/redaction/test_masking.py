"""Whole values, log records, and real traffic through the shipped model."""

import csv
import io
import json
import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import tagstream
from tagstream import TagstreamError, mask, unmask


def there_and_back(text):
    mapping = {}
    masked = "".join(tagstream.redact(list(text), mapping=mapping))
    assert masked == mask(text, {})
    assert "".join(tagstream.restore(list(masked), mapping)) == text
    return masked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r'{"a":"Hi\nanna@example.com"}', r'{"a":"Hi\n[EMAIL]"}'),
        ('{"phone": 4155550123}', '{"phone": "[PHONE]"}'),
    ],
)
def test_json_goes_on_parsing(text, expected):
    assert mask(text) == expected == there_and_back(text).replace("_1", "")


@pytest.mark.parametrize(
    "text",
    [
        "Will Chen joined. Will you call him?",
        "Ms. Miller is the sister of David Miller.",
        "Hi, I'm Tom. My manager is Tom Baker.",
        'alice = User("Alice")',
        r'{"name":"Jos\u00e9 Garc\u00eda"}',
        r'{"arguments": "{\"name\": \"John Smith\"}"}',
        "GET /find?name=John%20Smith",
        r"C:\Users\John Smith\tax.pdf",
        "Jos&eacute; Garc&iacute;a",
    ],
)
def test_restoring_gives_back_the_input(text):
    there_and_back(text)


def test_a_table_keeps_its_columns():
    text = 'first,last,address,phone\r\nMaria,Lopez,"4 Elm St, Ely, OH 43215",415-555-0123\r\n'
    header, row = csv.reader(io.StringIO(there_and_back(text)))
    assert header == ["first", "last", "address", "phone"]
    assert len(row) == 4 and row[3] == "[PHONE_1]"


def test_data_keeps_its_shape():
    data = {
        "to": ("jo@example.com", None, True),
        "phone": 4155550123,
        7: [np.float32(0.5), {"note": 'Say "hi" to Maria Lopez.\n'}],
        "al@example.com": json.dumps({"phone": 4155550124}),
    }
    mapping = {}
    masked = mask(data, mapping)
    assert masked == {
        "to": ("[EMAIL_1]", None, True),
        "phone": "[PHONE_1]",
        7: [0.5, {"note": 'Say "hi" to [PERSON_1].\n'}],
        "[EMAIL_2]": '{"phone": "[PHONE_2]"}',
    }
    assert unmask(masked, mapping) == data
    assert unmask(json.loads(json.dumps(masked["to"])), json.loads(json.dumps(mapping)))[0] == (
        "jo@example.com"
    )


@pytest.mark.parametrize("kind", [object, "string"])
def test_a_column_shares_a_map(kind):
    notes = pd.Series(["Ask Maria Lopez.", None, "Ask John Reed.", "Maria Lopez left."], dtype=kind)
    mapping = {}
    masked = notes.map(lambda note: mask(note, mapping))
    assert masked.dropna().tolist() == ["Ask [PERSON_1].", "Ask [PERSON_2].", "[PERSON_1] left."]
    assert masked.map(lambda note: unmask(note, mapping)).dropna().tolist() == [*notes.dropna()]
    assert notes.map(mask)[2] == "Ask [PERSON]."
    mapping.clear()
    assert mask("Ask John Reed.", mapping) == "Ask [PERSON_1]."


def test_what_a_map_holds_goes_again_with_no_cue():
    mapping = {"[SECRET_1]": "green tea", "[PERSON_1]": "Xyl Table"}
    text = "We had green tea with Xyl Table."
    assert mask(text, mapping) == "We had [SECRET_1] with [PERSON_1]."
    assert "".join(tagstream.redact(text, mapping=mapping)) == mask(text, mapping)


def test_threads_share_a_map():
    texts, mapping = [f"jo{number % 150}@example.com" for number in range(300)], {}
    with ThreadPoolExecutor(4) as pool:
        masked = list(pool.map(lambda text: mask(text, mapping), texts))
    assert unmask(masked, mapping) == texts and len(mapping) == 150


@pytest.mark.parametrize("value", [b"jo@example.com", [{"jo@example.com"}], {(1, 2): 3}])
def test_what_cannot_be_read_is_refused(value):
    with pytest.raises(TagstreamError, match="JSON-like"):
        mask(value)


def test_a_log_record_is_redacted_whole(capsys):
    logger, handler = logging.Logger("app"), logging.StreamHandler(out := io.StringIO())
    handler.setFormatter(tagstream.RedactingFormatter("%(who)s: %(message)s", numbered=True))
    logger.addHandler(handler)
    address = "@".join(["jo", "example.com"])
    try:
        raise KeyError(address)
    except KeyError:
        logger.exception("No mail for %s", "Maria Lopez", extra={"who": "al@example.com"})
    logger.error("%d is no number", address, extra={"who": "me"})
    first, *_, last, unformatted = out.getvalue().splitlines()
    assert (first, last) == ("[EMAIL_1]: No mail for [PERSON_1]", "KeyError: '[EMAIL_2]'")
    assert "'%d is no number' with ('[EMAIL_2]',)" in unformatted
    assert "example" not in out.getvalue() + capsys.readouterr().err
