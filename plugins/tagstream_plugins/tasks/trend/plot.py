"""A picture of a walk: prices over their regimes, the calls, and the running score."""

from pathlib import Path
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.reports.plots import drawing
from tagstream_plugins.tasks.trend.evaluation import BASELINES, Walk

COLOURS = {"up": "#1b7837", "flat": "#999999", "down": "#c2372f"}
MOST_SERIES = 40


def plot(walks: list[Walk], path: PathLike) -> None:
    if len(walks) > MOST_SERIES:
        raise TagstreamError(f"A plot holds up to {MOST_SERIES} series, not {len(walks)}.")
    with drawing(path, (11, 7 * len(walks))) as figure:
        panels = figure.subfigures(len(walks), squeeze=False)[:, 0]
        for panel, walk in zip(panels, walks, strict=True):
            _draw(walk, *panel.subplots(3, sharex=True, height_ratios=[3, 1, 1.3]))


def _draw(walk: Walk, top: Any, middle: Any, bottom: Any) -> None:
    prices, times, labels = walk.ticks.prices, walk.ticks.times, walk.labels
    top.plot(prices, color="black", linewidth=0.7)
    top.set_title(Path(walk.name).name, parse_math=False)
    top.set(ylabel="price", yscale="log" if prices.max() > 10 * prices.min() else "linear")
    ticks = labels.starts
    regimes = np.array([label.extra.get("regime") for label in labels])
    for name, colour in COLOURS.items():
        edges = np.flatnonzero(np.diff(regimes == name, prepend=False, append=False))
        if len(edges):
            bars = [(ticks[0] + first, end - first) for first, end in edges.reshape(-1, 2)]
            style = {"facecolor": colour, "alpha": 0.25, "label": f"{name} regime"}
            top.broken_barh(bars, (0, 1), transform=top.get_xaxis_transform(), **style)
            top.legend(loc="upper left")

    table = walk.scored
    for name, side in (("up", np.maximum), ("down", np.minimum)):
        chances = side(table["chance"], 0.5)
        middle.fill_between(table["tick"], 0.5, chances, step="post", facecolor=COLOURS[name])
    middle.set(ylabel="call: P(up)")

    for key, name in {"chance": "model", **BASELINES}.items():
        calls_up = True if key == "always_up" else table[key] >= 0.5
        score = np.where(calls_up == (table["move"] > 0), 1, -1).cumsum()
        bottom.plot(table["tick"], score, linewidth=1.6 if key == "chance" else 0.7, label=name)
    bottom.set(ylabel="right − wrong", xlabel="tick" if times is None else None)
    bottom.set_xlim(0, len(prices))
    bottom.legend(loc="upper left", ncols=4)
    if times is not None:
        marks = np.linspace(0, len(times) - 1, 7).astype(int)
        bottom.set_xticks(marks, [str(times[mark])[:16] for mark in marks], parse_math=False)
