import shutil
import subprocess

import numpy as np
import pytest
import soxr

import tagstream
from tagstream_plugins.sources.audio import read_audio
from tagstream_plugins.tasks.speech.evaluation import read_clips


@pytest.fixture(scope="session")
def digits():
    return tagstream.load("en-digits")


@pytest.fixture(scope="session")
def dictation():
    return tagstream.load("en-speech")


@pytest.fixture(scope="session")
def say(require):
    """say(text): 16 kHz samples from eSpeak, from the first sound to the last."""
    require(shutil.which("espeak-ng"), "espeak-ng")

    def synthesise(text):
        command = ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", text]
        samples, rate = read_audio(subprocess.run(command, capture_output=True, check=True).stdout)
        loud = np.flatnonzero(abs(samples) > 0.005)
        return soxr.resample(samples[loud[0] : loud[-1] + 1], rate, 16_000) * 0.7

    return synthesise


@pytest.fixture(scope="session")
def clips(shared):
    """clips("commands/dev"): a split of the public recordings."""
    return lambda split: list(read_clips(shared / "data/speech" / f"{split}.tsv.gz"))
