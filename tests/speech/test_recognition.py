"""The shipped models, on real recordings and on a synthetic voice that they never heard."""

import numpy as np
import pytest
import soxr

import tagstream
from tagstream_plugins.tasks.speech import shipped

RATE = 16_000


def words(labels):
    return [label.text for label in labels]


@pytest.mark.parametrize("name", ["en-digits", "en-commands", "en-speech"])
@pytest.mark.parametrize("level", [0, 0.002])
def test_silence_and_hiss_give_no_words(name, level):
    stream, rng = tagstream.load(name).stream(), np.random.default_rng(0)
    for _ in range(60):
        assert not stream.feed(rng.normal(0, level, RATE))
        assert not stream.pending()
    assert 59 < stream.settled <= 60
    assert not stream.close()


def test_street_and_cafe_noise_give_no_commands(clips):
    assert tagstream.evaluate("en-commands", clips("noise/test"))["unsaid_words"] == 0


def test_the_last_word_comes_once_without_padding(digits, clips):
    dev = clips("commands/dev")
    four, nine = (next(c.samples for c in dev if c.text == word) for word in ("four", "nine"))
    last = np.flatnonzero(abs(nine) > 0.1 * abs(nine).max())[-1]
    stream = digits.stream()
    labels = stream.feed(np.concatenate([four, nine[: last + 1]])) + stream.close()
    assert words(labels + stream.close()) == ["four", "nine"]


def test_unknown_sounds_are_not_forced_into_the_vocabulary(digits, say):
    beep = 0.3 * np.sin(2 * np.pi * 1000 * np.arange(RATE // 2) / RATE)
    for sound in (beep, say("window"), say("please close the window before dinner")):
        assert not digits.tag(np.pad(sound, RATE // 2))


def test_times_do_not_drift_in_forty_minutes(digits, say):
    minute = np.zeros(60 * 22_050, np.float32)
    word = soxr.resample(say("zero"), RATE, 22_050)
    minute[22_050 : 22_050 + len(word)] = word
    stream = digits.stream(rate=22_050)
    labels = [label for _ in range(40) for label in stream.feed(minute)] + stream.close()
    assert words(labels) == ["zero"] * 40
    assert labels[0].start == pytest.approx(1, abs=0.15)
    assert labels[-1].start - 39 * 60 == pytest.approx(labels[0].start, abs=0.0301)
    assert labels[-1].end - 39 * 60 == pytest.approx(labels[0].end, abs=0.0301)


def test_a_pause_releases_the_words_before_it(digits, dictation, say):
    for model in (digits, dictation):
        labels = model.stream().feed(np.pad(say("one two three"), (0, RATE)))
        assert words(labels) == ["one", "two", "three"]
        assert not labels[-1].forced


def test_rate_and_channels_do_not_change_the_words(dictation, clips):
    samples = clips("librispeech/dev")[0].samples
    stereo = np.column_stack([soxr.resample(samples, RATE, 44_100)] * 2)
    plain, other = dictation.tag(samples), dictation.tag(stereo, rate=44_100)
    assert words(plain) == words(other) != []
    assert np.allclose(plain.starts, other.starts, atol=0.0301)


def test_blocks_of_any_size_give_the_same_labels(dictation, say):
    pcm = (say("what time is it") * 32767).astype("<i2").tobytes()
    for size in (1, 333, 8192):
        stream = dictation.stream()
        labels = [x for at in range(0, len(pcm), size) for x in stream.feed(pcm[at : at + size])]
        assert labels + stream.close() == dictation.tag(pcm) != []


def test_accuracy_and_calibration_hold_on_the_dev_splits(digits, dictation, clips):
    books = clips("librispeech/dev")[::4]
    report = tagstream.evaluate(dictation, books)
    assert report["word_error_rate"] < 0.24 and report["delay"] < 1
    assert report["calibration_error"] < 0.05
    report = tagstream.evaluate(digits, clips("commands/dev"))
    assert report["word_error_rate"] < 0.07 and report["delay"] < 0.5
    report = tagstream.evaluate("en-commands", books)
    assert report["unsaid_words"] < report["other_minutes"]


def test_trimmed_telephone_digits_are_heard_alone_and_in_a_row(digits, clips):
    alone = clips("fsdd/dev")
    rows = [alone[first::100] for first in range(100)]
    joined = [
        (np.concatenate([c.samples for c in row]), 8000, " ".join(c.text for c in row))
        for row in rows
    ]
    for data in (alone, joined):
        assert tagstream.evaluate(digits, data)["word_error_rate"] < 0.05


def test_the_shipped_files_are_small_and_the_vocabulary_large(dictation):
    files = [shipped.ACOUSTIC, shipped.LEXICON, shipped.LANGUAGE]
    files += [shipped.model_path(name) for name in ("en-letters", "en-written")]
    assert sum(path.stat().st_size for path in files) < 30e6
    assert len(dictation.parts[-2].words) > 20_000
