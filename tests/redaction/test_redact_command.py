import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

SAVED = Path(__file__).with_name("saved")
TEXT = "Café:\tMaria Lopez called John Reed.\r\n\r\n\x1b[0m Write to jo@example.com"


def test_files_share_their_numbers_and_keep_their_line_ends(launch, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT, "utf-16", newline="")
    done = launch("redact", "--numbered", tmp_path / "a.txt", "-", input="\nSo lopez left.")
    assert done.stdout == (
        "Café:\t[PERSON_1] called [PERSON_2].\r\n\r\n\x1b[0m Write to [EMAIL_1]"
        "\nSo [PERSON_1_2] left."
    )


@pytest.mark.parametrize("was_public", [False, True])
def test_map_and_restore(launch, tmp_path, was_public):
    path = tmp_path / "map.json"
    if was_public:
        path.touch(0o644)
    masked = launch("redact", "--map", path, input=TEXT).stdout
    assert json.loads(path.read_text())["[PERSON_2]"] == "John Reed"
    assert "Reed" not in masked and path.stat().st_mode & 0o077 == 0
    assert launch("redact", "--restore", "--map", path, input=masked).stdout == TEXT


@pytest.mark.parametrize(
    "flags", [["--restore"], ["--restore", "--map", "none.json"], ["--map", "bad.json"], ["no.txt"]]
)
def test_misuse_is_one_line(launch, tmp_path, flags):
    (tmp_path / "bad.json").write_text("[1]")
    done = launch("redact", *flags, input="[PERSON_1]", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert (tmp_path / "bad.json").read_text() == "[1]"


def test_a_map_saved_by_the_last_release_restores_and_grows(launch, tmp_path):
    path = Path(shutil.copy(SAVED / "v0.2-map.json", tmp_path))
    before = json.loads(path.read_text())
    assert launch("redact", "--restore", "--map", path, SAVED / "v0.2-masked.txt").stdout == (
        "Maria Lopez wrote to José García (jose@example.com).\r\n"
        "Maria Lopez is on (415) 555-0123, or (415) 555-0123; see [PERSON_7].\n"
        '{"card": "4111 1111 1111 1111"}\n'
    )
    masked = launch("redact", "--map", path, input="Ask Maria Lopez or John Reed.").stdout
    assert masked == "Ask [PERSON_1] or [PERSON_3]."
    assert json.loads(path.read_text()) == before | {"[PERSON_3]": "John Reed"}


def test_two_processes_share_a_map(launch, tmp_path):
    path = tmp_path / "map.json"
    command = [sys.executable, "-m", "tagstream", "redact", "--lines", "--map", path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    said = ["Ask Maria Lopez.\n", "Ask John Reed.\n", "Ask John Reed.\n", "Ask Peter Walsh.\n"]
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as two:
        masked = []
        for process, line in zip([one, two, one, two], said, strict=True):
            process.stdin.write(line)
            masked.append(process.stdout.readline())
        for number in range(200):  # and both at once
            for name, process in ("a", one), ("b", two):
                process.stdin.write(f"{name}{number}@example.com\n")
        for name, process in ("a", one), ("b", two):
            said += [f"{name}{number}@example.com\n" for number in range(200)]
            masked += [process.stdout.readline() for _ in range(200)]
        two.kill()
    assert masked[1] == masked[2] and [each.name for each in tmp_path.iterdir()] == ["map.json"]
    restored = launch("redact", "--restore", "--map", path, input="".join(masked)).stdout
    assert restored == "".join(said)


def test_an_interrupt_drops_what_is_held():
    command = [sys.executable, "-m", "tagstream", "redact"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"The number that you asked for is 4111 1111 11")
        process.stdin.flush()
        shown = process.stdout.read(10)
        process.send_signal(signal.SIGINT)
        shown += process.stdout.read()
    assert process.returncode == 130 and shown.startswith(b"The number") and b"1" not in shown
