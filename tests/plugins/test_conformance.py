import shutil
import subprocess

import numpy as np
import pytest
import soundfile

import tagstream
from tagstream import Label, Model, Part, State, Task
from tagstream.conformance import BrokenPromise, check
from tagstream.plugins.registry import registry
from tagstream_plugins.tokenizers.text import WordTokenizer


@pytest.mark.filterwarnings("error:No sample", "ignore:No calls yet")
@pytest.mark.parametrize("name", registry().entries["models"])
def test_every_registered_model_keeps_the_promises(name, require, tmp_path, request):
    model = request.getfixturevalue("large") if name == "en-speech-large" else tagstream.load(name)
    if model.medium != "audio":
        check(model)
        return
    require(shutil.which("espeak-ng"), "espeak-ng")
    words = '<break time="1s"/>'.join(["seven, three", "yes", "left"])  # a command stands alone
    subprocess.run(
        ["espeak-ng", "-m", "-v", "en-us", "-s", "140", "-w", tmp_path / "a.wav", words], check=True
    )
    audio, rate = soundfile.read(tmp_path / "a.wav", dtype=np.int16)
    check(model, [audio], rate=rate)


class Sound(State):
    """A labeller that keeps every promise. Each subclass breaks one."""

    def push(self, _, steps):
        self.settled = steps.settled
        return [self.label(steps, *span) for span in steps.spans.tolist()]

    def label(self, steps, start, end, tag="WORD", **fields):
        return Label(steps.data.between(start, end), tag, start, end, **fields)


class ChunkDependent(Sound):
    def label(self, steps, start, end):
        return super().label(steps, start, end, confidence=1 / len(steps.spans))


class Unsettled(Sound):
    def push(self, block, steps):
        labels = super().push(block, steps)
        self.settled += 1
        return labels


class Late(Sound):
    def __init__(self):
        self.held = []

    def push(self, block, steps):
        self.held += super().push(block, steps)
        cut = len(self.held) if len(steps.ends) else max(len(self.held) - 19, 0)
        ready, self.held = self.held[:cut], self.held[cut:]
        self.settled = self.held[0].start if self.held else self.settled
        return ready


class Growing(Sound):
    def __init__(self):
        self.seen = set()

    def label(self, steps, start, end):
        self.seen.add(steps.data.between(start, end))
        return super().label(steps, start, end)


class OffByOne(Sound):
    def label(self, steps, start, end):
        return Label(steps.data.between(start, end), "WORD", start, end - 1)


class Normalising(Sound):
    def label(self, steps, start, end):
        return Label(steps.data.between(start, end).lower(), "WORD", start, end)


class Sharing(Sound):
    previous = ""

    def __init__(self):
        Sharing.previous = ""

    def label(self, steps, start, end):
        tag, Sharing.previous = Sharing.previous, steps.data.between(start, end)
        return super().label(steps, start, end, tag)


def model_ending_in(state):
    class Labeller(Part):
        name = "faulty"

        def start(self, options):
            return state()

    return Model(Task(), [WordTokenizer(), Labeller()])


def test_a_sound_plugin_passes():
    check(model_ending_in(Sound))


@pytest.mark.parametrize(
    ("state", "promise"),
    [
        (ChunkDependent, 1),
        (Unsettled, 2),
        (Late, 3),
        (Growing, 4),
        (OffByOne, 5),
        (Normalising, 5),
        (Sharing, 6),
    ],
)
def test_a_faulty_plugin_is_caught(state, promise):
    with pytest.raises(BrokenPromise, match=f"Promise {promise} "):
        check(model_ending_in(state))


def test_it_says_when_there_was_nothing_to_check():
    class Silent(Sound):
        def push(self, block, steps):
            return super().push(block, steps)[:0]

    with pytest.warns(UserWarning, match="No sample gave a label"):
        check(model_ending_in(Silent))
