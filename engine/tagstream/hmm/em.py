"""Baum-Welch EM, in what Python and Numba have in common.

The library runs it as Python, for every family of emissions. A kernel that refits as it goes, as
`trend` does, compiles it in with `kernel(inline="always")(baum_welch)`.
"""

import math
from typing import Any

import numpy as np

from tagstream.hmm.kernels import refit_chain

Array = np.ndarray


def baum_welch(
    smooth: Any,
    refit: Any,
    start: Array,
    transitions: Array,
    emissions: Any,
    data: tuple[Array, Array, Array],
    iterations: int,
    tolerance: float,
) -> tuple[Any, list[float]]:
    """EM steps, until one gains less than `tolerance` a row. The chain is changed in place.

    `data` holds the rows, the edges of their sequences, and each dimension's least variance.
    `smooth` fills a sequence's posteriors, adds its expected transitions to `flows`, and gives
    its log-likelihood, or NaN to give up. `refit` gives the emissions for those posteriors.

    Returns the emissions, and the log-likelihood before each step, after a first -inf.
    """
    rows, edges, floor = data
    shares, flows = np.empty((len(rows), len(start))), np.zeros(transitions.shape)
    history = [-math.inf]
    for _ in range(iterations):
        likelihood = 0.0
        for k in range(len(edges) - 1):
            own = slice(edges[k], edges[k + 1])
            likelihood += smooth(start, transitions, emissions, rows[own], shares[own], flows)
        if math.isnan(likelihood):
            break
        refit_chain(shares, edges, flows, start, transitions)
        emissions = refit(emissions, rows, shares, floor)
        history.append(likelihood)
        if tolerance and likelihood - history[-2] < tolerance * len(rows):
            break
    return emissions, history
