"""`split_channels` and `redact`."""

import pickle
import re

import numpy as np
import pytest
import soundfile
import srt
from msgspec.structs import replace

import tagstream
from tagstream import Label, Steps
from tagstream.cli import main
from tagstream.conformance import check
from tagstream_plugins.filters.masking import Masking


@pytest.fixture(scope="module")
def call(say):
    """Two sides that talk over each other."""
    sides = [np.pad(say("four, nine, two"), (4000, 0)), np.pad(say("seven, five"), (12_000, 0))]
    length = max(map(len, sides)) + 8000
    return np.column_stack([np.pad(side, (0, length - len(side))) for side in sides])


def test_each_side_is_heard_as_if_alone_and_merged_in_time(digits, call):
    alone = [
        replace(word, extra={"channel": side})
        for side in (0, 1)
        for word in digits.tag(call[:, side])
    ]
    merged = digits.tag(call, split_channels=True)
    assert merged == sorted(alone, key=lambda word: word.start) != alone


def test_interleaved_bytes_cut_anywhere_and_a_pickled_stream(digits, call):
    data = (call * 32767).astype("<i2").tobytes()
    model = digits.using(split_channels=True, channels=2)
    stream = model.stream()
    found = [word for at in range(0, 33_300, 333) for word in stream.feed(data[at : at + 333])]
    stream = pickle.loads(pickle.dumps(stream))
    assert found + stream.feed(data[33_300:]) + stream.close() == list(model.tag(data))
    assert {word.extra["channel"] for word in model.tag(data)} == {0, 1}


def test_the_number_of_channels_cannot_change(digits, call):
    stream = digits.stream(split_channels=True)
    stream.feed(call[:100])
    with pytest.raises(tagstream.TagstreamError, match="same number of channels"):
        stream.feed(call[:100, 0])
    assert stream.feed(call[100:]) + stream.close() == list(digits.tag(call, split_channels=True))


def test_all_the_options_together_keep_the_promises(say):
    sides = [np.resize(np.pad(say(word), 8000), 24_000) for word in ("yes", "stop")]
    check("en-commands", [np.column_stack(sides)], split_channels=True, redact=True, written=True)


@pytest.mark.parametrize(
    ("said", "left"),
    [
        ("her number is to one too eight six seven fifty three zero nine", "her number is [PHONE]"),
        ("call four one five / five five five / oh one two three today", "call [PHONE] today"),
        ("it is" + " four ate two won" * 4 + " thanks", "it is [CARD] thanks"),
        ("my name is maria gonzalez and i am late", "my name is [PERSON] and i am late"),
        ("i want two or three of them for one day", "i want two or three of them for one day"),
    ],
)
def test_personal_data_goes_across_pauses(said, left):
    state, words, found, now = Masking().start(), [], [], 0.0
    for text in said.split():
        now += 2.5 if text == "/" else 0.3
        words += (fed := [] if text == "/" else [Label(text, "word", now - 0.3, now - 0.1)])
        found += state.push(fed, Steps(None, None, now))
        assert state.copy().push([], Steps(None, None, now, flush=True)) == []
    found += state.push([], Steps(None, None, now, flush=True))
    assert " ".join(label.text for label in found) == left
    assert all(any(one.start <= word.start < one.end for one in found) for word in words)


def test_endless_digits_are_not_held_for_ever():
    state, found = Masking().start(), []
    for n in range(200):
        found += state.push([Label("four", "word", n, n + 0.5)], Steps(None, None, n + 1))
        assert n - state.settled < 100
    assert all(label.tag != "word" for label in found)


def test_a_number_is_gone_from_subtitles_that_it_would_have_crossed(large, say, tmp_path, capsys):
    parts = ["please call me on four one five", "five five five", "nine one two three, tomorrow"]
    sound = np.concatenate([np.pad(say(part), (0, 20_000)) for part in parts])
    soundfile.write(tmp_path / "a.wav", sound, 16_000)
    assert (
        main(["tag", "en-speech-large", str(tmp_path / "a.wav"), "--redact", "--format=srt"]) == 0
    )
    text = " ".join(cue.content for cue in srt.parse(capsys.readouterr().out))
    assert re.sub("[,.?]", "", text).lower().split() == [
        "please",
        "call",
        "me",
        "on",
        "[phone]",
        "tomorrow",
    ]
