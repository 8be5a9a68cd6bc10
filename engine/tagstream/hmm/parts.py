"""An HMM as a pipeline: emission scores -> chain -> a label a step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, Self

import msgspec
import numpy as np

from tagstream.decode import RUN, Viterbi
from tagstream.errors import TagstreamError
from tagstream.hmm import checks, tracking
from tagstream.hmm.chain import Chain
from tagstream.hmm.emissions import Categorical, Emissions, Gaussian, GaussianMixture
from tagstream.jit import CompiledStep
from tagstream.pipeline.labels import Label
from tagstream.pipeline.numbers import Numbering, NumberSteps
from tagstream.pipeline.part import Part, State, Steps

_FAMILIES: dict[str, Any] = {
    family.__name__: family for family in (Categorical, Gaussian, GaussianMixture)
}


class Readings(msgspec.Struct, frozen=True):
    """Observations to feed, with a time for each, which its label carries."""

    values: Any
    times: Sequence[Any] | None = None


class EmissionScorer(Part):
    """A scorer: each state's log-likelihood of a row of features. `Categorical` takes one id."""

    name = "hmm-emissions"
    stage = "scorer"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        family: Literal["Categorical", "Gaussian", "GaussianMixture"]

    @classmethod
    def of(cls, emissions: Emissions, **config: Any) -> Self:
        if type(emissions) not in _FAMILIES.values():
            raise TagstreamError(f"Emissions must be one of {', '.join(_FAMILIES)}.")
        arrays = {field: getattr(emissions, field) for field in emissions.fields}
        return cls({"family": type(emissions).__name__} | config, arrays)

    def prepare(self) -> None:
        family = _FAMILIES[self.config.family]
        self.require(set(self.arrays) == set(family.fields), f"it needs {family.fields}")
        self.emissions: Emissions = family(**self.arrays)
        self.takes = None if family is Categorical else self.emissions.dimensions
        self.gives = self.emissions.states

    def start(self, options: Any) -> State:
        return _Scoring(self)


class _Scoring(State):
    def __init__(self, scorer: EmissionScorer) -> None:
        self.scorer = scorer

    def push(self, rows: Any, steps: Steps) -> np.ndarray:
        scores = self.scorer.emissions.scores(steps.data if rows is steps else rows)
        return np.maximum(scores, -1e30, where=scores > -np.inf, out=scores).astype(np.float32)


class Observations(EmissionScorer):
    """A bare HMM's tokenizer and scorer in one, so that a refused chunk changes nothing."""

    name = "hmm-observations"
    stage = "tokenizer"
    forgets = False

    @dataclass(frozen=True)
    class Config(EmissionScorer.Config):
        columns: list[str] = field(default_factory=list)

    def prepare(self) -> None:
        super().prepare()
        named = len(self.config.columns)
        self.require(named in (0, self.emissions.dimensions), "it needs a name for each column")

    def start(self, options: Any) -> State:
        return _Observing(self)


class _Observing(Numbering):
    def __init__(self, part: Observations) -> None:
        super().__init__()
        self.part = part

    def push(self, chunk: Any, flush: bool) -> Steps:
        emissions, times = self.part.emissions, chunk.times if type(chunk) is Readings else None
        values = () if chunk is None else chunk.values if type(chunk) is Readings else chunk
        rows = emissions.read(checks.by_name(values, self.part.config.columns))
        if times is not None and len(times) != len(rows):
            raise TagstreamError(f"There are {len(rows)} readings but {len(times)} times.")
        return self.steps(emissions.score_rows(rows), rows, times, flush)


class Tracker(Part):
    """A decoder that runs the forward filter beside online Viterbi."""

    name = "hmm-chain"
    stage = "decoder"

    def prepare(self) -> None:
        start = self.array("start", np.float64, None)
        self.chain = Chain.checked(start, self.array("transitions", np.float64, None, None))
        self.takes = self.gives = self.chain.states

    @cached_property
    def viterbi(self) -> Viterbi:
        return Viterbi.of(self.chain.logs, self.chain.log_start)

    def start(self, options: Any) -> CompiledStep:
        search, states, belief = self.viterbi.start(options), self.chain.states, self.chain.belief()
        causal = getattr(options, "causal", False)
        scratch = (
            np.zeros(states),
            np.zeros((1, states), np.float32),
            np.zeros(search.holds + 1, RUN),
        )
        return CompiledStep(
            tracking.track,
            takes=(np.float64, (states,)),
            gives=tracking.DECISION,
            tables=(self.chain.transitions, belief, self.viterbi.table, options.max_lag, causal),
            state=(belief, np.zeros(tracking.TOTALS), *scratch, *search.state),
            holds=search.holds,
        )


class StateLabeller(Part):
    """Tags each observation with its state's name."""

    name = "hmm-states"
    stage = "labeller"

    @dataclass(frozen=True)
    class Config:
        names: list[str]

    def prepare(self) -> None:
        self.takes = len(self.config.names)

    def start(self, options: Any) -> State:
        return _Labelling(self)


class _Labelling(State):
    def __init__(self, labeller: StateLabeller) -> None:
        self.labeller = labeller
        self.waiting: list[tuple[str, Any]] = []  # each undecided step's text and time

    def push(self, decisions: np.ndarray, steps: NumberSteps) -> list[Label]:
        rows, names, labels = steps.values.tolist(), self.labeller.config.names, []
        if steps.values.ndim == 1:
            texts = [str(symbol) if symbol >= 0 else "nan" for symbol in rows]
        else:
            texts = [" ".join(map(str, row)) for row in rows]
        self.waiting += zip(
            texts, repeat(None) if steps.times is None else steps.times, strict=False
        )
        decided = zip(self.waiting, decisions.tolist(), strict=False)
        for step, ((text, time), (state, chance, forced, at)) in enumerate(decided, self.settled):
            extra = {"state": state, "released": at}
            if time is not None:
                extra["time"] = time
            labels.append(Label(text, names[state], step, step + 1, chance, forced, extra))
        del self.waiting[: len(labels)]
        self.settled += len(labels)
        return labels
