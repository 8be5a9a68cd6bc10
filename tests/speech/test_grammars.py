"""Grammars, on scores made up to spell a sentence exactly. hassil is the oracle."""

import random

import numpy as np
import pytest
from hassil import Intents, recognize
from hassil.sample import sample_intents
from home_assistant_intents import get_intents

import tagstream
from tagstream import TagstreamError
from tagstream.pipeline.part import Steps
from tagstream_plugins.tasks.speech.lexicon import Lexicon


def grammar_of(*sentences, **more):
    return {"intents": {"Do": {"data": [{"sentences": list(sentences)}]}}, **more}


HOME = {
    "language": "en",
    "intents": {
        "Switch": {"data": [{"sentences": ["<turn> ({state};[the] {room} light[s])"]}]},
        "Lock": {
            "data": [
                {
                    "sentences": ["[un]lock {name}"],
                    "requires_context": {"domain": "lock"},
                    "slots": {"secure": True},
                }
            ]
        },
        "Cool": {"data": [{"sentences": ["freezer to {cold}[ degrees]", "quieter by {step:by}"]}]},
    },
    "expansion_rules": {"turn": "(turn|switch)"},
    "lists": {
        "state": {"values": [{"in": "on", "out": 1}, {"in": "(off|out)", "out": 0}]},
        "room": {"values": ["kitchen", {"in": "(living|sitting) room", "out": "lounge"}]},
        "name": {
            "values": [
                {"in": "the gate", "out": "gate", "context": {"domain": "lock"}},
                {"in": "the television", "out": "tv", "context": {"domain": "media"}},
            ]
        },
        "cold": {"range": {"from": -19, "to": 3, "digits": False}},
        "step": {"range": {"from": 10, "to": 30, "step": 10, "multiplier": -1, "digits": False}},
    },
}


@pytest.fixture(scope="module")
def hear(dictation):
    """hear(text, **options): the labels from a perfect acoustic model."""
    lexicon = Lexicon(*dictation.parts[-2:], guessing=True)

    def labels(text, **options):
        model = dictation.using(**options)
        phones = [phone for word in lexicon.split(text) for phone in lexicon.ways(word)[0]]
        units = [0, 0]
        for phone in phones:
            units += [0] * (phone == units[-1]) + [phone] * 3
        scores = np.tile(10 * np.eye(40, dtype=np.float32)[[*units, 0, 0]], 2)
        times = 0.03 * np.arange(len(scores) + 1)
        block, spans = scores, np.column_stack([times[:-1], times[1:]])
        for part in model.pipeline[-2:]:
            steps = Steps(spans, None, times[-1], np.array([len(scores)]), True)
            block = part.start(model.options).push(block, steps)
        return [(label.tag, label.extra.get("slots", label.text)) for label in block]

    return labels


def test_every_sentence_gives_what_hassil_makes_of_its_text(hear):
    intents = Intents.from_dict(HOME)
    sentences = [text for _, text in sample_intents(intents, language="en")]
    assert len(sentences) > 100
    for text in random.Random(0).sample(sentences, 100):
        result = recognize(text, intents)
        slots = result and {name: entity.value for name, entity in result.entities.items()}
        assert hear(text, grammar=HOME) == ([(result.intent.name, slots)] if result else []), text


@pytest.mark.parametrize(
    "text",
    [
        "lock the television",
        "freezer to twenty",
        "freezer to minus eighty",
        "turn on the kitchen",
        "don't unlock the gate",
        "unlock the gate tomorrow",
        "turn on the garden light",
    ],
)
def test_a_sentence_that_the_grammar_lacks_gives_nothing(hear, text):
    assert hear(text, grammar=HOME) == []


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("a hundred and five", 105),
        ("one hundred five", 105),
        ("twenty one and a half", 21.5),
        ("negative two point five", -2.5),
        ("twelve hundred", 1200),
    ],
)
def test_numbers_are_numbers(hear, text, number):
    lists = {"n": {"range": {"from": -5, "to": 1200, "fractions": "halves"}}}
    [(_, slots)] = hear(f"make it {text}", grammar=grammar_of("make it {n}", lists=lists))
    assert slots == {"n": number} and type(slots["n"]) is type(number)


def test_a_word_is_strained_however_long_its_command(hear):
    phrases = ["please turn on the small light beside the window in the living room"]
    assert hear(phrases[0], phrases=phrases) == [("phrase", phrases[0])]
    assert hear(phrases[0].replace("window", "piano"), phrases=phrases) == []


def test_home_assistants_sentences_share_their_lists(hear, dictation):
    grammar = get_intents("en")
    names = [f"{room} lamp {n}" for room in ("hall", "attic") for n in range(100)]
    grammar["lists"] |= {"name": {"values": names}, "area": {"values": ["kitchen"]}}
    for text, intent, slots in [
        ("please turn off attic lamp 42", "HassTurnOff", {"name": "attic lamp 42"}),
        ("set a timer for 5 minutes", "HassStartTimer", {"minutes": 5}),
        (
            "add green apples to my shopping list",
            "HassShoppingListAddItem",
            {"item": "green apples"},
        ),
    ]:
        assert hear(text, grammar=grammar) == [(intent, slots)]
    assert hear("the old man walked home in the rain", grammar=grammar) == []
    assert len(dictation.using(grammar=grammar).pipeline[-2].graph[2]) < 2000  # junctions


def test_yaml_may_be_saved_by_windows_and_on_is_a_word(hear, tmp_path):
    text = (
        "intents:\n  Do:\n    data:\n    - sentences: lamp {x}\nlists:\n  x:\n    values: [on, 7]"
    )
    (tmp_path / "g.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert hear("lamp on", grammar=tmp_path / "g.yaml") == [("Do", {"x": "on"})]
    assert hear("lamp seven", grammar=tmp_path / "g.yaml") == [("Do", {"x": 7})]


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        (["lights on", "lights off"], "not a grammar"),
        (["a: [b"], "not YAML"),
        ({"intents": {"Do": {}}}, "lacks the key 'data'"),
        (grammar_of("open (the door"), "not a template"),
        (grammar_of("open {thing}"), "no list {thing}"),
        (grammar_of("open {name}"), "no sentence"),
        (grammar_of("<a>"), "no rule <a>"),
        (grammar_of("<a>", expansion_rules={"a": "go <a>"}), "uses itself"),
        (grammar_of("{a}", lists={"a": {"values": ["x {1..2:n}"]}}), "nested"),
        (grammar_of("{a}", lists={"a": {"range": {"from": 2, "to": 1}}}), "is wrong"),
        (grammar_of("{0..1000000:n}"), "up to 20,000"),
        (grammar_of("(" + ";".join("abcdefghijklmnopqrstuvwxyz") + ")"), "too large"),
        (grammar_of("go " * 5000), "too long"),
    ],
)
def test_a_bad_grammar_is_explained(dictation, grammar, message):
    with pytest.raises(TagstreamError, match=message):
        dictation.stream(grammar=grammar)


SENTENCE = "intents: {A: {data: [{sentences: %s, slots: %s}]}}\n"
DOUBLING = "a0: &a0 [up]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DOUBLING + SENTENCE % ("*a40", "{}"), "too large"),
        (DOUBLING + SENTENCE % ("up", "{k: *a40}"), "too large"),
        (SENTENCE % ("up", "&s {k: *s}"), "too large"),
        (SENTENCE % ("up", "{k: !!binary aGk=}"), "JSON could not"),
        (SENTENCE % ("up", "{k: .nan}"), "JSON could not"),
        (SENTENCE % ("up", "{k: " + "9" * 9000 + "}"), "not YAML"),
    ],
    ids=["sentences", "slots", "cycle", "bytes", "nan", "long number"],
)
def test_yaml_that_is_no_plain_data_is_refused(text, message):
    with pytest.raises(TagstreamError, match=message):
        tagstream.load("en-commands").using(grammar=text.splitlines())
