"""What a real device cannot be made to do on cue, with a stand-in for sounddevice."""

import sys
import threading
import types

import numpy as np
import pytest
import soundfile
import soxr

import tagstream
from tagstream import TagstreamError
from tagstream_plugins.sources import microphone

RATE, BLOCK = 48_000, 960


class Device:
    """Takes only its own rate and channels. The test calls `hear`, which also moves the clock."""

    PortAudioError = type("PortAudioError", (Exception,), {})
    CallbackStop = type("CallbackStop", (Exception,), {})

    def __init__(self):
        self.channels, self.now, self.open = 2, 0.0, False

    def query_devices(self, device=None, kind=None):
        info = {"index": 0, "name": "fussy", "default_samplerate": float(RATE)}
        info["max_input_channels"] = self.channels
        return info if kind else [info]

    def InputStream(self, samplerate, channels, callback, **_):
        if (samplerate, channels) != (RATE, self.channels):
            raise self.PortAudioError("Invalid sample rate or channels")
        self.callback, self.open = callback, True
        return types.SimpleNamespace(start=lambda: None, close=lambda: setattr(self, "open", False))

    def hear(self, samples, overflow=0.0):
        samples = np.pad(soxr.resample(samples, 16_000, RATE), (0, -3 * len(samples) % BLOCK))
        memory = np.empty((BLOCK, self.channels), np.float32)  # reused, as PortAudio's is
        for block in samples.reshape(-1, BLOCK):
            self.now += BLOCK / RATE + overflow
            memory[:] = block[:, None]
            self.callback(memory, BLOCK, None, types.SimpleNamespace(input_overflow=overflow > 0))
            overflow = 0


@pytest.fixture
def device(monkeypatch):
    device = Device()
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    monkeypatch.setattr(microphone, "time", types.SimpleNamespace(monotonic=lambda: device.now))
    return device


def test_a_name_that_each_host_api_lists_means_the_default_ones(device):
    names = ["Microphone (USB Audio)", "Line In"] * 2
    listed = [{"index": i, "name": name, "hostapi": i // 2} for i, name in enumerate(names)]
    device.query_devices = lambda: [each | {"max_input_channels": 1} for each in listed]
    device.default = types.SimpleNamespace(hostapi=1)
    assert microphone.find_device("usb")["index"] == 2


def quiet(seconds):
    return np.zeros(round(seconds * 16_000), np.float32)


def start_of(samples):
    [label] = tagstream.load("en-digits").tag(np.concatenate([quiet(3), samples]))
    return label.start - 3


@pytest.mark.parametrize("channels", [1, 2, 4])
@pytest.mark.filterwarnings("error")
def test_the_device_keeps_its_rate_and_channels_and_a_stall_loses_nothing(device, digits, channels):
    device.channels = channels
    heard = tagstream.listen("en-digits")
    device.hear(np.concatenate([digits["four"], quiet(1), digits["nine"]]))
    heard.stop()
    assert [label.text for label in heard] == ["four", "nine"]
    assert not device.open


def test_a_long_stall_drops_the_oldest_audio_and_times_stay_true(device, digits):
    heard = tagstream.listen("en-digits")
    device.hear(np.concatenate([digits["four"], quiet(40 - len(digits["four"]) / 16_000)]))
    device.hear(np.concatenate([digits["nine"], quiet(2 - len(digits["nine"]) / 16_000)]))
    heard.stop()
    with pytest.warns(microphone.AudioLostWarning, match=r"12\.00 s of audio was lost at 0\.00 s"):
        [nine] = heard
    assert nine.start == pytest.approx(40 + start_of(digits["nine"]), abs=0.035)


def test_an_overflow_is_reported_and_times_stay_true(device, digits):
    heard = tagstream.listen("en-digits")
    device.hear(quiet(1))
    device.hear(quiet(1), overflow=2.0)
    device.hear(digits["nine"])
    heard.stop()
    with pytest.warns(microphone.AudioLostWarning, match=r"2\.00 s of audio was lost at 1\.00 s"):
        [nine] = heard
    assert nine.start == pytest.approx(4 + start_of(digits["nine"]), abs=0.035)
    assert heard.microphone.lost == pytest.approx(2)


def test_seconds_end_it_on_the_sample(device):
    with microphone.Microphone(seconds=0.25) as opened:
        with pytest.raises(Device.CallbackStop):
            device.hear(quiet(1))
        assert sum(map(len, opened)) == RATE // 4


def test_another_thread_can_close_it(device):
    heard = tagstream.listen("en-digits")
    threading.Timer(0.1, heard.close).start()
    assert list(heard) == []
    assert not device.open


def test_a_forgotten_listener_lets_go_of_the_device(device):
    tagstream.listen("en-digits")
    assert not device.open


def test_an_unplugged_device_gives_its_last_word_and_then_an_error(device, digits, monkeypatch):
    monkeypatch.setattr(microphone, "DEAD_SECONDS", 0.2)
    heard = tagstream.listen("en-digits")
    device.hear(digits["nine"])
    assert next(heard).text == "nine"
    with pytest.raises(TagstreamError, match="plugged in"):
        next(heard)


def test_bad_requests_are_refused_before_the_device_opens(device):
    with pytest.raises(TagstreamError, match="speech model"):
        tagstream.listen("en-pos")
    with pytest.raises(TagstreamError, match="seconds"):
        tagstream.listen("en-digits", seconds=float("nan"))
    device.channels = 0
    with pytest.raises(TagstreamError, match="No microphone was found"):
        tagstream.listen("en-digits")
    assert not device.open


def test_without_portaudio_files_work_and_listening_says_what_to_install(launch, digits, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import ctypes.util\nfind = ctypes.util.find_library\n"
        "ctypes.util.find_library = lambda name: None if 'portaudio' in name else find(name)\n"
    )
    without = {"PYTHONPATH": str(tmp_path)}
    refused = launch("listen", env=without)
    assert refused.returncode == 1
    assert "apt install libportaudio2" in refused.stderr
    assert "Traceback" not in refused.stderr
    soundfile.write(tmp_path / "nine.wav", digits["nine"], 16_000)
    done = launch("tag", "en-digits", tmp_path / "nine.wav", "--format", "text", env=without)
    assert done.stdout == "nine\n"
