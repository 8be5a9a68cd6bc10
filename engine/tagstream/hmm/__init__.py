"""Hidden Markov models for anyone's data, offline or on a stream."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagstream.hmm.emissions import Categorical, Gaussian, GaussianMixture
    from tagstream.hmm.model import HMM
    from tagstream.hmm.parts import EmissionScorer, Readings

# Names load on first use, since they import Numba.
_HOMES = {
    "Categorical": "emissions",
    "EmissionScorer": "parts",
    "Gaussian": "emissions",
    "GaussianMixture": "emissions",
    "HMM": "model",
    "Readings": "parts",
}
__all__ = ["HMM", "Categorical", "EmissionScorer", "Gaussian", "GaussianMixture", "Readings"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tagstream.hmm' has no attribute {name!r}")
    return getattr(import_module(f"tagstream.hmm.{_HOMES[name]}"), name)
