"""The task of a bare HMM: tag each reading with its hidden state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from tagstream.channels import Source
from tagstream.pipeline.task import Report, Task
from tagstream.plugins.options import Options, option, seed_option
from tagstream_plugins.sources.readings import ReadingSource, TableReading

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model
    from tagstream.pipeline.part import Part


@dataclass(frozen=True)
class HMMOptions(Options):
    causal: bool = option(False, "label each reading at once, from it and earlier ones alone")


@dataclass(frozen=True)
class Training(TableReading):
    states: int | None = option(None, "hidden states (default: 2 to 8, by BIC)", within=(1, 1000))
    kind: Literal["diagonal", "full", "categorical"] = option(
        "diagonal", "independent or correlated Gaussians, or symbols"
    )
    components: int = option(1, "Gaussians in each state", within=(1, 100))
    restarts: int = option(4, "runs of EM, of which the best is kept", within=(1, 1000))
    variance_floor: float = option(
        1e-4, "the least variance, as a share of its column's", within=(1e-30, 1)
    )
    seed: int = seed_option()


class HiddenStates(Task):
    name = "hmm"
    medium = "numbers"
    Options = HMMOptions
    Training = Training
    Evaluation = TableReading
    takes_tables = True

    def train(self, data: list[Any], options: Any) -> Model:
        from tagstream_plugins.tasks.hmm.training import train

        return train(data, options)

    def evaluate(self, model: Any, data: list[Any], options: Any) -> Report:
        from tagstream_plugins.tasks.hmm.evaluation import evaluate

        return evaluate(model, data, options)

    def source(self, model: Any) -> Source:
        return ReadingSource(model)

    def build(self, parts: Sequence[Part], info: Mapping[str, Any]) -> Model:
        from tagstream.hmm import HMM

        return HMM.from_parts(parts, info)
