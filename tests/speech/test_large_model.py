"""en-speech-large with its real weights. The conformance suite runs on it too, with the rest."""

import pickle

import numpy as np
import pytest

import tagstream
from tagstream import Label
from tagstream_plugins.tasks.speech.evaluation import align
from tagstream_plugins.tasks.speech.large import stretches
from tagstream_plugins.tasks.speech.large.parakeet import Parakeet


@pytest.fixture(scope="module")
def books(clips):
    return clips("librispeech/dev")


def test_unbroken_speech_gives_its_words_live(large, dictation, books):
    clip = next(clip for clip in books if 12 < len(clip.samples) / clip.rate < 20)
    stream, found, delays, guessed = large.stream(), [], [], False
    for end in range(1600, len(clip.samples) + 1600, 1600):
        found += (final := stream.feed(clip.samples[end - 1600 : end]))
        delays += [end / 16_000 - word.end for word in final]
        guessed |= end == 32_000 and not found and len(stream.pending()) > 0
        if end == 80_000:
            stream = pickle.loads(pickle.dumps(stream))
    found += stream.close()
    assert align(clip.text.split(), [word.text for word in found])[0].total() <= 1
    assert guessed and len(delays) > len(found) / 2 and np.median(delays) < 3

    small = {word.text: word for word in dictation.tag(clip.samples)}
    apart = [abs(word.start - small[word.text].start) for word in found if word.text in small]
    assert np.median(apart) < 0.25


def test_everyday_microphones(large, clips):
    report = tagstream.evaluate(large, clips("commonvoice/dev")[-3:])
    assert report["words"] > 20 and report["word_error_rate"] < 0.15


def test_silence_is_never_heard(large, monkeypatch):
    monkeypatch.setattr(Parakeet, "hear", lambda *_: pytest.fail("it listened"))
    stream = large.stream()
    assert not stream.feed(np.zeros(160_000))
    assert not stream.feed(np.random.default_rng(0).normal(0, 1e-4, 160_000))
    assert stream.settled > 18
    assert not stream.pending() and not stream.close()


def test_a_word_that_the_audio_ends_on_comes_once(large, say):
    assert [word.text for word in large.tag(say("four nine"))] == ["four", "nine"]


@pytest.mark.parametrize(
    ("again", "repeats"),
    [
        ("in the region bounded by this", 4),
        ("region founded by this", 2),
        ("in the region bounded bounded by", 4),
    ],
)
def test_words_heard_twice_are_given_once(again, repeats):
    def timed(text, shift):
        return [
            Label(word, "word", shift + 0.3 * n, shift + 0.3 * n + 0.2)
            for n, word in enumerate(text.split())
        ]

    late = 0.3 + 0.3 * (4 - repeats)  # by a whole word, so that times alone would mislead
    assert stretches._repeats(timed(again, late), timed("in the region bounded", 0)) == repeats


def test_a_list_is_refused(large):
    with pytest.raises(tagstream.TagstreamError, match="no word graph"):
        large.stream(phrases=["lights on"])


@pytest.mark.parametrize("lacking", ["network", "files", "extra"])
def test_one_line_says_what_to_do(launch, tmp_path, lacking):
    env = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "TAGSTREAM_LARGE_WEIGHTS": ""}
    advice = "TAGSTREAM_LARGE_WEIGHTS to a folder"
    if lacking == "files":
        env["TAGSTREAM_LARGE_WEIGHTS"] = str(tmp_path)
    if lacking == "extra":
        (tmp_path / "onnxruntime.py").write_text("raise ImportError")
        env["PYTHONPATH"], advice = str(tmp_path), "[large]"
    done = launch("tag", "en-speech-large", env=env)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and advice in line
