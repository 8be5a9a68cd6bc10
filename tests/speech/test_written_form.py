import pickle
import random

import numpy as np
import pytest
import soundfile
import srt
from num2words import num2words

import tagstream
from tagstream import Label, Steps
from tagstream.conformance import check
from tagstream_plugins.filters.numerals import Numerals
from tagstream_plugins.tasks.speech.spoken import spoken_words


def timed(text):
    """Words at a steady pace. A slash is a pause of 0.6 s."""
    labels, now = [], 0.0
    for word in text.split():
        labels += [] if word == "/" else [Label(word, "word", now, now + 0.25)]
        now += 0.6 if word == "/" else 0.35
    return labels


def through(parts, labels, one_by_one=False):
    states, found = [part.start(None) for part in parts], []
    blocks = [[label] for label in labels] if one_by_one else [labels]
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        settled = following[0].start if following else labels[-1].end
        for state in states:
            block = state.push(block, Steps(None, None, settled, flush=not following))
            settled = state.settled
        found += block
    return found


def text_of(labels):
    return " ".join(label.text for label in labels)


@pytest.fixture(scope="module")
def filters(dictation):
    return [part for part in dictation.using(written=True).pipeline if part.stage == "filter"]


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("one of the two came first", "one of the two came first"),
        ("oh a second and a point", "oh a second and a point"),
        ("which one am i", "which one am i"),
        ("hundreds of millions", "hundreds of millions"),
        ("a hundred and twenty and then ten", "120 and then 10"),
        ("forty two thousand and five", "42,005"),
        ("two point five million people", "2.5 million people"),
        ("three billion dollars", "$3 billion"),
        ("five dollars and five cents", "$5.05"),
        ("nine euros and more", "€9 and more"),
        ("minus four point oh five percent", "-4.05%"),
        ("in nineteen eighty four and nineteen oh five", "in 1984 and 1905"),
        ("the nineteen sixties", "the 1960s"),
        ("on june twenty first twenty twenty one", "on june 21 2021"),
        ("on march fifteen twenty twenty", "on march 15 2020"),
        ("you may first see the twenty third", "you may first see the 23rd"),
        ("at three thirty or seven oh five p m or nine a m", "at 3:30 or 7:05 PM or 9 AM"),
        ("room four oh seven", "room 407"),
        ("five five five oh one oh double four seventy seven", "555-010-4477"),
        ("ten twenty thirty forty", "10 20 30 40"),
        ("twelve / / twenty", "12 20"),
    ],
)
def test_numbers(said, written):
    assert text_of(through([Numerals()], timed(said))) == written


def test_any_amount_survives_being_said():
    chance = random.Random(0)
    for _ in range(200):
        amount = chance.randrange(10, 10 ** chance.randint(2, 9))
        said = timed(" ".join(spoken_words(num2words(amount))))
        [label] = through([Numerals()], said)
        assert int(label.text.replace(",", "")) == amount
        assert (label.start, label.end) == (said[0].start, said[-1].end)


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("on may third it cost twenty five dollars", "On May 3 it cost $25."),
        ("where do you live / i live in new york", "Where do you live? I live in New York."),
        ("i gave mister jones an iphone", "I gave Mr. Jones an iPhone."),
        ("please send it to the / / / office in london", "Please send it to the office in London."),
    ],
)
def test_sentences(filters, said, written):
    # Either is right after an opening date.
    assert text_of(through(filters, timed(said))).replace("3,", "3") == written


def test_a_long_talk_is_punctuated_as_well_at_its_end(filters):
    said = timed("we met them in paris they were very kind " * 40)
    assert text_of(through(filters, said))[-400:].count("Paris. They") > 7


def test_the_pause_decides_where_the_words_do_not(filters):
    early, late = (
        text_of(through(filters, timed(f"i think that we should go home {rest} we can work")))
        for rest in ("/ tomorrow", "tomorrow /")
    )
    assert "home. Tomorrow" in early and "home tomorrow. We" in late


def test_any_words_come_out_in_order_however_they_arrive(filters):
    chance = random.Random(0)
    words = "a oh one five twenty hundred million point and dollars cents p m am may third double"
    words = [*words.split(), "minus", "percent", "nineteen", "sixties", "zero", "the", "/", "/ / /"]
    for _ in range(150):
        said = timed("so " + " ".join(chance.choices(words, k=20)))
        whole = through(filters, said)
        assert whole == through(filters, said, one_by_one=True)
        covering = [[one for one in whole if one.start <= word.start < one.end] for word in said]
        assert all(len(found) == 1 for found in covering), text_of(said)


def test_a_silence_releases_every_word(dictation, say):
    stream = dictation.stream(written=True)
    labels = stream.feed(np.pad(say("please call me in the morning"), (0, 40_000)))
    assert labels[0].text[0].isupper() and labels[-1].text.endswith(".")
    assert stream.close() == []


def test_it_keeps_the_promises(dictation, say):
    check(dictation, [say("it was twenty five dollars. is that all")], written=True)


def test_a_stream_at_another_rate_resumes_from_a_pickle(digits, say):
    samples = say("four nine two seven").repeat(3)
    stream = digits.stream(rate=48_000, written=True)
    for block in np.array_split(samples[:50_001], 50):
        assert not stream.feed(block)
    found, expected = (
        [
            (label.text, label.start, label.end)
            for label in each.feed(samples[50_001:]) + each.close()
        ]
        for each in (pickle.loads(pickle.dumps(stream)), stream)
    )
    assert found == expected != []


def test_captions_of_dictation_are_written_but_json_and_lists_are_not(
    dictation, digits, say, tmp_path, capsys
):
    from tagstream.cli import main

    def output(*flags):
        assert main(["tag", "en-speech", str(tmp_path / "a.wav"), *flags]) == 0
        return capsys.readouterr().out

    soundfile.write(tmp_path / "a.wav", say("it is time to go home"), 16_000)
    [caption], [spoken] = (srt.parse(output("--format=srt", *f)) for f in ([], ["--no-written"]))
    assert spoken.content.islower()
    assert caption.content == spoken.content.capitalize() + "."
    assert output().islower() and not output("--written").islower()
    for model in (digits, dictation.using(phrases=["lights on"]), tagstream.load("en-pos")):
        assert model.task.display_options(model) == {}


def test_the_recipe_learns_a_toy_language():
    from recipes import written

    words = written.words_of("Hello, Anna. Is NASA there? We sell iPhone cases. " * 150)
    part = written.train([words], words[:90], written.Schedule(epochs=12, batch=256, rate=0.01))
    said = timed("hello anna / is nasa there / we sell iphone cases")
    assert text_of(through([part], said)) == "Hello, Anna. Is NASA there? We sell iPhone cases."
