"""The command line as a live process: at the end of a pipe, and in a terminal."""

import json
import os
import select
import signal
import subprocess
import time

import psutil
import pyte
import pytest

import tagstream
from tagstream.plugins.registry import registry

PATIENCE = 60  # seconds; only a failing test waits so long


def read_some(source):
    assert select.select([source], [], [], PATIENCE)[0], "nothing came"
    return os.read(source if isinstance(source, int) else source.fileno(), 1 << 16)


def read_labels(process, least):
    data = b""
    while data.count(b"\n") < least:
        data += (more := read_some(process.stdout))
        assert more, process.stderr.read()
    return [json.loads(line) for line in data.splitlines()]


def texts(labels):
    return [label["text"] for label in labels]


@pytest.mark.parametrize("ending", ["close", "interrupt"])
def test_labels_come_while_the_pipe_is_open_and_the_rest_at_its_end(start, ending):
    sentence = "The parcel left the depot and should arrive before noon"
    process = start("tag", "en-pos")
    process.stdin.write(sentence.encode())
    early = read_labels(process, 6)
    assert len(early) < 10
    if ending == "close":
        process.stdin.close()
    else:
        process.send_signal(signal.SIGINT)
    late = read_labels(process, 10 - len(early))
    assert texts(early + late) == sentence.split()
    assert process.wait(PATIENCE) == (0 if ending == "close" else 130)
    assert b"Traceback" not in process.stderr.read()


def test_lines_are_released_at_once(start, tiny):
    process = start("tag", tiny, "--lines")
    for line in ("Dogs bark\n", "Cats sleep\nthe dogs\n"):
        process.stdin.write(line.encode())
        found = read_labels(process, len(line.split()))
        assert texts(found) == line.split()
    assert found[-1]["start"] == 25


def test_a_character_split_across_reads(start, tiny):
    process = start("tag", tiny, "--lines")
    process.stdin.write(b"ready\n")
    read_labels(process, 1)
    for byte in "café 你好".encode():
        process.stdin.write(bytes([byte]))
        time.sleep(0.01)
    process.stdin.close()
    found = [json.loads(line) for line in process.stdout.readall().splitlines()]
    assert texts(found) == [label.text for label in tagstream.load(tiny).tag("café 你好")]
    assert found[-1]["end"] == 13


def test_a_pipe_is_utf8_whatever_the_locale(launch, tiny):
    ascii_only = {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    done = launch("tag", tiny, "--format", "words", input="café", env=ascii_only)
    assert done.stdout == "café\n"
    done = launch("tag", tiny, input=b"caf\xe9 au lait")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "standard input: byte 3" in done.stderr


def test_a_closed_pipe_ends_it_quietly(start, tiny, tmp_path):
    (tmp_path / "long.txt").write_text("Dogs bark. " * 20_000)
    process = start("tag", tiny, tmp_path / "long.txt")
    read_some(process.stdout)
    process.stdout.close()
    assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")


def test_a_full_disk_is_one_line(start, tiny, corpus, require):
    require(os.path.exists("/dev/full"), "/dev/full")
    with open("/dev/full", "wb") as full:
        process = start("tag", tiny, corpus, stdout=full)
    assert process.wait(PATIENCE) == 1
    [line] = process.stderr.readall().splitlines()
    assert b"No space left" in line


@pytest.mark.parametrize("name", registry().entries["models"])
def test_empty_input(cli, name):
    if tagstream.load(name).medium == "text":
        runs = [cli("tag", name, text=text) for text in ("", "   ", "???")]
        assert [run.code for run in runs] == [0, 0, 0]
        assert runs[0].out == runs[1].out == ""
    else:
        assert cli("tag", name, "--lines", text="").code == 1


class Window:
    """A real pseudo-terminal, read through a terminal emulator."""

    def __init__(self):
        self.ours, self.theirs = os.openpty()
        self.screen = pyte.Screen(30, 12)
        self.feed = pyte.ByteStream(self.screen).feed
        self.env = {"TERM": "xterm", "COLUMNS": "30", "LINES": "12", "PYTHONIOENCODING": "utf-8"}

    def wait_for(self, *rows):
        while (shown := [row.rstrip() for row in self.screen.display if row.strip()]) != list(rows):
            assert select.select([self.ours], [], [], PATIENCE)[0], shown
            self.feed(read_some(self.ours))


@pytest.fixture
def window():
    yield (window := Window())
    os.close(window.ours)
    os.close(window.theirs)


def test_a_terminal_shows_guesses_and_redraws_them_in_place(start, tiny, window):
    process = start("tag", tiny, stdout=window.theirs, env=window.env)
    process.stdin.write(b"The dogs sleep and the cats")
    window.wait_for("The/DET dogs/NOUN sleep/VERB", "and/CCONJ the/DET cats/NOUN")
    assert not window.screen.buffer[1][20].bold  # still a guess
    process.stdin.write(b" bark!\n\nDogs bark.")
    process.stdin.close()
    window.wait_for(
        "The/DET dogs/NOUN sleep/VERB",
        "and/CCONJ the/DET cats/NOUN",
        "bark/VERB !/PUNCT",
        "Dogs/NOUN bark/VERB ./PUNCT",
    )
    final = window.screen.buffer[1][20]
    assert final.bold
    assert final.fg != "default"


def test_enter_at_a_terminal_ends_the_sentence(start, tiny, window):
    start("tag", tiny, "--format", "tags", stdin=window.theirs, stdout=window.theirs)
    os.write(window.ours, b"Dogs bark\n")
    window.wait_for("Dogs bark", "NOUN VERB")


def test_memory_stays_flat_on_ever_new_words(start):
    process, sizes = start("tag", "en-names", stdout=subprocess.DEVNULL), []
    for first in range(0, 2_000_000, 200_000):
        words = "".join(f"w{number} " for number in range(first, first + 200_000))
        process.stdin.write(words.encode())  # returns when nearly all of it has been read
        sizes.append(psutil.Process(process.pid).memory_info().rss)
    assert sizes[-1] < 1.1 * sizes[0]
