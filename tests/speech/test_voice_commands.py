"""Commands and wake words, in a synthetic voice that the model never heard."""

import pickle

import numpy as np
import pytest

import tagstream
from recipes.cmudict import is_held_out
from tagstream import conformance
from tagstream_plugins.tasks.speech.guessing import shipped_guesser

RATE = 16_000
DOOR = ["unlock the front door"]
TIMER = {"intents": {"Timer": {"data": [{"sentences": ["wait {1..60:minutes} minutes"]}]}}}


@pytest.fixture(scope="module")
def commands():
    return tagstream.load("en-commands")


@pytest.fixture(scope="module")
def talk(say):
    """talk(1, "hello", 0.5): sentences, and seconds of silence."""
    return lambda *parts: np.concatenate(
        [say(part) if isinstance(part, str) else np.zeros(int(part * RATE)) for part in parts]
    )


def texts(labels):
    return [label.text for label in labels]


@pytest.mark.parametrize(
    "said", ["lock the front door", "unlock the shed door", "don't unlock the front door", *DOOR]
)
def test_a_command_one_word_away_gives_no_label(commands, talk, said):
    assert texts(commands.tag(talk(0.5, said, 0.5), phrases=DOOR)) == [said] * (said in DOOR)


@pytest.mark.parametrize(("said", "number"), [("eighteen", "18"), ("minus eighteen", "-18")])
def test_a_sign_is_kept(commands, talk, said, number):
    phrases = ["set the freezer to -18", "set the freezer to 18"]
    labels = commands.tag(talk(0.5, f"set the freezer to {said}", 0.5), phrases=phrases)
    assert texts(labels) == [f"set the freezer to {number}"]


def test_oh_is_a_digit(digits, say):
    assert texts(digits.tag(say("four oh seven"))) == ["four", "oh", "seven"]


@pytest.mark.parametrize(
    ("said", "name"),
    [("roomba", "Roomba"), ("sound bar", "soundbar"), ("aitch vack", "HVAC"),
     ("H V A C", "HVAC"), ("unmute", "unmute")],
)  # fmt: skip
def test_made_up_names_need_no_spelling(commands, talk, said, name):
    names = ["Roomba", "soundbar", "HVAC", "unmute"]
    assert texts(commands.tag(talk(0.5, said, 0.5), phrases=names)) == [name]


def test_most_words_that_training_never_saw_are_guessed_exactly(dictation):
    dictionary = dictation.parts[-1].dictionary
    words = [word for word in dictionary if is_held_out(word)][::20]
    right = [shipped_guesser().guess(word)[0] in dictionary[word].split(",") for word in words]
    assert len(right) > 250 and np.mean(right) > 0.6


def test_only_the_utterance_after_a_wake_word_is_heard(commands, talk):
    first, second, third, late = (f"wait {n} minutes" for n in (2, 10, 20, 30))
    audio = talk(first, 1, "hey jarvis", 1.5, second, 1, first, 1, f"hey jarvis {third}", 1)
    audio = np.concatenate([audio, talk("hey jarvis", 7, late, 1)])
    labels = commands.stream(wake="hey jarvis", grammar=TIMER).feed(audio)
    assert [label.tag for label in labels] == ["wake", "Timer", "wake", "Timer", "wake"]
    assert texts(labels[:2]) == ["hey jarvis", "wait ten minutes"]
    assert [label.extra for label in labels[1::2]] == [{"slots": {"minutes": n}} for n in (10, 20)]


def test_dictation_follows_a_wake_word(dictation, talk):
    audio = talk("good morning", 1, "computer", 0.8, "what time is it", 1.5, "good night", 1)
    labels = dictation.tag(audio, wake=["computer"])
    assert [label.tag for label in labels] == ["wake", "word", "word", "word", "word"]
    assert texts(labels[:3]) == ["computer", "what", "time"]


def test_it_wakes_over_talk_and_not_from_it(commands, clips):
    behind = np.concatenate([clip.samples for clip in clips("librispeech/dev")[:4]])
    model = commands.using(wake=["alexa", "computer", "smart mirror"])
    assert not model.tag(behind)
    said, woken = clips("wake/dev")[::10], 0
    for at, (samples, _, word) in enumerate(said):
        quiet = behind[at * RATE :][: len(samples)]
        mixed = samples + quiet * (0.1 * abs(samples).max() / abs(quiet).max())
        woken += word in texts(label for label in model.tag(mixed) if label.tag == "wake")
    assert woken >= 0.75 * len(said)


@pytest.mark.parametrize("wake", [None, "computer"])
def test_the_promises_hold(commands, talk, wake):
    audio = talk(0.3, "computer", 0.8, "wait ten minutes", 0.4)
    model = commands.using(grammar=TIMER, wake=wake)
    conformance.check(model, [audio])
    stream = model.stream()
    labels = [*stream.feed(audio[: 2 * RATE])]
    stream = pickle.loads(pickle.dumps(stream))
    assert [*labels, *stream.feed(audio[2 * RATE :]), *stream.close()] == model.tag(audio) != []
