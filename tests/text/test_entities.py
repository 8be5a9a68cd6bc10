"""Users' cases for the shipped English taggers."""

import pytest

import tagstream

MEETING = "Tim Cook of Apple met Wells Fargo and Morgan Stanley in Paris."


@pytest.fixture(scope="module")
def model():
    return tagstream.load("en-entities")


def test_organisations_are_not_taken_for_people(model):
    assert [(label.text, label.tag) for label in model.tag(MEETING)] == [
        ("Tim Cook", "PERSON"),
        ("Apple", "ORG"),
        ("Wells Fargo", "ORG"),
        ("Morgan Stanley", "ORG"),
        ("Paris", "PLACE"),
    ]


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_any_case(model, case):
    labels = model.tag(case("Yesterday Maria Gonzalez flew from New York to work for Microsoft."))
    found = [(label.text.title(), label.tag) for label in labels]
    assert found == [("Maria Gonzalez", "PERSON"), ("New York", "PLACE"), ("Microsoft", "ORG")]


@pytest.mark.parametrize("text", ["", "???", "We ate French bread on Monday.", "Turn the light on"])
def test_nothing_is_found_where_there_is_no_name(model, text):
    assert model.tag(text) == []


def test_a_commands_verb():
    assert tagstream.load("en-pos").tag("Water the plants.")[0].tag == "VERB"
