import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import tagstream
from tagstream.cli import main

CORPUS = """\
Dogs/NOUN bark/VERB ./PUNCT
Cats/NOUN sleep/VERB ./PUNCT
The/DET dogs/NOUN sleep/VERB and/CCONJ the/DET cats/NOUN bark/VERB !/PUNCT
"""


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "corpus.txt"
    path.write_text(CORPUS * 3)
    return path


@pytest.fixture(scope="session")
def tiny(corpus):
    """A model file whose tags are known, with its kernels compiled."""
    path = corpus.with_name("tiny.safetensors")
    tagstream.train("pos", corpus, method="hmm").save(path)
    list(tagstream.load(path).tag("Dogs bark."))
    return path


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """cli(*arguments, text=...): run the command line in this process; `text` becomes in.txt."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, text=None):
        if text is not None:
            (tmp_path / "in.txt").write_bytes(text.encode() if isinstance(text, str) else text)
            arguments += ("in.txt",)
        capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as end:
            code = end.code
        out, err = capsys.readouterr()
        labels = [json.loads(line) for line in out.split("\n") if line.startswith("{")]
        said = [line for line in err.splitlines() if "compiling" not in line]
        return SimpleNamespace(code=code, out=out, said=said, labels=labels)

    return run


@pytest.fixture
def start():
    """start(*arguments): the command line as a live process with unbuffered pipes to it."""
    processes = []

    def run(*arguments, **keywords):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = {k: v for k, v in os.environ.items() if k not in ("PYTHONUNBUFFERED", "NO_COLOR")}
        command = [sys.executable, "-m", "tagstream", *map(str, arguments)]
        env |= keywords.pop("env", {})
        processes.append(subprocess.Popen(command, bufsize=0, env=env, **pipes | keywords))
        return processes[-1]

    yield run
    for process in processes:
        with process:
            process.kill()
