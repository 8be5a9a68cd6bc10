"""What all recipes share: their arguments, seeds, and work kept to go on from."""

import argparse
import hashlib
import io
import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch

from tagstream.files import write_atomically

T = TypeVar("T")
#: The arguments of this run.
given = argparse.Namespace(seed=0, size=1.0)


def parser(description: str | None, output: Path | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    add = made.add_argument
    add("data", type=Path, help="the public data, with speech/, text/ and pii/")
    add("-o", "--output", type=Path, default=output)
    add("--work", type=Path, default=Path("build"), help="keeps checkpoints and teachers' labels")
    add("--seed", type=int, default=0)
    add("--size", type=float, default=1.0, help="scales the work; 0.01 is a quick trial")
    return made


def start(made: argparse.ArgumentParser) -> argparse.Namespace:
    made.parse_args(namespace=given)
    seed()
    return given


def scaled(count: int) -> int:
    return math.ceil(count * given.size)


def thinned(items: Sequence[T]) -> Sequence[T]:
    return items[:: math.ceil(1 / given.size)]


def seed_of(number: int) -> int:
    return 1_000_000 * given.seed + number


def seed(number: int = 0) -> None:
    """Done afresh for each round, it makes a resumed run the same as an unbroken one."""
    random.seed(seed_of(number))
    torch.manual_seed(seed_of(number))


def kept(name: str, *settings: object) -> Path:
    """Where `name` is kept. Other settings give another file, so it is never taken for theirs.

    A path among the settings stands for what its file, or the files in its folder, hold.
    """
    digest = hashlib.sha256()
    for setting in settings:
        if isinstance(setting, Path):
            for file in sorted(setting.rglob("*")) if setting.is_dir() else [setting]:
                if file.is_file() and file.suffix != ".pyc":
                    digest.update(str(file.relative_to(setting)).encode() + file.read_bytes())
        else:
            digest.update(repr(setting).encode())
        digest.update(b"\0")
    given.work.mkdir(parents=True, exist_ok=True)
    return given.work / f"{digest.hexdigest()[:12]}-{name}"


def save_whole(value: Any, path: Path) -> None:
    torch.save(value, buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())


def resumed(rounds: int, checkpoint: Path, **parts: Any) -> Iterator[int]:
    """The numbers of the rounds still to do. Each is seeded, and the parts are saved after it."""
    saved = torch.load(checkpoint) if checkpoint.exists() else {}
    for name in parts.keys() & saved.keys():
        parts[name].load_state_dict(saved[name])
    for number in range(saved.get("done", 0), rounds):
        seed(number)
        yield number
        states = {name: part.state_dict() for name, part in parts.items()}
        save_whole(states | {"done": number + 1}, checkpoint)
