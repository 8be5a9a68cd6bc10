"""Through PortAudio, ALSA and a sound server, in real time."""

import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import soxr

import tagstream
from tagstream_plugins.sources.audio import read_audio

PAUSE = np.zeros(8000, np.float32)


def wait_for(text, lines):
    seen = ""
    for line in lines:
        if text in line:
            return line
        seen += line
    raise AssertionError(f"{text!r} never came, only {seen!r}")


def test_words_come_while_listening_and_ctrl_c_ends_it(room, digits):
    child = room.python("-m", "tagstream", "listen", "en-digits")
    wait_for("listening", child.stderr)
    room.play(PAUSE, digits["one"], PAUSE, digits["nine"])
    one, nine = (json.loads(child.stdout.readline()) for _ in range(2))
    assert (one["text"], nine["text"]) == ("one", "nine")
    assert 1 < nine["start"] - one["start"] < 2
    child.send_signal(signal.SIGINT)
    out, errors = child.communicate(timeout=60)
    assert (child.returncode, out) == (130, "")
    assert "Traceback" not in errors


def test_devices_are_listed_and_chosen_and_seconds_end_it(room):
    listed = room.python("-m", "tagstream", "listen", "--list-devices").communicate()[0]
    assert listed.split()[:3] == ["*", "0", "default"]
    listen = ["-m", "tagstream", "listen", "en-digits", "--seconds", 0.5, "--device"]
    right, wrong = room.python(*listen, "defa"), room.python(*listen, 7)
    assert (right.communicate(timeout=120)[0], right.returncode) == ("", 0)
    assert "Choose a device from 0: default" in wrong.communicate(timeout=120)[1]
    assert wrong.returncode == 1


def test_a_terminal_gets_a_meter_and_dimmed_guesses(room, digits):
    screen, terminal = pty.openpty()
    child = room.python(
        "-m", "tagstream", "listen", "en-digits", stdout=terminal, env=room.env | {"TERM": "xterm"}
    )
    os.close(terminal)
    wait_for("listening", child.stderr)
    room.play(PAUSE, digits["one"])
    shown = b""
    while b"\x1b[1mone" not in shown:
        shown += os.read(screen, 1 << 16)
        assert len(shown) < 200_000
    os.close(screen)
    assert b";2mone" in shown[: shown.index(b"\x1b[1mone")]
    assert "█" * 10 in shown.decode(errors="ignore")


def test_the_example_obeys_phrases_and_closes_its_listener(room, require):
    require(shutil.which("flite"), "flite")
    child = room.python(Path(__file__).parents[2] / "examples" / "voice_commands.py")
    wait_for("Say", child.stdout)
    said = ["set the lamp to ten percent", "hey jarvis, set the lamp to forty percent"]
    said += ["hey jarvis, set a timer for five minutes", "hey jarvis, goodbye"]
    for phrase in said:
        command = ["flite", "-voice", "rms", "-t", phrase, "-o", "/dev/stdout"]
        samples, rate = read_audio(subprocess.run(command, capture_output=True).stdout)
        room.play(soxr.resample(samples, rate, 16_000), PAUSE)
    answers = child.communicate(timeout=30)[0].splitlines()
    assert [line for line in answers if line != "Yes?"] == [
        "The lamp is at 40%.",
        "Timer set for 300 seconds.",
    ]


def test_words_are_recorded_at_prompts_and_learnt(room, spoken, tmp_path):
    folder, model = tmp_path / "words", tmp_path / "words.safetensors"
    child = room.python(
        *["-m", "tagstream", "train", "speech", folder, "-o", model],
        *["--record", "--words", "上海，open", "--takes", 2],
    )
    for take in range(2):
        for word in ["上海", "open"]:
            wait_for(f'say "{word}" (take {take + 1} of 2)', child.stderr)
            room.play(spoken[word][take])
    assert child.wait(timeout=200) == 0, child.stderr.read()
    assert len(list(folder.glob("*/*.wav"))) == 4
    heard = tagstream.load(model).tag(np.concatenate([spoken["open"][2], spoken["上海"][2]]))
    assert [label.text for label in heard] == ["open", "上海"]
