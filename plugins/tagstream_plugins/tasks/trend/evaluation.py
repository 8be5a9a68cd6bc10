"""Walk forward through prices, and compare the calls with baselines that need no model."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtrc

from tagstream.channels import printable
from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.pipeline.labels import Labels
from tagstream.pipeline.model import Model
from tagstream.pipeline.task import Report
from tagstream.reports.calibration import calibration_error
from tagstream_plugins.tasks.trend.training import fingerprint
from tagstream_plugins.tokenizers.prices import Ticks

LEVEL = 0.05
BASELINES = {"always_up": "always up", "repeat_last": "repeat last move", "base_rate": "base rate"}
SCORED = np.dtype(
    [(name, float) for name in ("tick", "move", "guess", "chance", "base_rate", "repeat_last")]
)


class Walk(NamedTuple):
    """One series: its labels, and a `SCORED` row for each call whose price then changed."""

    name: str
    ticks: Ticks
    labels: Labels
    scored: np.ndarray


def evaluate(model: Model, series: list[tuple[str, Ticks]]) -> "TrendReport":
    walks = [walk(model, name, ticks) for name, ticks in series]
    usable = [each for each in walks if len(each.scored)]
    if not usable:
        longest = max(len(ticks.prices) for _, ticks in series)
        raise TagstreamError(
            f"There is no move to score: none of the {longest} prices changes after the first "
            "call. Give a longer series, or a shorter --warm-up."
        )
    report = TrendReport(_figures(usable))
    if len(walks) > 1:
        report["series"] = [
            {"name": each.name} | (_figures([each]) if len(each.scored) else {"calls": 0})
            for each in walks
        ]
    report.walks = usable
    return report


def walk(model: Model, name: str, ticks: Ticks) -> Walk:
    if fingerprint(ticks.prices) in model.info.get("trained_on", ()):
        warnings.warn(f"The model was trained on {name}, so its figures flatter it.", stacklevel=2)
    labels = model.stream().feed(ticks)
    signs = np.sign(np.diff(ticks.prices))
    moved = np.flatnonzero(signs)
    rises = signs[moved] > 0
    table = np.zeros(len(moved), SCORED)
    table["tick"] = moved
    table["move"] = np.log1p(np.diff(ticks.prices) / ticks.prices[:-1])[moved]
    table["base_rate"] = (rises.cumsum() - rises + 1) / (np.arange(len(rises)) + 2)
    table["repeat_last"] = np.roll(rises, 1) | (np.arange(len(rises)) == 0)
    first = len(ticks.prices) - len(labels)
    table = table[moved >= first]
    calls = [labels[tick - first] for tick in moved[moved >= first].tolist()]
    table["chance"] = [c.confidence if c.tag == "up" else 1 - c.confidence for c in calls]
    table["guess"] = [call.extra.get("move", np.nan) for call in calls]
    return Walk(name, ticks, labels, table)


def _figures(walks: list[Walk]) -> dict[str, Any]:
    table = np.concatenate([each.scored for each in walks])
    rose, chances = table["move"] > 0, table["chance"]
    right = (chances >= 0.5) == rose
    rivals = {"always_up": rose} | {
        name: (table[name] >= 0.5) == rose for name in ("repeat_last", "base_rate")
    }
    baselines = {name: _accuracy(hits) for name, hits in rivals.items()}
    baselines["base_rate"]["log_loss"] = _log_loss(table["base_rate"], rose)
    # McNemar's exact test against each. It must pass all, so picking the best costs nothing.
    p_value = max(
        float(bdtrc((right & ~hits).sum() - 1, (right != hits).sum(), 0.5))
        for hits in rivals.values()
    )
    figures = {
        "ticks": sum(len(each.ticks.prices) for each in walks),
        "skipped": sum(each.ticks.skipped for each in walks),
        "unchanged": sum(len(each.labels) - 1 for each in walks) - len(table),
        "calls": len(table),
        **_accuracy(right),
        "log_loss": _log_loss(chances, rose),
        "calibration_error": calibration_error(np.maximum(chances, 1 - chances), right),
        "baselines": baselines,
        "best_baseline": max(baselines, key=lambda name: baselines[name]["accuracy"]),
        "p_value": p_value,
        "edge": p_value < LEVEL,
    }
    if not np.isnan(table["guess"]).any():
        figures["size_error"] = float(np.sqrt(np.mean((table["guess"] - table["move"]) ** 2)))
        figures["no_change_size_error"] = float(np.sqrt(np.mean(table["move"] ** 2)))
    return figures


def _accuracy(right: np.ndarray) -> dict[str, Any]:
    """With Wilson's 95% interval."""
    share, pull = float(right.mean()), 1.96**2 / len(right)
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    interval = [(share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1)]
    return {"accuracy": share, "interval": interval}


def _log_loss(chances: np.ndarray, rose: np.ndarray) -> float:
    return float(-np.log(np.where(rose, chances, 1 - chances).clip(1e-12)).mean())


class TrendReport(Report):
    walks: list[Walk]

    def __str__(self) -> str:
        lines = [_summary(each) for each in self.get("series", [])]
        if lines:
            lines += ["", "All together (series of one market are not separate evidence):"]
        lines += [
            f"{self['calls']:,} calls scored, from {self['ticks']:,} prices; "
            f"{self['unchanged']:,} unchanged prices not scored, {self['skipped']:,} rows skipped.",
            "",
            f"{'':<18}{'accuracy':>8}  {'95% interval':^16}  log loss",
        ]
        rivals = [(BASELINES[name], row) for name, row in self["baselines"].items()]
        for name, row in [("model", self), *rivals]:
            low, high = row["interval"]
            loss = f"{row['log_loss']:.4f}" if "log_loss" in row else "-"
            lines.append(
                f"{name:<18}{row['accuracy']:>8.1%}  {low:>6.1%} to {high:>6.1%}{loss:>10}"
            )
        lines += ["", f"Calibration error: {self['calibration_error']:.3f}"]
        if "size_error" in self:
            lines.append(
                f"Size of the move: root mean square error {self['size_error']:.3%}, "
                f"against {self['no_change_size_error']:.3%} for predicting no change"
            )
        verdict = "An edge: the model beats" if self["edge"] else "No edge: the model does not beat"
        chance = f"p = {self['p_value']:.3f}" if self["p_value"] >= 0.001 else "p < 0.001"
        best = BASELINES[self["best_baseline"]]
        lines.append(f"{verdict} the best baseline ({best}) by more than chance ({chance}).")
        return "\n".join(lines)

    def plot(self, path: PathLike) -> None:
        from tagstream_plugins.tasks.trend.plot import plot

        plot(self.walks, path)


def _summary(series: dict[str, Any]) -> str:
    name = printable(series["name"])
    if not series["calls"]:
        return f"{name}: no move to score after the warm-up"
    best = series["best_baseline"]
    return (
        f"{name}: {series['accuracy']:.1%} of {series['calls']:,}, {BASELINES[best]} "
        f"{series['baselines'][best]['accuracy']:.1%}: {'an' if series['edge'] else 'no'} edge"
    )
