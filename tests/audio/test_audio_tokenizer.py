from types import SimpleNamespace

import numpy as np
import pytest
import soxr

from tagstream.errors import TagstreamError
from tagstream_plugins.tokenizers.audio import AudioTokenizer

RAW = AudioTokenizer({"frame": 160, "hop": 160, "preemph": 0})


def cut(chunks, part=None, **options):
    state = (part or AudioTokenizer()).start(SimpleNamespace(**options))
    blocks = [state.push(chunk, False) for chunk in chunks] + [state.push(None, True)]
    return np.vstack([b.data for b in blocks]), np.vstack([b.spans for b in blocks])


def pcm(*shape):
    return np.random.default_rng(0).integers(-20_000, 20_000, shape).astype(np.int16)


@pytest.mark.parametrize("rate", [8_000, 16_000, 22_050, 44_100, 48_000])
@pytest.mark.parametrize("channels", [1, 2])
def test_any_block_size_gives_the_same_bits(rate, channels):
    data = pcm(rate // 4 + 7, channels).tobytes()
    whole = cut([data], rate=rate, channels=channels)
    for size in (1, 333, 8192):
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        for found, wanted in zip(cut(chunks, rate=rate, channels=channels), whole, strict=True):
            assert np.array_equal(found, wanted)


def test_every_form_of_the_same_sound_gives_the_same_frames():
    mono = pcm(1000) // 256 * 256
    stereo = np.column_stack([mono + 512, mono - 512])
    forms = [
        mono.tobytes(),
        bytearray(mono.tobytes()),
        memoryview(mono.tobytes()),
        mono.astype(">i2"),
        mono.astype(np.int32) << 16,
        (mono // 256 + 128).astype(np.uint8),
        (mono / 32768).astype(np.float32),
        (mono / 32768).tolist(),
        mono[:, None],
        stereo,
        np.asfortranarray(stereo / 32768),
    ]
    for form in forms:
        assert np.array_equal(cut([form], RAW)[0].ravel(), np.pad(mono / 32768, (0, 120)))


def test_other_rates_are_resampled_to_the_last_sample():
    audio = pcm(44_100) / 32768
    frames, spans = cut([audio], RAW, rate=44_100)
    assert np.allclose(frames.ravel(), soxr.resample(audio, 44_100, 16_000))
    assert spans[-1, 1] == pytest.approx(1.0)


def test_times_do_not_drift_over_many_flushes():
    state = AudioTokenizer().start(SimpleNamespace(rate=22_050))
    for _ in range(500):
        last = state.push(pcm(1001), True)
    assert last.spans[0, 0] == pytest.approx(499 * 1001 / 22_050, abs=1e-9)
    assert last.spans[-1, 1] <= last.settled == 500 * 1001 / 22_050
    assert last.ends.tolist() == [500 * len(last.spans)]


@pytest.mark.parametrize("size", [1, 160, 500])
def test_padding_is_silent_and_takes_no_time(size):
    audio, part = pcm(320), AudioTokenizer({"frame": 160, "preemph": 0, "padding": 2})
    frames, spans = cut([b"", *np.split(audio, range(size, 320, size))], part)
    assert np.array_equal(frames.ravel(), np.pad(audio / 32768, 320))
    assert spans.tolist() == [[0, 0]] * 2 + [[0, 0.01], [0.01, 0.02]] + [[0.02, 0.02]] * 2


def test_flushing_nothing_ends_nothing():
    steps = AudioTokenizer({"padding": 2}).start().push(b"", True)
    assert steps.data.shape == (0, 400) and len(steps.ends) == 0


def test_a_twin_leaves_the_stream_alone():
    audio = pcm(9000)
    state = AudioTokenizer().start(SimpleNamespace(rate=48_000))
    first = state.push(audio[:5000], False)
    assert len(state.copy().push(None, True).ends) == 1
    frames = np.vstack([first.data, state.push(audio[5000:], True).data])
    assert np.array_equal(frames, cut([audio], rate=48_000)[0])


@pytest.mark.parametrize(
    ("chunk", "complaint"),
    [
        ("talk.wav", "not str"),
        (0.5, "not float"),
        ([1, 2, 3], "int64"),
        ([[0.1, 0.2], [0.3]], "same number of channels"),
        (np.zeros((2, 16_000)), r"\(samples, channels\)"),
        (np.zeros((4, 2, 2)), "must be PCM"),
        (np.array([0.0, np.nan]), "finite"),
        (np.array([0.0, 12_000.0]), "as int16"),
    ],
)
def test_bad_audio_is_refused_and_changes_nothing(chunk, complaint):
    state = RAW.start()
    with pytest.raises(TagstreamError, match=complaint):
        state.push(chunk, False)
    assert state.push(pcm(160), True).spans.tolist() == [[0.0, 0.01]]


@pytest.mark.parametrize("options", [{"rate": 0}, {"rate": 16}, {"rate": 10**9}, {"channels": 0}])
def test_impossible_options_are_refused(options):
    with pytest.raises(TagstreamError, match="must be from"):
        cut([], **options)
