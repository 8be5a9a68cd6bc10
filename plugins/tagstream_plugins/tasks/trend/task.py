"""The trend task and its options."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tagstream import options
from tagstream.errors import TagstreamError
from tagstream.options import option
from tagstream.task import Report, Task
from tagstream_plugins.sources.prices import Reading, read_prices

if TYPE_CHECKING:
    from tagstream.model import Model
    from tagstream_plugins.tokenizers.prices import Ticks


@dataclass(frozen=True)
class Options(options.Options):
    warm_up: int = option(100, "ticks to watch before the first call")
    window: int = option(5000, "how many of the latest moves to learn from")
    refit_every: int = option(250, "moves between refits, once the stream is long")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check(self, warm_up=(0, 10**9), window=(50, 100_000), refit_every=(10, 10**9))


@dataclass(frozen=True)
class Training(Reading):
    method: Literal["hmm", "rnn"] = option("hmm", "regimes fitted by EM, or a recurrent network")
    regimes: int | None = option(None, "the HMM's states (default: 2 to 4, as fits best)")
    predict_size: bool = option(False, "have the RNN predict the size of the move too")
    epochs: int = option(30, "passes over the data")
    seed: int = option(0, "the same seed gives the same model")

    def __post_init__(self) -> None:
        _check(self, regimes=(2, 16), epochs=(1, 10_000), seed=(0, 2**32))
        if self.predict_size and self.method != "rnn":
            raise TagstreamError("--predict-size needs --method rnn.")
        if self.regimes and self.method != "hmm":
            raise TagstreamError("--regimes needs --method hmm.")


class Trend(Task):
    name = "trend"
    medium = "numbers"
    Options = Options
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
        paths = sorted(Path(item).glob("*.[cC][sS][vV]")) if os.path.isdir(item) else [Path(item)]
        if not paths:
            raise TagstreamError(f"There are no .csv files in {item}.")
        found += [(str(path), read_prices(path, reading)) for path in paths]
    return found


def _check(chosen: Any, **ranges: tuple[int, int]) -> None:
    for name, (least, most) in ranges.items():
        value = getattr(chosen, name)
        if value is not None and not least <= value <= most:
            raise TagstreamError(f"{name} must be from {least} to {most}, not {value}.")
