import os

import pytest

from tests.proxy.clients import proxying
from tests.proxy.stand_in import Script, StandIn


@pytest.fixture(scope="session")
def stand_in():
    running = StandIn()
    yield running
    running.stop()


@pytest.fixture
def upstream(stand_in):
    stand_in.seen, stand_in.script = [], Script()
    return stand_in


@pytest.fixture(scope="session")
def proxy(stand_in, tmp_path_factory):
    """With nothing but its upstream."""
    environment = os.environ | {"TAGSTREAM_TOKEN": ""}
    with proxying(environment, tmp_path_factory.mktemp("proxy"), stand_in.url) as running:
        yield running


@pytest.fixture(scope="session")
def other(stand_in, tmp_path_factory):
    """With a token, and each of the choices made the other way."""
    folder = tmp_path_factory.mktemp("other")
    (always := tmp_path_factory.mktemp("lists") / "always.txt").write_text("Bluebird\tPROJECT\n")
    flags = ["--redact-replies", "--allow=image,file", "--allow=/files", f"--always={always}"]
    environment = os.environ | {"TAGSTREAM_TOKEN": "sesame"}
    with proxying(environment, folder, stand_in.url, *flags, "--max-upload=0.1") as running:
        running.base = f"{running.url}/token/sesame/v1"
        yield running
