"""The trend task and its options."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tagstream.errors import TagstreamError
from tagstream.files import visible
from tagstream.pipeline.task import Report, Task
from tagstream.plugins.options import Options, option, seed_option
from tagstream_plugins.sources.prices import Reading, read_prices

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model
    from tagstream_plugins.tokenizers.prices import Ticks

_CSV = re.compile(r"\.csv(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class TrendOptions(Options):
    warm_up: int = option(100, "ticks to watch before the first call", within=(0, 10**9))
    window: int = option(5000, "how many of the latest moves to learn from", within=(50, 100_000))
    refit_every: int = option(
        250, "moves between refits, once the stream is long", within=(10, 10**9)
    )


@dataclass(frozen=True)
class Training(Reading):
    method: Literal["hmm", "rnn"] = option("hmm", "regimes fitted by EM, or a recurrent network")
    regimes: int | None = option(
        None, "the HMM's states (default: 2 to 4, as fits best)", within=(2, 16)
    )
    predict_size: bool = option(False, "have the RNN predict the size of the move too")
    epochs: int = option(30, "passes over the data", within=(1, 10_000))
    seed: int = seed_option()

    def __post_init__(self) -> None:
        if self.predict_size and self.method != "rnn":
            raise TagstreamError("--predict-size needs --method rnn.")
        if self.regimes and self.method != "hmm":
            raise TagstreamError("--regimes needs --method hmm.")


class Trend(Task):
    name = "trend"
    medium = "numbers"
    Options = TrendOptions
    Training = Training
    Evaluation = Reading

    def train(self, data: list[Any], options: Any) -> Model:
        from tagstream_plugins.tasks.trend.training import train

        return train([ticks.prices for _, ticks in _series(data, options)], options)

    def evaluate(self, model: Model, data: list[Any], options: Any) -> Report:
        from tagstream_plugins.tasks.trend.evaluation import evaluate

        return evaluate(model, _series(data, options))


def _series(data: list[Any], reading: Reading) -> list[tuple[str, Ticks]]:
    """Named series, from files, folders of CSV files, sequences of prices or bare prices."""
    from tagstream_plugins.tokenizers.prices import Ticks

    if not any(isinstance(item, os.PathLike | Ticks) or hasattr(item, "__len__") for item in data):
        data = [data]
    found = []
    for index, item in enumerate(data, 1):
        if not isinstance(item, str | os.PathLike):
            found.append((f"series {index}", Ticks.of(item)))
            continue
        paths = [Path(item)]
        if os.path.isdir(item):
            paths = [path for path in visible(Path(item)) if _CSV.search(path.name)]
        if not paths:
            raise TagstreamError(f"There are no .csv files in {item}.")
        found += [(str(path), read_prices(path, reading)) for path in paths]
    return found
