"""The same recording in other forms gives the same words."""

import json

import numpy as np
import pytest
import soundfile
import soxr

import tagstream
from tagstream_plugins.sources.audio import open_audio


@pytest.fixture(scope="module")
def model():
    return tagstream.load("en-digits")


@pytest.fixture(scope="module")
def pcm(digits):
    return (np.concatenate([digits["four"], digits["nine"], digits["two"]]) * 30_000).astype("<i2")


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 44_100, 2), ("a.flac", 96_000, 6), ("a.ogg", 22_050, 1), ("a.mp3", 44_100, 2)],
)
def test_rate_channels_and_format_do_not_matter(model, pcm, tmp_path, name, rate, channels):
    samples = soxr.resample(pcm / 32768, 16_000, rate).clip(-1, 1)
    soundfile.write(tmp_path / name, np.column_stack([samples] * channels), rate)
    opened = open_audio(tmp_path / name)
    stream = model.stream(**opened.options)
    labels = [label for chunk in opened.chunks for label in stream.feed(chunk)] + stream.close()
    assert [label.text for label in labels] == ["four", "nine", "two"]
    times = [(label.start, label.end) for label in labels]
    np.testing.assert_allclose(times, [(w.start, w.end) for w in model.tag(pcm)], atol=0.0301)


@pytest.mark.parametrize("size", [1, 333, 8192])
def test_block_size_does_not_matter(model, pcm, size):
    data, stream = pcm.tobytes(), model.stream()
    labels = [w for at in range(0, len(data), size) for w in stream.feed(data[at : at + size])]
    assert labels + stream.close() == list(model.tag(pcm))


def test_raw_pcm_on_standard_input(launch, pcm):
    stereo = np.repeat(soxr.resample(pcm, 16_000, 48_000), 2).tobytes()
    done = launch("tag", "en-digits", "--rate", 48_000, "--channels", 2, input=stereo)
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == [
        "four",
        "nine",
        "two",
    ]
