"""The public HMM: a model like any other, with the offline questions and the ways to learn one."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from tagstream.errors import TagstreamError
from tagstream.hmm import checks, learning
from tagstream.hmm.chain import Chain
from tagstream.hmm.emissions import Categorical, Emissions
from tagstream.hmm.kernels import FILTERED, PRIOR
from tagstream.hmm.learning import Data
from tagstream.hmm.parts import Observations, StateLabeller, Tracker
from tagstream.hmm.tracking import LIKELIHOOD
from tagstream.pipeline.model import Model
from tagstream.pipeline.part import Part
from tagstream.pipeline.stream import Stream

TOLERANCE = 1e-6
VARIANCE_FLOOR = 1e-9


class HMM(Model):
    """start[j], transitions[i, j] and what each state emits. `names` are the labels' tags.

    `columns` name the dimensions, to find them in a table or a data frame.
    Wherever `data` is asked for, give one sequence or a list of arrays.
    """

    def __init__(
        self,
        start: Any,
        transitions: Any,
        emissions: Emissions,
        names: Sequence[str] | None = None,
        columns: Sequence[str] = (),
    ) -> None:
        chain = Chain.checked(start, transitions)
        observations = Observations.of(emissions, columns=list(columns))
        names = list(map(str, range(chain.states) if names is None else names))
        if not chain.states == emissions.states == len(names):
            raise TagstreamError(
                f"There are {chain.states} states, but emissions for {emissions.states} "
                f"and names for {len(names)}."
            )
        tracker = Tracker(None, {"start": chain.start, "transitions": chain.transitions})
        super().__init__("hmm", [observations, tracker, StateLabeller({"names": names})])
        self._chain, self.emissions, self.names = tracker.chain, observations.emissions, names
        self.start, self.transitions = chain.start, chain.transitions
        self.columns = observations.config.columns
        #: After EM, the data's log-likelihood before each step.
        self.history: list[float] = []

    @classmethod
    def from_parts(cls, parts: Sequence[Part], info: Mapping[str, Any]) -> Self:
        match parts:
            case [Observations() as first, Tracker(chain=chain), StateLabeller() as last]:
                names = last.config.names, first.config.columns
                model = cls(chain.start, chain.transitions, first.emissions, *names)
                model.info = dict(info)
                return model
        raise TagstreamError("Its parts are not those of an HMM.")

    @classmethod
    def fit(
        cls,
        data: Any,
        states: int,
        kind: str = "diagonal",
        *,
        components: int = 1,
        restarts: int = 4,
        seed: int = 0,
        iterations: int = 200,
        tolerance: float = TOLERANCE,
        variance_floor: float = VARIANCE_FLOOR,
    ) -> Self:
        """The best of `restarts` runs of EM, with its states in order of their means.

        `kind` is "diagonal", "full" or "categorical"; more `components` make Gaussian mixtures.
        """
        _at_least(1, states=states, components=components, restarts=restarts, iterations=iterations)
        _at_least(0, seed=seed)
        if kind == "categorical" and components > 1:
            raise TagstreamError("Only Gaussian emissions have components.")
        joined = Data.of(learning.read(data, kind), variance_floor)
        random = np.random.default_rng(seed)
        guesses = (
            learning.guess(joined, states, kind, components, random) for _ in range(restarts)
        )
        fits = (learning.baum_welch(*guess, joined, iterations, tolerance) for guess in guesses)
        chain, emissions, history = max(fits, key=lambda fit: fit.history[-1])
        centres = emissions.centres
        order = np.argsort(
            centres @ np.arange(centres.shape[1]) if kind == "categorical" else centres[:, 0]
        )
        model = cls(chain.start[order], chain.transitions[order][:, order], emissions.select(order))
        model.history = history
        return model

    def refine(
        self,
        data: Any,
        iterations: int = 200,
        *,
        tolerance: float = TOLERANCE,
        variance_floor: float = VARIANCE_FLOOR,
    ) -> Self:
        """A new model, by EM from this one. Zero probabilities stay zero.

        EM stops when a step gains less than `tolerance` an observation. No variance falls under
        `variance_floor` times that of all the data.
        """
        _at_least(1, iterations=iterations)
        joined = Data.of(self._read(data), variance_floor)
        fit = learning.baum_welch(self._chain, self.emissions, joined, iterations, tolerance)
        model = type(self)(
            fit.chain.start, fit.chain.transitions, fit.emissions, self.names, self.columns
        )
        model.history = fit.history
        return model

    @classmethod
    def count(
        cls,
        data: Any,
        paths: Any,
        kind: str = "categorical",
        *,
        names: Sequence[str] | None = None,
        smoothing: float = 0.1,
        variance_floor: float = VARIANCE_FLOOR,
    ) -> Self:
        """From sequences whose states are known. `smoothing` is added to every count."""
        sequences = learning.read(data, kind)
        known = [checks.indices("states", path) for path in checks.sequences(paths, flat=True)]
        if list(map(len, known)) != list(map(len, sequences)):
            raise TagstreamError("Each sequence needs a path with one state for each observation.")
        if not smoothing >= 0:
            raise TagstreamError("smoothing cannot be negative.")
        joined, path = Data.of(sequences, variance_floor), np.concatenate(known)
        states = max(int(path.max()) + 1, 0 if names is None else len(names))
        chain, emissions = learning.count(joined, path, states, kind, smoothing)
        return cls(chain.start, chain.transitions, emissions, names)

    def decode(self, x: Any) -> np.ndarray:
        """The likeliest states of one whole sequence."""
        return self._chain.decode(self.emissions.score_rows(self._rows(x)))

    def posteriors(self, x: Any) -> np.ndarray:
        """Each state's probability at each step, given the whole sequence."""
        return self._smooth(self._rows(x))[1]

    def filter(self, x: Any) -> np.ndarray:
        """Each state's probability at each step, given the sequence up to that step."""
        scores = self.emissions.score_rows(self._rows(x))
        self._chain.filter(scores, self._chain.belief())
        return np.exp(scores)

    def score(self, data: Any) -> float:
        """The log-likelihood."""
        return sum(self._smooth(rows)[0] for rows in self._read(data))

    @property
    def parameters(self) -> int:
        """How many are free."""
        return len(self.start) ** 2 - 1 + self.emissions.parameters

    def aic(self, data: Any) -> float:
        """Akaike's information criterion. Of models fitted to the same data, the least is best."""
        return 2 * self.parameters - 2 * self.score(data)

    def bic(self, data: Any) -> float:
        """The Bayesian information criterion, which charges more for parameters than `aic`."""
        steps = max(sum(map(len, self._read(data))), 1)
        return self.parameters * math.log(steps) - 2 * self.score(data)

    def sample(self, steps: int, seed: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Observations, and the states that emitted them."""
        _at_least(0, steps=steps, seed=0 if seed is None else seed)
        random = np.random.default_rng(seed)
        path = self._chain.sample(steps, random)
        return self.emissions.sample(path, random), path

    def stream(self, **options: Any) -> "HMMStream":
        model = self.using(**options)
        return HMMStream((model._layout or model._lay_out()).start(), False, model)

    def _rows(self, x: Any) -> np.ndarray:
        return self.emissions.read(checks.by_name(x, self.columns))

    def _read(self, data: Any) -> list[np.ndarray]:
        flat = isinstance(self.emissions, Categorical) or self.emissions.dimensions == 1
        return [self._rows(x) for x in checks.sequences(data, flat)]

    def _smooth(self, rows: np.ndarray) -> tuple[float, np.ndarray]:
        shares = np.empty((len(rows), self._chain.states))
        return self._chain.smooth(self.emissions, rows, shares), shares


class HMMStream(Stream):
    """A stream that also answers questions: at once, and from the past alone."""

    def _state(self) -> list[np.ndarray]:
        """The tracker's belief and totals."""
        stages: Any = self._stages
        return stages.middle[0].arrays(0)

    @property
    def probabilities(self) -> np.ndarray:
        """Each state's probability at the last step fed."""
        return self._state()[0][FILTERED].copy()

    @property
    def next_probabilities(self) -> np.ndarray:
        """Each state's probability at the step to come."""
        return self._state()[0][PRIOR].copy()

    @property
    def log_likelihood(self) -> float:
        """Of all that has been fed."""
        return float(self._state()[1][LIKELIHOOD])

    def predict(self) -> np.ndarray:
        """The next observation: its expected value or, for symbols, each one's probability."""
        assert isinstance(self._model, HMM)
        return self.next_probabilities @ self._model.emissions.centres


def _at_least(least: int, **counts: Any) -> None:
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < least:
            raise TagstreamError(f"{name} must be a whole number from {least} up, not {count!r}.")
