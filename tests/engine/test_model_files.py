import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pytest

import tagstream
from tagstream import TagstreamError
from tagstream.pipeline import modelfile
from tests.engine.forge_model_files import CASES, SAVED, input_for

FILES = sorted(SAVED.glob("*.safetensors"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_files_of_every_format_version_still_open_and_agree(path, tmp_path):
    model = tagstream.load(path)
    model.save(tmp_path / "again")
    for copy in (model, tagstream.load(tmp_path / "again"), pickle.loads(pickle.dumps(model))):
        labels = copy.tag(input_for(path.stem))
        assert [[label.text, label.tag] for label in labels] == CASES[path.stem]["labels"]


def test_any_cut_or_flipped_byte_is_refused(tmp_path):
    data, chance = FILES[0].read_bytes(), random.Random(0)
    for _ in range(150):
        at = chance.randrange(len(data))
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]):
            (tmp_path / "model").write_bytes(damaged)
            with pytest.raises(TagstreamError, match="Cannot load"):
                tagstream.load(tmp_path / "model")


def test_a_newer_format_says_so(tmp_path, monkeypatch):
    model = tagstream.load(FILES[0])
    with monkeypatch.context() as patch:
        patch.setattr(modelfile, "VERSION", 99)
        model.save(tmp_path / "model")
    with pytest.raises(TagstreamError, match="format 99, which needs a newer tagstream"):
        tagstream.load(tmp_path / "model")


def test_saving_follows_a_link_and_keeps_a_file_private(tmp_path):
    real, link = tmp_path / ("m" * 255), tmp_path / "latest"
    real.touch(0o600)
    link.symlink_to(real)
    tagstream.load(FILES[0]).save(link)
    assert link.is_symlink() and real.read_bytes() == FILES[0].read_bytes()
    assert real.stat().st_mode & 0o777 == 0o600


def test_saving_to_a_pipe_does_not_replace_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        tagstream.load(FILES[0]).save(tmp_path / "pipe")
        assert reader.read() == FILES[0].read_bytes()


def test_a_failed_save_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(TagstreamError, match="Cannot write"):
        tagstream.load(FILES[0]).save(tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


@pytest.mark.parametrize("script", ["forge_model_files.py", "spoil_data_files.py"])
def test_forged_and_spoilt_files_give_a_result_or_a_clear_error(script):
    """In a process of its own, with limits: a kernel that reads out of bounds would kill it."""
    fuzzer = Path(__file__).with_name(script)
    done = subprocess.run([sys.executable, fuzzer], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-500:] + done.stderr[-3000:]
    assert all(int(count) > 100 for count in done.stdout.split()[-2:])
