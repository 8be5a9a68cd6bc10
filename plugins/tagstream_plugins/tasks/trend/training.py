"""The three trend models: the one that learns as it goes, a fixed HMM, and an RNN."""

import zlib
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError, import_extra
from tagstream.hmm.model import HMM
from tagstream.pipeline.model import Model
from tagstream.pipeline.part import Part
from tagstream_plugins.features.returns import Returns
from tagstream_plugins.tasks.trend.calls import Calls
from tagstream_plugins.tasks.trend.learner import FIRST_FIT, Learner
from tagstream_plugins.tasks.trend.refitting import GUESSES
from tagstream_plugins.tasks.trend.regimes import VARIANCE_FLOOR, FixedRegimes, clip_outliers, merit
from tagstream_plugins.tokenizers.prices import PriceTokenizer


def untrained() -> Model:
    return Model("trend", [PriceTokenizer(), Returns(), Learner(), Calls()])


def train(series: list[np.ndarray], options: Any) -> Model:
    returns = [Returns().run(prices)[:, 0] for prices in series]
    moves = [clip_outliers(each[each != 0]) for each in returns if each.any()]
    count = sum(map(len, moves))
    if count < FIRST_FIT:
        raise TagstreamError(f"Training needs {FIRST_FIT} changes of price; there are {count}.")
    if options.method == "rnn":
        import_extra("torch", "train", "Or use --method hmm.")
        from tagstream_plugins.tasks.trend import rnn

        parts = rnn.fit(series, float(np.abs(np.concatenate(moves)).mean()), options)
    else:
        parts = _fit_regimes(moves, count, options)
    info = {"trained_on": [fingerprint(prices) for prices in series]}
    return Model("trend", [PriceTokenizer(), *parts], info)


def fingerprint(prices: np.ndarray) -> int:
    """Recognises a series by its beginning, so that an evaluation can tell it has been seen."""
    return zlib.crc32(prices[:FIRST_FIT].tobytes())


def _fit_regimes(moves: list[np.ndarray], count: int, options: Any) -> list[Part]:
    fits = [
        HMM.fit(moves, states, seed=options.seed, variance_floor=VARIANCE_FLOOR)
        for states in ([options.regimes] if options.regimes else GUESSES)
    ]
    best: Any = max(fits, key=lambda fit: merit(len(fit.start), fit.history[-1], count))
    arrays = {"means": best.emissions.means, "variances": best.emissions.variances}
    return [Returns(), FixedRegimes(None, arrays | {"transitions": best.transitions}), Calls()]
