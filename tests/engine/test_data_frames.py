import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tagstream
from tagstream import Label, TagstreamError
from tagstream.pipeline.labels import Labels

TEXT = "We thanked Sarah Miller and Tom."


@pytest.fixture(scope="module")
def names():
    return tagstream.load("en-names")


def test_columns_hold_what_the_labels_do(names):
    stream = names.stream()
    stream.feed("It was late. " * 20)
    for labels in (names.tag(TEXT), stream.feed(TEXT * 9), Labels(names.tag(TEXT))):
        rows = [msgspec.structs.asdict(label) for label in labels]
        assert [row.pop("extra") for row in rows][:2] == [{}, {}]
        assert pd.DataFrame(labels.columns()).to_dict("records") == rows
        assert pa.table(labels.columns()).to_pylist() == rows
    assert list(pd.DataFrame(names.tag("").columns())) == list(rows[0])


def test_extras_become_columns():
    labels = Labels(
        [Label("a", "X", 0.5, 1.0, extra={"tag": 1, "n": 2}), Label("b", "Y", 1.0, 2.0)]
    )
    table = pa.table(labels.columns()).select(["tag", "start", "extra_tag", "n"])
    assert list(table.to_pydict().values()) == [["X", "Y"], [0.5, 1.0], [1, None], [2, None]]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_missing_value_has_no_labels(names, jobs):
    texts = [TEXT, None, "Ask Maria."] * 30
    expected = [names.tag(text or "") for text in texts]
    columns = [pd.Series(texts, dtype=kind) for kind in (None, object, "string", "category")]
    for column in (*columns, pa.chunked_array([texts]), [text or np.nan for text in texts]):
        assert list(names.tag_many(column, jobs)) == expected


def test_a_bad_value_is_named_by_its_row(names):
    results = names.tag_many(pd.Series([TEXT, None, 7], index=[10, 20, 30]))
    assert [next(results), next(results)] == [names.tag(TEXT), []]
    with pytest.raises(TagstreamError, match=r"^Row 30: .*not int"):
        next(results)
    with pytest.raises(TagstreamError, match=r"^Row 1: "):
        list(names.tag_many([TEXT, b"bytes"]))
    with pytest.raises(TagstreamError, match="one column"):
        names.tag_many(pd.DataFrame({"text": [TEXT]}))
