import gzip
import json
import random
import subprocess
import sys

import msgspec
import pytest

import tagstream
from tagstream import files
from tagstream.plugins.registry import registry


def as_dicts(labels):
    return msgspec.to_builtins(list(labels))


def test_a_pipe_gets_the_librarys_labels_as_json_lines(launch, tiny):
    done = launch("tag", tiny, input="Dogs bark.\n🎉 Cats sleep")
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (0, "")
    assert found == as_dicts(tagstream.load(tiny).tag("Dogs bark.\n🎉 Cats sleep"))
    assert list(found[0]) == ["text", "tag", "start", "end", "confidence", "forced", "extra"]


def test_the_first_example(cli):
    sentence = "GTC is hosted by Jensen Huang.\n"
    [name] = cli("tag", "en-names", text=sentence).labels
    assert (name["text"], name["start"], name["end"]) == ("Jensen Huang", 17, 29)
    for name in ("terminal", "words", "tags"):
        marks = cli("tag", "en-names", "--steps", "--format", name, text=sentence)
        assert marks.out == "0 0 0 0 1 1 0\n"


def test_flags_go_anywhere(cli, tiny):
    before = cli("tag", "--format", "tags", "--max-lag", 3, tiny, text="Dogs bark.")
    between = cli("tag", tiny, "in.txt", "--max-lag=3", "--format", "tags")
    assert before.out == between.out == "NOUN VERB PUNCT\n"


def test_each_of_several_files_is_named_and_counted_from_its_start(cli, tiny, tmp_path):
    (tmp_path / 'a "}.txt.gz').write_bytes(gzip.compress(b"Dogs }\n"))
    found = cli("tag", tiny, 'a "}.txt.gz', text="Cats").labels
    assert [(label["file"], label["text"], label["start"]) for label in found] == [
        ('a "}.txt.gz', "Dogs", 0),
        ('a "}.txt.gz', "}", 5),
        ("in.txt", "Cats", 0),
    ]


@pytest.mark.parametrize("steps", [False, True])
@pytest.mark.parametrize(("jobs", "block"), [(1, 7), (1, 300), (3, 1 << 16)])
def test_lines_equal_a_flush_at_each_line(cli, tiny, monkeypatch, steps, jobs, block):
    monkeypatch.setattr(files.reading, "BLOCK", block)
    chance = random.Random(block)
    pieces = ["Dogs ", "bark", " the cats ", ".", "\n", "\n", "\r\n", "é", "🎉", " "]
    text = "".join(chance.choices(pieces, k=block + 300))
    if jobs > 1:
        text = text[:500] + "one long line " * 2000 + text[500:]
    stream, expected = tagstream.load(tiny).stream(steps=steps), []
    for line in text.splitlines(keepends=True):
        expected.extend(stream.feed(line) + stream.flush())
    flags = ["--lines", "--jobs", jobs, "--encoding", "utf-8", *["--steps"] * steps]
    assert cli("tag", tiny, *flags, text=text).labels == as_dicts(expected)


def test_train_then_eval(cli, corpus, tmp_path):
    assert cli("train", "pos", corpus, "--method", "hmm", "-o", "m.safetensors").code == 0
    plain = cli("eval", "m.safetensors", corpus, "--plot", "plot.png")
    assert "NOUN" in plain.out
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    [figures] = cli("eval", "--json", "m.safetensors", corpus, "--max-lag", 4).labels
    expected = tagstream.evaluate("m.safetensors", corpus, max_lag=4)
    assert figures.keys() == expected.keys()
    assert figures["f1"] == expected["f1"] > 0.9


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("tga", "Did you mean 'tag'"),
        ("tag", "MODEL"),
        ("tag en-name in.txt", "Did you mean 'en-names'"),
        ("tag cut.safetensors in.txt", "cut short"),
        ("tag TINY in.txt gone.txt", "gone.txt: No such file"),
        ("tag TINY .", "directory"),
        ("tag TINY cut.txt.gz", "Cannot read cut.txt.gz"),
        ("tag TINY cut.safetensors", "does not look like text"),
        ("tag TINY in.txt --encoding ascii", "byte 3 is not valid ascii"),
        ("tag TINY in.txt --encoding zip", "Unknown encoding"),
        ("tag TINY in.txt --errors sometimes", "errors"),
        ("tag TINY in.txt --max-lag many", "max_lag"),
        ("tag TINY in.txt --max-lag -1", "max_lag"),
        ("tag TINY in.txt --rate 8000", "--rate does not apply"),
        ("tag TINY in.txt --colour", "--colour"),
        ("tag TINY in.txt --format json", "Did you mean 'jsonl'"),
        ("tag TINY in.txt --format srt", "is for audio"),
        ("tag TINY in.txt --jobs 2", "--lines"),
        ("tag TINY in.txt --dictionary gone.txt", "gone.txt"),
        ("tag TINY \x1b[2J", "␛[2J"),
        ("train po in.txt -o m", "Did you mean 'pos'"),
        ("train pos in.txt -o gone/m", "Cannot write gone/m"),
        ("train pos in.txt -o ./in.txt", "also an input"),
        ("train pos in.txt --dev cut.txt.gz -o cut.txt.gz", "also an input"),
        ("train pos in.txt --method ngram -o m", "Known: hmm, rnn, words"),
        ("train speech a.wav b.wav -o m", "one subfolder a word"),
        ("eval TINY in.txt --plot a.pgf", "picture format"),
        ("train pos gone.txt --method hmm -o m", "gone.txt"),
        ("eval TINY gone.txt", "gone.txt"),
    ],
)
def test_bad_input_gets_one_line(cli, tiny, tmp_path, arguments, words):
    (tmp_path / "in.txt").write_text("café")
    (tmp_path / "cut.txt.gz").write_bytes(gzip.compress(b"Dogs bark.")[:-9])
    (tmp_path / "cut.safetensors").write_bytes(tiny.read_bytes()[:-9])
    done = cli(*(tiny if word == "TINY" else word for word in arguments.split()))
    assert done.code in (1, 2)
    assert done.out == ""
    [line] = done.said
    assert words in line
    assert len(list(tmp_path.iterdir())) == 3


def test_list_shows_all_that_is_registered(cli):
    shown = cli("list").out.split()
    assert {*registry().entries["models"], *registry().entries["tasks"]} <= set(shown)
    [everything] = cli("list", "--json").labels
    assert everything["models"]["en-names"]["plugin"] == "tagstream-tagging"


def test_help_and_list_import_nothing_heavy():
    program = """
import contextlib, sys
from tagstream.cli import main
from tagstream.plugins.registry import registry
assert main(["list"]) == 0
for command in [[], *([name] for name in registry().entries["commands"])]:
    with contextlib.suppress(SystemExit):
        main([*command, "--help"])
sys.exit(" ".join({"numba", "pandas", "scipy", "torch"} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "--max-lag" in done.stdout
