"""What the benchmarks share: the data folder, a timer and a table."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    default = Path(__file__).parents[2] / "shared" / "data"
    parser.add_argument("data", nargs="?", type=Path, default=default, help="the public data")
    parser.add_argument("--speed", action="store_true", help="leave out accuracy, where it is slow")
    return parser.parse_args()


def data_folder() -> Path:
    return _arguments().data


def speed_only() -> bool:
    return _arguments().speed


def seconds(work: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """The best wall-clock time of several runs."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
