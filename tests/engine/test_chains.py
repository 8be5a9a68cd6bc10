import json
import os
import pickle
import shutil
import subprocess

import pytest
import soundfile

import tagstream
from tagstream import TagstreamError
from tagstream.conformance import check
from tests.serve.running import serving

TEXT = "We met  Maria\tLopez, and then John Reed went home with the others."


@pytest.fixture(scope="module")
def chain():
    return tagstream.load("en-pos").then("en-names")


@pytest.fixture(scope="module")
def talk(require, tmp_path_factory):
    require(shutil.which("espeak-ng"), "espeak-ng")
    path = tmp_path_factory.mktemp("chains") / "talk.wav"
    words = "please call john smith in the morning"
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, words], check=True)
    return path


def test_text_labels_point_into_the_first_models_input(chain):
    joined = " ".join(label.text for label in tagstream.load("en-pos").tag(TEXT))
    alone, found = tagstream.load("en-names").tag(joined), chain.tag(TEXT)
    assert [label.text for label in found] == ["Maria\tLopez", "John Reed"]
    assert [TEXT[label.start : label.end] for label in found] == ["Maria\tLopez", "John Reed"]
    assert [label.confidence for label in found] == [label.confidence for label in alone]


def test_it_streams_and_shows_what_is_pending(chain):
    stream = chain.stream()
    assert stream.feed("We met Maria Lop") == []
    assert [label.text for label in stream.pending()] == ["Maria Lop"]
    assert [x.text for x in stream.feed("ez and then we all went home to eat ")] == ["Maria Lopez"]


def test_a_long_gap_releases_what_the_second_model_holds():
    stream = tagstream.load("en-names").then("en-pos").stream()
    found = stream.feed("Ask Maria Lopez. ") + stream.feed("It is raining. " * 100)
    assert [(label.text, label.tag) for label in found] == [("Maria", "PROPN"), ("Lopez", "PROPN")]
    assert stream.settled > 1400


def test_chains_keep_the_promises(chain):
    check(chain, [TEXT])
    check(tagstream.load("en-names").then("en-pos").then("en-names"), [TEXT])


def test_options_go_to_the_model_that_takes_them():
    chain = tagstream.load("en-names").then("en-pos")
    assert [x.text for x in chain.tag(TEXT, dictionary=["John Reed"])][-1] == "John Reed"
    with pytest.raises(TagstreamError, match="Did you mean 'dictionary'"):
        chain.tag(TEXT, dictionar=[])
    with pytest.raises(TagstreamError, match="Only a text model"):
        chain.then("trend")


def test_it_is_saved_and_pickled_with_its_options(tmp_path):
    chain = tagstream.load("en-names").then(
        tagstream.load("en-pos").using(dictionary=["John Reed"])
    )
    chain.save(tmp_path / "chain.model")
    for twin in (tagstream.load(tmp_path / "chain.model"), pickle.loads(pickle.dumps(chain))):
        assert twin.tag(TEXT) == chain.tag(TEXT)
        assert twin.tag(TEXT)[-1].text == "John Reed"


def test_names_heard_in_speech_carry_their_times(talk, launch):
    audio, rate = soundfile.read(talk, dtype="int16")
    speech = tagstream.load("en-speech").using(rate=rate)
    words = {word.text: word for word in speech.tag(audio)}
    [name] = speech.then("en-names").tag(audio)
    assert (name.text, name.tag) == ("john smith", "PERSON")
    assert (name.start, name.end) == (words["john"].start, words["smith"].end)
    check(speech.then("en-names"), [audio])

    said = json.loads(launch("tag", "en-speech", talk, "--then", "en-names").stdout)
    assert (said["text"], said["start"]) == ("john smith", pytest.approx(name.start, abs=0.05))


def test_it_is_served(chain, tmp_path):
    chain.save(tmp_path / "both.model")
    with serving(os.environ, tmp_path / "log", tmp_path / "both.model", "--workers=1") as server:
        assert "John Reed" in server.post("/tag/both", TEXT.encode()).text
