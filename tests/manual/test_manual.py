"""Runs what the README, the docs and the examples show."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.M | re.S)
# A command goes on after a backslash, and through a here-document.
COMMAND = re.compile(r"^\$ (.*<< ?'?(\w+)'?.*\n(?s:.*?)^\2$|(?:.*\\\n)*.*)", re.M)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# These need a cluster, a download or a microphone, which their own tests provide.
TESTED_ELSEWHERE = {"ray_serve.py", "redact_llm.py", "voice_commands.py"}
EXAMPLES = [
    path for path in sorted(ROOT.glob("examples/*.py")) if path.name not in TESTED_ELSEWHERE
]


def program_of(page):
    lines = []
    for kind, body in BLOCK.findall(page.read_text()):
        if kind == "python":
            lines.append(body)
            continue
        for command, _ in COMMAND.findall(body):
            shell = ["bash", "-o", "pipefail", "-ec", command]
            lines.append(f"__import__('subprocess').run({shell!r}, check=True)")
    return "\n".join(lines)


def run(script, folder, *arguments):
    folder.mkdir()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, script, *arguments],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def short(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if program_of(page)], ids=short)
def test_a_pages_blocks_run_from_top_to_bottom(page, tmp_path):
    (tmp_path / "page.py").write_text(program_of(page))
    run(tmp_path / "page.py", tmp_path / "empty")


@pytest.mark.parametrize("example", EXAMPLES, ids=short)
def test_an_example_runs(example, tmp_path, require):
    arguments = [tmp_path / "speech.wav"] if "[AUDIO_FILE]" in example.read_text() else []
    if arguments:
        require(shutil.which("espeak-ng"), "espeak-ng")
        words = "please call me in the morning"
        subprocess.run(["espeak-ng", "-v", "en-us", "-w", *arguments, words], check=True)
    assert run(example, tmp_path / "empty", *arguments).strip()


@pytest.mark.parametrize("page", PAGES, ids=short)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    links = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
