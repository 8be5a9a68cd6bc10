import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.serve.running import serving

PHRASES = "turn on the light\nturn off the light\nopen the door\nunlock the front door\n"


@pytest.fixture(scope="session")
def toy_site(tmp_path_factory):
    """A folder in which the toy plugin is installed."""
    site = tmp_path_factory.mktemp("site")
    shutil.copy(Path(__file__).with_name("toy_plugin.py"), site)
    record = site / "toy-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[tagstream]\ntoy = toy_plugin\n")
    return site


@pytest.fixture(scope="session")
def toy_environment(toy_site):
    return os.environ | {"PYTHONPATH": str(toy_site), "TAGSTREAM_TOKEN": ""}


@pytest.fixture(scope="session")
def server(toy_environment, tmp_path_factory):
    """Every registered model, as with no arguments, and Wyoming."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "phrases.txt").write_text(PHRASES)
    flags = "--workers=1", "--wyoming=0", f"--phrases={folder / 'phrases.txt'}"
    flags += "--wake=hey jarvis", "--wake=computer"
    with serving(toy_environment, folder / "log", *flags) as running:
        yield running


@pytest.fixture(scope="session")
def strict(toy_environment, tmp_path_factory):
    """A token and tight limits."""
    flags = ["toy", "--workers=1", "--max-streams=3", "--idle-seconds=1.5", "--max-upload=0.1"]
    flags += ["--max-message=0.05", "--allow-origin=https://friend.test/"]
    environment = toy_environment | {"TAGSTREAM_TOKEN": "sesame"}
    with serving(environment, tmp_path_factory.mktemp("strict") / "log", *flags) as running:
        yield running


@pytest.fixture(scope="session")
def say(require, tmp_path_factory):
    """say(words): a WAV file of them, at 22,050 Hz."""
    require(shutil.which("espeak-ng"), "espeak-ng")

    def record(words):
        path = tmp_path_factory.mktemp("said") / "said.wav"
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, words], check=True)
        return path

    return record
