import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tagstream_plugins.tasks.speech.evaluation import align, read_clips

pytestmark = pytest.mark.slow
PLUGIN = Path(__file__).parents[2] / "examples/plugins/wav2vec2"


@pytest.fixture(scope="module")
def clip(shared):
    clips = read_clips(shared / "data/speech/librispeech/dev.tsv.gz")
    return next(clip for clip in islice(clips, 20) if 5 < len(clip.samples) / clip.rate < 9)


def test_installed_it_transcribes_a_file(clip, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", tmp_path / "site", PLUGIN], check=True)
    soundfile.write(tmp_path / "talk.wav", clip.samples, clip.rate)
    done = subprocess.run(
        [Path(sys.executable).with_name("tagstream"), "tag", "en-wav2vec2", tmp_path / "talk.wav"],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
        check=True,
    )
    heard = [json.loads(line)["text"] for line in done.stdout.splitlines()]
    assert align(clip.text.split(), heard)[0].total() <= 1
    assert "wav2vec2" not in done.stderr.lower()


def test_words_come_live_whatever_the_blocks(clip, monkeypatch):
    monkeypatch.syspath_prepend(PLUGIN)
    from tagstream_wav2vec2.model import dictation

    model = dictation()
    stream = model.stream()
    live = [label for block in np.array_split(clip.samples, 97) for label in stream.feed(block)]
    assert live
    guesses, rest = stream.pending(), stream.close()
    assert len(guesses) < len(rest)
    assert live + list(rest) == list(model.tag(clip.samples))
    assert not model.tag(np.zeros(32_000)) and not model.tag(np.zeros(1))
