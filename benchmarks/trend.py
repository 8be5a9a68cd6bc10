"""The trend model on simulated and real prices: `python -m benchmarks.trend [DATA]`."""

import logging
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from hmmlearn.hmm import GaussianHMM
from scipy.stats import norm

import tagstream
from benchmarks.harness import data_folder, seconds, table
from tagstream.hmm import HMM, Gaussian
from tagstream_plugins.features.returns import Returns
from tagstream_plugins.sources.prices import read_prices
from tagstream_plugins.tasks.trend import learner, refitting, regimes

SEEDS, TICKS = range(20), 5000
# Each regime's drift and volatility in percent, and the chance of staying in it.
MARKETS = {
    "two regimes": ([-0.6, 0.6], [1, 1], 0.98),
    "faint drift": ([-0.45, 0.45], [1, 1], 0.99),
    "short regimes": ([-0.9, 0.9], [1, 1], 0.9),
    "calm rise, wild fall": ([-1.0, 0.4], [1.8, 0.6], 0.97),
    "three regimes": ([-0.9, 0, 0.9], [1.2, 0.5, 1], 0.97),
    "four regimes": ([-1, -0.3, 0.3, 1], [2, 0.5, 0.5, 1.5], 0.97),
    "random walk": ([0, 0], [1, 1], 0.5),
}


def simulate(market: str, seed: int, ticks: int = TICKS) -> tuple[np.ndarray, np.ndarray]:
    """Prices, and the true model's chance of a rise after each."""
    drifts, spreads, stay = (np.array(values) for values in MARKETS[market])
    states = len(drifts)
    transitions = np.where(np.eye(states), stay, (1 - stay) / (states - 1))
    truth = HMM(np.full(states, 1 / states), transitions, Gaussian(drifts, spreads**2))
    moves, _ = truth.sample(ticks, seed)
    chances = truth.filter(moves) @ transitions @ norm.cdf(drifts / spreads)
    return 100 * np.exp(moves[:, 0].cumsum() / 100), chances


def simulated(model: Any) -> None:
    rows, warm_up = [], model.options.warm_up
    for market in MARKETS:
        figures = []
        for seed in SEEDS:
            prices, chances = simulate(market, seed)
            best = ((chances[:-1] >= 0.5) == (np.diff(prices) > 0))[warm_up:].mean()
            report = tagstream.evaluate(model, prices)
            base = report["baselines"]["base_rate"]["accuracy"]
            figures.append((base, best, report["accuracy"], report["edge"]))
        base, best, ours, edges = np.array(figures).T
        means = [f"{each.mean():.1%}" for each in (base, best, ours)]
        rows.append([market, *means, f"{100 * (best - ours).max():.1f}", f"{edges.sum():.0f}"])
    header = ["Market", "Base rate", "True filter", "trend", "Worst gap, points", "Edges"]
    table(f"Simulated prices: {len(SEEDS)} series of {TICKS:,} ticks each", header, rows)


def real(model: Any, folder: Path) -> None:
    rows = []
    for path in sorted(folder.glob("*.csv")):
        ticks = read_prices(path)
        short = len(ticks.prices) <= model.options.warm_up
        report = tagstream.evaluate(model, [ticks], **{"warm_up": 20} if short else {})
        rivals, (low, high) = report["baselines"], report["interval"]
        rows.append(
            [
                path.stem + " (warm-up 20)" * short,
                f"{report['calls']:,}",
                f"{report['accuracy']:.1%} ± {50 * (high - low):.1f}",
                *(f"{rival['accuracy']:.1%}" for rival in rivals.values()),
                f"{report['log_loss'] - rivals['base_rate']['log_loss']:+.4f}",
                f"{report['calibration_error']:.3f}",
                "yes" if report["edge"] else "no",
            ]
        )
    header = ["File", "Calls", "trend", "Always up", "Repeat last", "Base rate"]
    table("Real prices", [*header, "Log loss − base rate's", "Calibration error", "Edge"], rows)


def speed(model: Any, prices: np.ndarray) -> None:
    refits, fit = [], refitting.fit

    def recording(table: np.ndarray, rows: np.ndarray, floor: float) -> Any:
        start, result = table.copy(), fit(table, rows, floor)
        start[regimes.VARIANCE] = start[regimes.VARIANCE].clip(floor)
        refits.append((start, rows, result[1]))
        return result

    def replay() -> None:
        """The same windows, starting points and EM steps; hmmlearn is spared the forecasts."""
        for start, rows, steps in refits:
            states = start.shape[1]
            peer = GaussianHMM(
                states, n_iter=steps, tol=-np.inf, init_params="", implementation="scaling"
            )
            peer.startprob_ = np.full(states, 1 / states)
            peer.transmat_ = start[regimes.TRANSITIONS :]
            peer.means_ = 100 * start[regimes.MEAN, :, None]
            peer.covars_ = 1e4 * start[regimes.VARIANCE, :, None]
            peer.fit(100 * rows)

    # The fits are recorded from the uncompiled kernels, which need no forecasts for that.
    moves, options = Returns().run(prices)[:, 0], model.options
    moves, (clock, *_) = moves[moves != 0], learner.Learner().start(options).state
    tables, guesses = ([*map(refitting.guess, refitting.GUESSES)] for _ in range(2))
    with (
        mock.patch.multiple(learner, refit=refitting.refit.py_func),
        mock.patch.multiple(refitting, fit=recording, observe=lambda *_: None),
    ):
        while (known := clock[learner.NEXT_FIT]) <= len(moves):
            clock[learner.MOVES], past = known, moves[:known][-options.window :]
            learner.refit_due.py_func(tables, guesses, past, options.refit_every, clock)
    ours, theirs = seconds(lambda: list(model.tag(prices))), seconds(replay, 2, warm_up=False)
    stream, delays = model.stream(), []
    for price in prices.tolist():
        started = time.perf_counter()
        stream.feed(price)
        delays.append(time.perf_counter() - started)
    row = [f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×"]
    table(
        f"Walking {len(prices):,} prices: {len(refits)} fits",
        ["tagstream", "hmmlearn", "Speed-up", "Median tick, fed singly", "Slowest tick"],
        [[*row, f"{np.median(delays) * 1e6:.0f} µs", f"{max(delays) * 1e3:.1f} ms"]],
    )


def main() -> None:
    folder = data_folder() / "prices"
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    model = tagstream.load("trend")
    simulated(model)
    real(model, folder)
    speed(model, read_prices(folder / "yahoo_GSPC_1927-2023.csv").prices[:24_000])


if __name__ == "__main__":
    main()
