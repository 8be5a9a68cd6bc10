import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
import soxr

from tagstream_plugins.tasks.speech.evaluation import read_clips


@pytest.fixture(scope="session")
def digits(shared):
    """A clear recording of each digit at 16 kHz: the loudest of the dev split."""
    clips = sorted(
        read_clips(shared / "data/speech/commands/dev.tsv.gz"), key=lambda clip: clip.samples.std()
    )
    return {clip.text: clip.samples for clip in clips}


@pytest.fixture(scope="session")
def spoken(shared):
    """One speaker's five takes of each of twenty Mandarin and English words, at 16 kHz."""
    takes = {}
    for clip in list(read_clips(shared / "data/speech/dspspeech/train.tsv.gz"))[200:300]:
        takes.setdefault(clip.text, []).append(clip.samples)
    return takes


class Room:
    """A private PulseAudio server, whose only microphone hears what `play` plays."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "asoundrc").write_text("pcm.!default { type pulse }\n")
        self.env = os.environ | {
            "PULSE_SERVER": f"unix:{folder}/native",
            "ALSA_CONFIG_PATH": str(folder / "asoundrc"),
        }
        (folder / "room.pa").write_text(
            f"load-module module-native-protocol-unix socket={folder}/native auth-anonymous=1\n"
            "load-module module-null-sink rate=48000 channels=2 norewinds=1\n"
        )
        self.children = []
        self.server = self.start(
            *["pulseaudio", "-nF", folder / "room.pa", "--exit-idle-time=-1", "--use-pid-file=no"],
            env=self.env | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)},
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 30
        while b"monitor" not in self.run("pactl", "list", "short", "sources").stdout:
            assert time.monotonic() < deadline, "PulseAudio did not start"
            time.sleep(0.05)

    def run(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, timeout=120)

    def start(self, *command, **keywords):
        self.children.append(subprocess.Popen(command, **{"env": self.env} | keywords))
        return self.children[-1]

    def python(self, *arguments, **keywords):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return self.start(sys.executable, *map(str, arguments), **pipes | keywords)

    def play(self, *sounds):
        samples = soxr.resample(np.concatenate(sounds), 16_000, 48_000).clip(-1, 1)
        soundfile.write(self.folder / "sound.wav", samples, 48_000)
        assert self.run("paplay", self.folder / "sound.wav").returncode == 0


@pytest.fixture
def room(tmp_path_factory, require):
    require(shutil.which("pulseaudio") and shutil.which("paplay"), "pulseaudio and its utilities")
    room = Room(tmp_path_factory.mktemp("room"))
    yield room
    for child in reversed(room.children):
        child.kill()
        child.communicate()
