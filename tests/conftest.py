import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tagstream

SHARED = Path(__file__).parents[2] / "shared"
# A shell's background job ignores Ctrl-C, and so would the commands that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def require():
    """require(present, what): skip without it on a developer's machine, fail under CI."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def shared(require):
    """The folder beside the checkout that holds public data, in data/."""
    require(SHARED.is_dir(), "../shared")
    return SHARED


@pytest.fixture(scope="session")
def large(require):
    """en-speech-large, whose first use downloads 2.4 GB."""
    model = tagstream.load("en-speech-large")
    try:
        model.stream()
    except tagstream.TagstreamError as error:
        require(False, f"en-speech-large: {error}")
    return model


@pytest.fixture(scope="session")
def launch():
    """launch(*arguments, **run's keywords): run the command line in a process of its own."""

    def run(*arguments, input="", env=None, **keywords):
        done = subprocess.run(
            [sys.executable, "-m", "tagstream", *map(str, arguments)],
            input=input.encode() if isinstance(input, str) else input,
            env=os.environ | (env or {}),
            capture_output=True,
            timeout=300,
            **keywords,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    return run
