"""Phrase lists, pronunciations, rebuilt bigrams and evaluation."""

import numpy as np
import pytest
import soundfile

import tagstream
from tagstream import TagstreamError
from tagstream_plugins.tasks.speech.evaluation import align
from tagstream_plugins.tasks.speech.spoken import spoken_sentences, spoken_words

HOME = ["turn on", "Turn on the kitchen light!", "turn off the kitchen light", "wait 5 minutes"]


@pytest.mark.parametrize("phrase", HOME)
def test_a_phrase_is_one_label_as_it_was_written(digits, say, phrase):
    [label] = digits.stream(phrases=HOME).feed(np.pad(say(phrase), 24_000))
    assert (label.text, label.tag) == (phrase, "phrase")
    assert label.start == pytest.approx(1.5, abs=0.2)


def test_a_hesitation_does_not_release_a_shorter_phrase(digits, say):
    audio = np.concatenate([say("turn on"), np.zeros(4000), say("the kitchen light")])
    assert [label.text for label in digits.tag(audio, phrases=HOME)] == [HOME[1]]


def test_a_long_phrase_is_found_inside_a_sentence_only_if_asked(digits, say):
    audio = say("could you turn on the kitchen light for me")
    assert not digits.tag(audio, phrases=HOME[1:])
    assert [label.text for label in digits.tag(audio, phrases=HOME[1:], within=True)] == [HOME[1]]


def test_dictation_takes_phrases_as_the_small_models_do(digits, dictation, say):
    audio = say("wait five minutes")
    assert dictation.tag(audio, phrases=HOME) == digits.tag(audio, phrases=HOME) != []


@pytest.mark.parametrize("other", ["what is the weather today", "turn off the bedroom radio"])
def test_other_speech_matches_no_phrase(digits, say, other):
    assert not digits.tag(say(other), phrases=HOME[1:])


@pytest.mark.parametrize(
    "line", ["zblorf = Z AO R B L AE T", "ZBLORF  Z AO1 R B L AE2 T", "zblorf = soar blatt"]
)
def test_a_users_pronunciation_takes_the_place_of_the_guess(digits, say, line):
    options = {"phrases": ["call Zblorf", "call home"], "show_guesses": True}
    audio = say("call zorblat")
    with pytest.warns(UserWarning, match="Guessed: zblorf = Z"):
        assert not digits.tag(audio, **options)
    [label] = digits.tag(audio, **options, pronunciations=[line])
    assert label.text == "call Zblorf"


def test_a_phrase_file_may_be_saved_by_windows(digits, say, tmp_path):
    path = tmp_path / "phrases.txt"
    path.write_bytes("open Anna’s café \r\n\r\nstop\r\nSTOP\r\n".encode("utf-16"))
    for phrase in ("open Anna’s café", "stop"):
        assert [label.text for label in digits.tag(np.pad(say(phrase), 8000), phrases=path)] == [
            phrase
        ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"phrases": [" "]}, "empty"),
        ({"phrases": ["stop", "???"]}, "Phrase 2"),
        ({"phrases": ["go " * 41]}, "from 1 to 40 words"),
        ({"phrases": ["stop" + " " * 9 + "-" * 5000 + " now"]}, "from 1 to 40 words"),
        ({"phrases": ["go"] * 50_001}, "up to 50,000"),
        ({"phrases": ["go"], "pronunciations": ["go = QQQ"]}, "Line 1"),
        ({"phrases": ["say 你好"]}, "No pronunciation for '你好'"),
        ({"phrases": ["set the {room} light"]}, "Put it in a grammar"),
        ({"phrases": ["go"], "grammar": {}}, "not both"),
        ({"wake": []}, "wake words is empty"),
        ({"pronunciations": ["go = G OW"]}, "go with phrases"),
        ({"threshold": 2}, "from 0 to 1"),
    ],
)
def test_bad_options_are_explained(dictation, options, message):
    with pytest.raises(TagstreamError, match=message):
        dictation.stream(**options)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Dr. Lee’s $5", "doctor lee's five dollars"),
        ("at 7:05 or 12:00", "at seven oh five or twelve"),
        ("3rd in 1984, 2.5%", "third in nineteen eighty four two point five percent"),
        ("1,200 do n't 007", "one thousand two hundred don't zero zero seven"),
        ("-18, 5-6 or 1/2", "minus eighteen five six or one half"),
    ],
)
def test_text_is_read_as_it_is_said(written, said):
    assert spoken_words(written) == said.split()


def test_sentences_end_at_full_stops_but_not_titles():
    assert spoken_sentences("Mr. Lee left. Go!") == [["mister", "lee", "left"], ["go"]]


@pytest.mark.parametrize("keep", [0, 0.3])
def test_the_language_is_rebuilt_from_the_users_text(dictation, say, tmp_path, keep):
    (tmp_path / "notes.txt").write_text("Wright two Zorblat.\nAsk 你好 Roomba.\n" * 3, "utf-8")
    with pytest.warns(UserWarning, match="No pronunciation for '你好'"):
        model = tagstream.train(
            "speech",
            tmp_path / "notes.txt",
            keep=keep,
            pronunciations=["zorblat = Z AO R B L AE T"],
        )
    model.save(tmp_path / "mine")
    model = tagstream.load(tmp_path / "mine")
    labels = model.tag(say("write to zorblat"))
    assert [label.text for label in labels] == ["wright", "two", "zorblat"]
    assert ("weather" in model.parts[-2].words) == bool(keep)
    assert "roomba" in model.parts[-2].words


def test_alignment_finds_the_fewest_edits():
    def distance(a, b):
        if not a or not b:
            return len(a + b)
        changed = distance(a[1:], b[1:]) + (a[0] != b[0])
        return min(distance(a[1:], b) + 1, distance(a, b[1:]) + 1, changed)

    rng = np.random.default_rng(0)
    for _ in range(100):
        said, heard = (rng.choice(list("abc"), rng.integers(6)).tolist() for _ in range(2))
        edits, matched = align(said, heard)
        assert edits.total() == distance(said, heard)
        assert sum(matched) == len(said) - edits["substitutions"] - edits["deletions"]


def test_evaluation_reads_folders_and_tables(digits, say, tmp_path):
    soundfile.write(tmp_path / "a.wav", say("one two three"), 16_000)
    with pytest.raises(TagstreamError, match="no transcript"):
        tagstream.evaluate(digits, tmp_path)
    (tmp_path / "a.txt").write_text("One, 5, three, four.")
    (tmp_path / "list.csv").write_text("My clips\n\nText;Audio\nOne, 5, three, four.;a.wav\n")
    for data in (tmp_path, tmp_path / "a.wav", tmp_path / "list.csv"):
        report = tagstream.evaluate(digits, data)
        assert (report["word_error_rate"], report["substitutions"], report["deletions"]) == (
            0.5,
            1,
            1,
        )
