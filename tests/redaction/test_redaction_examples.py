import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_speech(require, tmp_path):
    require(shutil.which("flite"), "flite")
    said = "please call john smith on four one five five five five zero one two three tomorrow"
    subprocess.run(["flite", "-voice", "rms", "-t", said, "-o", tmp_path / "said.wav"], check=True)
    heard = run("redact_speech.py", tmp_path / "said.wav")
    assert "[PERSON]" in heard and "[PHONE]" in heard and "smith" not in heard


@pytest.mark.slow
def test_language_model():
    assert run("redact_llm.py").startswith("[PERSON_1] ([EMAIL_1]) spoke to the senator, ")
