import os
import shutil
import subprocess
import sys

import pytest

KERNELS = """
import numpy as np
import constants
from constants import OFFSET
from tagstream.jit import CompiledStep, inner, kernel

@inner
def scaled(x):
    return x * constants.FACTOR + OFFSET

@kernel
def alone(x):
    return scaled(x)

@inner
def step(block, rows, out):
    out[0] = scaled(rows[0])
    return 1

def both():
    return alone(2), CompiledStep(step, np.int64, np.int64).advance([2]).item()
"""
PROGRAM = """
from tagstream.native import internals
compiled = []
internals.on_compile.append(lambda: compiled.append(1))
import kernels
print(*kernels.both(), "compiled" if compiled else "cached")
"""
WITHOUT_INTERNALS = """
import sys, numba
for name in "ccallback", "codegen", "cpu", "compiler", "serialize":
    class Hidden:
        def __init__(self, module): self.module = module
        def __getattr__(self, name):
            if sys._getframe(1).f_globals["__name__"].startswith("tagstream"):
                raise AttributeError(name)
            return getattr(self.module, name)
    sys.modules[f"numba.core.{name}"] = Hidden(__import__(f"numba.core.{name}", fromlist="_"))
"""


def run(folder, before="", **env):
    env = os.environ | {"NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"} | env
    done = subprocess.run(
        [sys.executable, "-c", before + PROGRAM],
        cwd=folder,
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    return done.stdout.strip()


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "kernels.py").write_text(KERNELS)
    (folder / "constants.py").write_text("FACTOR, OFFSET = 3, 1")
    assert run(folder) == "7 7 compiled"
    return folder


@pytest.fixture
def install(first, tmp_path):
    """A copy with new file times, in a new place."""
    return shutil.copytree(first, tmp_path / "copy", copy_function=shutil.copyfile)


def test_a_copied_install_compiles_nothing(install):
    assert run(install) == "7 7 cached"


@pytest.mark.parametrize(("values", "result"), [("4, 1", 9), ("3, 2", 8)])
def test_a_constant_changed_in_another_module_is_noticed(install, values, result):
    (install / "constants.py").write_text(f"FACTOR, OFFSET = {values}")
    assert run(install) == f"{result} {result} compiled"


def test_a_damaged_file_is_replaced(install):
    one, other = (install / "__pycache__").glob("*.nbc")
    one.write_bytes(one.read_bytes()[:-100])
    other.write_bytes(other.read_bytes()[:-2000] + bytes(2000))
    assert [run(install), run(install)] == ["7 7 compiled", "7 7 cached"]


def test_it_runs_on_a_full_disk(install, tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(install, full, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "7 7 compiled"
    assert [path for path in (tmp_path / "cache").rglob("*") if path.is_file()] == []


def test_a_numba_without_the_private_names_is_only_slower(install):
    assert run(install, WITHOUT_INTERNALS) == "7 7 compiled"


def test_compile_leaves_nothing_for_a_later_run(launch, tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert launch("compile", "zh-words", env=cache).returncode == 0
    (tmp_path / "words.txt").write_text("云杉智库", "utf-8")
    done = launch(
        "tag", "zh-words", "--dictionary", tmp_path / "words.txt", input="你好", env=cache
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_one_line_says_that_the_compiler_cannot_be_turned_off(launch):
    done = launch("tag", "en-names", input="Ask Bob.", env={"NUMBA_DISABLE_JIT": "1"})
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "unset NUMBA_DISABLE_JIT" in done.stderr
