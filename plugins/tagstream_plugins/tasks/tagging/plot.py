"""A tagger's confusion matrix, and its accuracy against delay."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from tagstream.files import PathLike
from tagstream.reports.plots import drawing

MOST_TAGS = 25  # the commonest; more would be unreadable


def draw(
    path: PathLike, confusion: Counter[tuple[str, str]], curve: Iterable[tuple[int, float, float]]
) -> None:
    with drawing(path, (14, 7)) as figure:
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        _matrix(left, confusion)
        _curve(right, list(curve))


def _matrix(axes: Any, confusion: Counter[tuple[str, str]]) -> None:
    totals = Counter(tag for pair in confusion.elements() for tag in pair)
    tags = sorted(tag for tag, _ in totals.most_common(MOST_TAGS))
    axes.set(title="Spans by tag", xlabel="given", ylabel="gold")
    if not tags:
        return
    counts = np.array([[confusion[gold, given] for given in tags] for gold in tags])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(tags)), tags, rotation=90, parse_math=False)
    axes.set_yticks(range(len(tags)), tags, parse_math=False)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", size=7, color=colour)


def _curve(axes: Any, curve: list[tuple[int, float, float]]) -> None:
    axes.set(title="Accuracy against delay", xlabel="mean delay, in steps", ylabel="F1, %")
    axes.plot([delay for _, delay, _ in curve], [100 * f1 for *_, f1 in curve], color="grey")
    for lag, delay, f1 in curve:
        axes.plot(delay, 100 * f1, "o", label=str(lag))
    axes.legend(title="max_lag")
