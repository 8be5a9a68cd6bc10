import numpy as np
import pytest
import python_speech_features as reference
import soundfile
from scipy.signal import lfilter

from tagstream.errors import TagstreamError
from tagstream.pipeline.part import Steps
from tagstream_plugins.features.mfcc import Mfcc

WINDOWS = {"rectangular": np.ones, "hamming": np.hamming, "hann": np.hanning}
EVERYTHING = {"deltas": 2, "noise_reduction": True, "mean_seconds": 3.0, "floor": 1e-11}


@pytest.fixture(scope="module")
def speech(shared):
    return soundfile.read(shared / "data/speech/librispeech/dev-00.flac", 16_000 * 20)[0]


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, length)


def streamed(part, chunks):
    tokenizer, features = part.tokenizer().start(), part.start()
    blocks = [tokenizer.push(chunk, False) for chunk in chunks] + [tokenizer.push(None, True)]
    return np.vstack([features.push(steps, steps) for steps in blocks])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"numcep": 15},
        {"numcep": 40, "nfilt": 40, "winfunc": "hamming"},
        {"nfilt": 128, "winfunc": "hann", "appendEnergy": False, "ceplifter": 0},
        {"samplerate": 8_000, "nfft": 256, "lowfreq": 300, "highfreq": 3400, "preemph": 0},
        {"samplerate": 22_050, "nfft": 1024},
        {"winlen": 0.032, "winstep": 0.032},
    ],
)
def test_matches_python_speech_features(speech, settings):
    audio = np.concatenate([speech, np.zeros(2000), speech[:777]])
    window = WINDOWS[settings.get("winfunc", "rectangular")]
    wanted = reference.mfcc(audio, **settings | {"winfunc": window})
    np.testing.assert_allclose(Mfcc(settings).run(audio), wanted, atol=1e-3, rtol=0)


@pytest.mark.parametrize("length", [1, 240, 399, 400, 401, 560, 561, 1040, 5000])
def test_frames_and_deltas_match_at_every_edge(length):
    audio = noise(length)
    statics = reference.mfcc(audio)
    slopes = reference.delta(statics, 2)
    wanted = np.hstack([statics, slopes, reference.delta(slopes, 2)])
    np.testing.assert_allclose(streamed(Mfcc({"deltas": 2}), [audio]), wanted, atol=1e-3)


@pytest.mark.parametrize("settings", [{}, {"deltas": 1}, EVERYTHING, EVERYTHING | {"stack": 3}])
def test_any_block_size_gives_the_same_bits(speech, settings):
    part, audio = Mfcc(settings), speech[:30_000]
    rng = np.random.default_rng(1)
    for cuts in (3, 100, 2000):
        chunks = np.split(audio, np.sort(rng.integers(0, len(audio), cuts)))
        assert np.array_equal(streamed(part, chunks), part.run(audio))


def test_stacking_joins_neighbouring_frames():
    audio = noise(720 + 480 * 9)
    single, stacked = (Mfcc({"deltas": 2, "stack": stack}).run(audio) for stack in (1, 3))
    assert np.array_equal(stacked, single.reshape(10, -1))


@pytest.mark.parametrize(("stack", "look_ahead"), [(1, 4), (3, 2)])
def test_rows_wait_for_the_stated_look_ahead(stack, look_ahead):
    part = Mfcc({"deltas": 2, "stack": stack})
    steps = part.tokenizer().start().push(noise(8000), False)
    assert part.look_ahead == look_ahead
    assert len(part.start().push(steps, steps)) == len(steps.spans) - look_ahead


def test_deltas_do_not_reach_across_an_end():
    part, takes = Mfcc({"deltas": 1}), [noise(1500), noise(2100, seed=1)]
    tokenizer = part.tokenizer().start()
    first, second = (tokenizer.push(take, True) for take in takes)
    both = Steps(None, np.vstack([first.data, second.data]), 0, np.append(first.ends, second.ends))
    assert np.array_equal(part.start().push(both, both), np.vstack([part.run(t) for t in takes]))


def test_arrays_standardise():
    audio, mean, scale = noise(3000), np.arange(13, dtype="f4"), np.linspace(1, 2, 13, dtype="f4")
    found = Mfcc({}, {"mean": mean, "scale": scale}).run(audio)
    np.testing.assert_allclose(found, (reference.mfcc(audio) - mean) * scale, atol=1e-3)


def test_the_running_mean_cancels_a_microphone(speech):
    other = lfilter([0.2, 0.06], [1], speech)
    plain, normalised = (
        np.abs((part.run(speech) - part.run(other))[1000:].mean(axis=0)).sum()
        for part in (Mfcc({"winfunc": "hamming", "mean_seconds": s}) for s in (0, 3))
    )
    assert normalised < plain / 3


def test_noise_reduction_lowers_noise_and_keeps_speech(speech):
    audio = np.append(np.zeros(32_000), speech) + noise(32_000 + len(speech)) / 50
    plain, reduced = (Mfcc({"noise_reduction": on}).run(audio)[:, 0] for on in (False, True))
    assert (plain - reduced)[50:190].mean() > 1
    assert (plain - reduced)[plain > np.quantile(plain, 0.9)].max() < 0.2


def test_digital_silence_stays_finite():
    audio = np.concatenate([np.zeros(16_000), noise(4000), np.zeros(160_000)])
    assert np.isfinite(Mfcc(EVERYTHING | {"floor": 0}).run(audio)).all()


@pytest.mark.parametrize(
    ("settings", "arrays", "complaint"),
    [
        ({"nfft": 500}, {}, "power of two"),
        ({"samplerate": 44_100}, {}, "1103 samples"),
        ({"numcep": 40}, {}, "nfilt"),
        ({"highfreq": 9000}, {}, "half the samplerate"),
        ({"winstep": 1e-9}, {}, "winstep"),
        ({"deltas": 3}, {}, "deltas"),
        ({}, {"mean": np.zeros(12, "f4")}, "mean"),
        ({}, {"scale": np.full(13, np.nan, "f4")}, "finite"),
    ],
)
def test_wrong_settings_are_named(settings, arrays, complaint):
    with pytest.raises(TagstreamError, match=complaint):
        Mfcc(settings, arrays)
