"""Users' cases for text streams and for finding names, on the shipped model."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

import tagstream


@pytest.fixture(scope="module")
def model():
    return tagstream.load("en-names")


def texts(labels):
    return [label.text for label in labels]


def test_the_first_example(model):
    (name,) = model.tag("GTC is hosted by Jensen Huang.")
    assert (name.text, name.tag, name.start, name.end) == ("Jensen Huang", "PERSON", 17, 29)
    marks = model.tag("GTC is hosted by Jensen Huang.", steps=True)
    assert " ".join(label.tag for label in marks) == "0 0 0 0 1 1 0"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("please send the invoice to maria gonzalez today", ["maria gonzalez"]),
        ("PLEASE SEND IT TO MARIA GONZALEZ TODAY", ["MARIA GONZALEZ"]),
        (
            "We hired Anne-Marie O'Connor and Luis García-Ruiz.",
            ["Anne-Marie O'Connor", "Luis García-Ruiz"],
        ),
        ("I borrowed Peter Walsh's bike.", ["Peter Walsh"]),
        ("I borrowed Peter Walsh’s bike.", ["Peter Walsh"]),
        ("It was signed by Maria\r\nLopez on Monday.", ["Maria\r\nLopez"]),
        ("Thanks to @JohnReed77 and @github for the @property fix", ["JohnReed77"]),
        ("", []),
        ("   ", []),
        ("???", []),
    ],
)
def test_names(model, text, names):
    assert texts(model.tag(text)) == names


def test_a_name_split_anywhere_comes_out_once_and_whole(model):
    text = "I met Maria Lopez today."
    assert texts(model.tag(text)) == ["Maria Lopez"]
    for first in range(len(text)):
        for second in range(first, len(text)):
            stream = model.stream()
            chunks = text[:first], text[first:second], text[second:]
            found = [label for chunk in chunks for label in stream.feed(chunk)]
            assert found + stream.close() == model.tag(text)


def test_offsets_are_code_points(model):
    (name,) = model.tag("🎉🎉 Thanks to Maria Lopez.")
    assert (name.start, name.end) == (13, 24)


def test_windows_line_ends_get_no_tag():
    words = tagstream.load("en-pos").tag("Dogs bark.\r\nCats sleep.\r\n")
    assert texts(words) == ["Dogs", "bark", ".", "Cats", "sleep", "."]
    assert (words[3].start, words[3].end) == (12, 16)


def test_a_doubtful_name_has_less_confidence(model):
    found = {label.text: label.confidence for label in model.tag("Mr. John Reed met April in May.")}
    assert 0 <= found.get("April", 0) < found["John Reed"] <= 1


def test_threads_share_a_model(model):
    def run(chunks):
        stream = model.stream()
        return [label for chunk in chunks * 300 for label in stream.feed(chunk)] + stream.close()

    inputs = [["Ask Maria ", "Lopez. "], ["It is ", "raining. "]] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, inputs)) == [model.tag("".join(c) * 300) for c in inputs]


@pytest.mark.parametrize("piece", ["w{} ", "x{}", " " * 8, "Ann{:.0f} Lee "])
def test_memory_is_flat(model, piece):
    stream, sizes = model.stream(), []
    tracemalloc.start()
    for block in range(40):
        stream.feed("".join(piece.format(block * 5000 + n) for n in range(5000)))
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[3] < 20_000


def test_an_endless_span_is_cut():
    model = tagstream.train("names", [[("a", "B-X"), *[("a", "I-X")] * 200]] * 3, method="hmm")
    assert [len(label.text.split()) for label in model.tag("a " * 150)] == [64, 64, 22]
