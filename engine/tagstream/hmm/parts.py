"""An HMM as a pipeline: emission scores -> chain -> a label a step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from tagstream.decode.viterbi import Viterbi
from tagstream.errors import TagstreamError
from tagstream.hmm.chain import Chain
from tagstream.hmm.emissions import Categorical, Emissions, Gaussian, GaussianMixture
from tagstream.hmm.kernels import PRIOR
from tagstream.pipeline.labels import Label
from tagstream.pipeline.part import NO_ENDS, Part, State, Steps

_STEP = np.array([0, 1])
_FAMILIES: dict[str, Any] = {
    family.__name__: family for family in (Categorical, Gaussian, GaussianMixture)
}


def numbered_steps(first: int, count: int, data: Any, flush: bool) -> Steps:
    """Steps whose offsets are their own numbers."""
    end = first + count
    spans = np.arange(first, end)[:, None] + _STEP
    return Steps(spans, data, end, np.array([end]) if flush else NO_ENDS)


class EmissionScorer(Part):
    """A scorer: each state's log-likelihood of a row of features. `Categorical` takes one id."""

    name = "hmm-emissions"
    stage = "scorer"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        family: Literal["Categorical", "Gaussian", "GaussianMixture"]

    @classmethod
    def of(cls, emissions: Emissions) -> Self:
        if type(emissions) not in _FAMILIES.values():
            raise TagstreamError(f"Emissions must be one of {', '.join(_FAMILIES)}.")
        arrays = {field: getattr(emissions, field) for field in emissions.fields}
        return cls({"family": type(emissions).__name__}, arrays)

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

    def start(self, options: Any) -> State:
        return _Observing(self)


class _Observing(State):
    def __init__(self, part: Observations) -> None:
        self.part = part

    def push(self, chunk: Any, flush: bool) -> Steps:
        emissions = self.part.emissions
        rows = emissions.read(() if chunk is None else chunk)
        steps = numbered_steps(self.settled, len(rows), (rows, emissions.score_rows(rows)), flush)
        self.settled = steps.settled
        return steps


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

    def start(self, options: Any) -> "Tracking":
        return Tracking(self, options)


class Tracking(State):
    def __init__(self, tracker: Tracker, options: Any) -> None:
        self.tracker, self.search = tracker, tracker.viterbi.start(options)
        self.belief = tracker.chain.belief()
        self.log_likelihood = 0.0

    def push(self, block: Any, steps: Steps) -> np.ndarray:
        scores, chain = steps.data[1], self.tracker.chain
        # The search is in float32, which is enough for differences from the best score.
        gaps = np.maximum(scores - scores.max(axis=1, keepdims=True, initial=-1e300), -1e30)
        gaps[scores == -np.inf] = -np.inf
        if len(scores):
            _, gains = chain.filter(scores, self.belief)
            gains[0] += self.log_likelihood
            self.log_likelihood = float(gains.cumsum()[-1])  # in order, so chunks do not matter
        if len(steps.ends):
            self.belief[PRIOR:] = chain.belief()[PRIOR:]
        return self.search.advance(gaps, steps.ends)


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
        self.labeller, self.waiting = labeller, list[str]()

    def push(self, runs: np.ndarray, steps: Steps) -> list[Label]:
        rows, names = steps.data[0], self.labeller.config.names
        rows = rows[:, None] if rows.ndim == 1 else rows
        texts = self.waiting + [" ".join(map(str, row)) for row in rows.tolist()]
        self.waiting, self.settled = texts[len(runs) :], self.settled + len(runs)
        return [
            Label(text, names[state], step, step + 1, confidence, forced, {"state": state})
            for text, (step, _, state, confidence, _, forced) in zip(
                texts, runs.tolist(), strict=False
            )
        ]
