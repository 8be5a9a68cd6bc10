"""Packages that are really built and installed: the example plugin, faulty ones, and our own."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tagstream.plugins.registry import registry

ROOT = Path(__file__).parents[2]
LOGLINES = ROOT / "examples/plugins/loglines"


def install(source, target):
    """Build a wheel, install it in a folder, and return the environment that sees it."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    flags = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--target", target]
    subprocess.run([*pip, *flags, source], check=True)
    return {"PYTHONPATH": str(target)}


def python(program, env, **keywords):
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example_plugin_works_with_every_command(launch, tmp_path):
    env, model = install(LOGLINES, tmp_path / "site"), tmp_path / "logs.safetensors"
    assert "sort log lines into kinds" in launch("list", env=env).stdout
    assert (
        launch("train", "loglines", LOGLINES / "sample.tsv", "-o", model, env=env).returncode == 0
    )
    report = launch("eval", model, LOGLINES / "sample.tsv", "--json", env=env).stdout
    assert json.loads(report) == {"lines": 12, "accuracy": 1.0}
    lines = "sshd[9]: Failed password for ana\r\nkernel: eth1 link is up"
    tagged = launch("tag", model, input=lines, env=env).stdout.splitlines()
    found = [(label["tag"], label["start"], label["end"]) for label in map(json.loads, tagged)]
    assert found == [("auth", 0, 32), ("network", 34, 57)]
    python(f"import tagstream; tagstream.conformance.check({str(model)!r}, [{lines!r}])", env)

    without = launch("tag", model)
    assert without.returncode == 1
    assert "plugin 'loglines', which is not installed" in without.stderr


HOOK = "import tagstream\n@tagstream.hookimpl\ndef "
PLUGINS = {
    "raising": "raise RuntimeError('two\\nlines')",
    "exiting": "raise SystemExit(3)",
    "misspelt": HOOK + "register_task(register): pass",
    "defaulting": HOOK + "register_tasks(register=None): pass",
    "clashing": HOOK + "register_tasks(register): register('pos', object)",
    "lazy": HOOK + "register_tasks(register): register('later', 'no_such_module:Task')",
    "shouting": """
import dataclasses, tagstream
from tagstream.channels import Format
from tagstream_plugins.tasks.tagging.tasks import PartsOfSpeech

class Shout(Format):
    def write(self, labels, chunk, stream):
        self.put("".join(label.text.upper() + "!" * self.model.options.bangs for label in labels))

class Loud(PartsOfSpeech):
    name = "loud"

    @dataclasses.dataclass(frozen=True)
    class Options(tagstream.Options):
        bangs: int = tagstream.option(1, "100% more noise")

def loud():
    return tagstream.Model("loud", tagstream.train("pos", "data.txt", method="hmm").parts)

@tagstream.hookimpl
def register_tasks(register): register("loud", Loud)
@tagstream.hookimpl
def register_formats(register): register("shout", Shout)
@tagstream.hookimpl
def register_models(register): register("loud", loud)
""",
}


def test_each_faulty_plugin_is_named_in_one_line_and_the_rest_work(launch, tmp_path):
    for name, source in PLUGINS.items():
        (tmp_path / f"{name}.py").write_text(source)
        (info := tmp_path / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[tagstream]\n{name} = {name}\n")
    (tmp_path / "data.txt").write_text("Birds/NOUN sing/VERB\nDogs/NOUN bark/VERB\n")
    flags = ["--bangs", "2", "--format", "shout"]
    done = launch("tag", *flags, "loud", input="Birds sing", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "BIRDS!!SING!!")
    said = [line for line in done.stderr.splitlines() if "compiling" not in line]
    named = {line.split("'")[1]: line for line in said}
    assert len(said) == len(named)
    assert named.keys() == PLUGINS.keys() - {"shouting"}
    assert "'register' a default" in named["defaulting"]
    assert "100% more noise" in launch("tag", "--help", cwd=tmp_path).stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    site = tmp_path_factory.mktemp("wheel")
    return site, install(ROOT, site) | {"NUMBA_CACHE_DIR": ""}


def test_the_wheel_compiles_once_and_needs_no_download(launch, wheel, tmp_path):
    site, env = wheel
    assert launch("--help", env=env, cwd=tmp_path).stderr == ""
    assert not list(site.rglob("*.nbc"))
    first, second = (
        launch("tag", "en-pos", "--format", "tagged", input="Birds sing.", env=env, cwd=tmp_path)
        for _ in range(2)
    )
    assert first.stdout == second.stdout == "Birds/NOUN sing/VERB ./PUNCT\n"
    assert (first.stderr.count("compiling"), second.stderr) == (1, "")

    program = """
import sys
def offline(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(offline)
sys.modules.update(dict.fromkeys(["torch", "matplotlib", "starlette", "ray"]))
import tagstream, tagstream_plugins
from tagstream.plugins.registry import registry
assert tagstream.load("en-pos").tag("Birds sing.")[0].tag == "NOUN"
print(tagstream.__file__, tagstream_plugins.__file__)
print(*(name for name in registry().entries["models"] if tagstream.load(name)))
"""
    homes, loaded = python(program, env, cwd=tmp_path).splitlines()
    assert homes.count(str(site)) == 2
    assert loaded.split() == list(registry().entries["models"])


def test_it_works_where_nothing_is_writable(launch, wheel, tmp_path):
    # Permissions do not stop root, so a file stands wherever a cache folder would go.
    site = shutil.copytree(
        wheel[0], tmp_path / "site", ignore=shutil.ignore_patterns("__pycache__")
    )
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    env = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    env["PYTHONPATH"] = str(site)
    done = launch("tag", "en-pos", "--format", "tags", input="Birds sing.", env=env, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "NOUN VERB PUNCT\n")
    assert "compiling" in done.stderr
    assert not list(tmp_path.rglob("*.nbc"))


def test_the_engine_does_not_import_the_plugins():
    """Nor does it name them in a string, but for the front page's lazy names."""
    engine = ROOT / "engine/tagstream"
    for path in engine.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom | ast.Constant):
                assert path == engine / "__init__.py" or "tagstream_plugins" not in ast.dump(
                    node
                ), path
    program = "import sys, tagstream.pipeline.model, tagstream.cli; print(*sys.modules)"
    assert "tagstream_plugins" not in python(program, {})
