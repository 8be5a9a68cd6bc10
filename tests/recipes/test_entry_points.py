"""Every recipe runs from its entry point, on the first lines of each corpus."""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import tagstream
from recipes import running
from tagstream.pipeline import modelfile
from tagstream_plugins.tasks.speech import shipped

ROOT = Path(__file__).parents[2]
ENGLISH, CHINESE = "Anna Smith met Bob in Paris. It rained.", "李明在北京大学读书。"
WHOLE = ("cmudict", "dict.txt", "names", "noise", "kitchen")


def beginning(path):
    lines = gzip.decompress(path.read_bytes()).splitlines(keepends=True)
    if "speech" in path.parts and path.name.endswith("tsv.gz"):
        return lines[: 3 if "unlabelled" in path.name else 13]
    if b"\n" in lines[:300]:  # sentences with a word a line
        return lines[: next((n for n, x in enumerate(lines) if n > 2000 and x == b"\n"), None)]
    return lines[:60]


@pytest.fixture(scope="module")
def data(shared, tmp_path_factory):
    toy = tmp_path_factory.mktemp("data")
    for path in filter(Path.is_file, (shared / "data").rglob("*")):
        name = path.relative_to(shared / "data")
        (toy / name).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".gz" and not any(word in str(name) for word in WHOLE):
            (toy / name).write_bytes(gzip.compress(b"".join(beginning(path)), 1))
        else:
            (toy / name).symlink_to(path)
    return toy


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    from transformers import AutoTokenizer, BertConfig, BertModel

    folder = tmp_path_factory.mktemp("teacher")
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").save_pretrained(folder)
    sizes = {"hidden_size": 12, "intermediate_size": 12, "num_attention_heads": 1}
    BertModel(BertConfig(num_hidden_layers=1, **sizes)).save_pretrained(folder)
    return folder


def launch(recipe, *arguments):
    command = [sys.executable, "-m", f"recipes.{recipe}", *map(str, arguments)]
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def cook(data, tmp_path):
    def run(recipe, *arguments, output=tmp_path / "made"):
        usual = "--size", 0.01, "--work", tmp_path / "work", "-o", output
        run.printed = launch(recipe, data, *usual, *arguments)
        return output

    return run


@pytest.mark.parametrize(
    "name", ["en-names", "en-pos", "en-entities", "zh-words", "zh-pos", "zh-names"]
)
def test_a_tagger(cook, teacher, name):
    model = tagstream.load(cook("tagging", name, "--teacher", teacher))
    real = tagstream.load(name)
    assert model.task.name == real.task.name and model.info["credits"]
    assert set(model.parts[-1].tags) <= set(real.parts[-1].tags)
    text = CHINESE if name.startswith("zh") else ENGLISH
    assert len(model.tag(text, steps=True)) == len(real.tag(text, steps=True))


def test_the_seed_alone_decides_the_weights(cook):
    def weights(seed):
        return cook("tagging", "en-sentences", "--seed", seed).read_bytes()

    assert weights(1) == weights(1) != weights(2)


def test_pii_learns_and_does_not_repeat_finished_rounds(cook):
    first = cook("pii", "--rounds", 2).read_bytes()
    assert cook.printed.count("round") == 2
    again = cook("pii", "--rounds", 2)
    assert not cook.printed and again.read_bytes() == first
    assert "EMAIL" in [label.tag for label in tagstream.load(again).tag("Write to al@example.org")]


def test_the_acoustic_model(cook):
    parts = modelfile.parse(cook("acoustic", "--rows", 2, "--updates", 200).read_bytes())[1]
    scores = parts[2].run(parts[1].run(np.zeros(8000, np.float32)))
    assert scores.shape[1] == 80 and np.isfinite(scores).all()


def test_the_lexicon_and_the_language(cook, tmp_path):
    cook("speech", output=tmp_path)
    _, (_, labeller), _ = modelfile.parse((tmp_path / shipped.LEXICON.name).read_bytes())
    assert len(labeller.config.phones) == 40
    _, [graph], _ = modelfile.parse(
        gzip.decompress((tmp_path / shipped.LANGUAGE.name).read_bytes())
    )
    assert "the" in graph.words


def test_the_listening_thresholds(cook, require):
    require(shutil.which("espeak-ng") and shutil.which("flite"), "eSpeak and Flite")
    _, (_, labeller), _ = modelfile.parse(cook("listening").read_bytes())
    assert f"allowance {tuple(labeller.config.allowance)}" in cook.printed
    assert np.isfinite(labeller.config.wake_weights).all()


@pytest.mark.parametrize(("recipe", "part"), [("letters", "rnn"), ("written", "punctuation")])
def test_a_small_network(cook, recipe, part):
    _, [made], info = modelfile.parse(cook(recipe).read_bytes())
    assert made.name == part and info["credits"]


def test_the_pages_samples(tmp_path):
    launch("page_samples", tmp_path)
    assert all(
        soundfile.info(tmp_path / f"{x}.mp3").duration > 4 for x in ("dictation", "commands")
    )


def test_work_is_kept_apart_for_other_settings_or_files(monkeypatch, tmp_path):
    monkeypatch.setattr(running.given, "work", tmp_path / "work", raising=False)
    (source := tmp_path / "corpus.txt").write_text("one")
    first = running.kept("weights", 3, source)
    assert running.kept("weights", 3, source) == first != running.kept("weights", 4, source)
    source.write_text("two")
    assert running.kept("weights", 3, source) != first
