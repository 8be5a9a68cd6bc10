import os
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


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
