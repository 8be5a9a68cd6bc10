"""A stream's compiled step: the forward filter, and online Viterbi beside it."""

from typing import Any

import numpy as np

from tagstream.decode.dense import viterbi
from tagstream.hmm.kernels import FILTERED, LOG_PRIOR, PRIOR, filter_step
from tagstream.jit import inner

Array = np.ndarray
#: A step's state, and the last step that had been fed when it was decided.
DECISION = np.dtype(
    [("state", "i8"), ("confidence", "f8"), ("forced", "?"), ("released", "i8")], align=True
)
STEPS, LIKELIHOOD, TOTALS = range(3)


@inner
def track(
    block: Any, scores: Array, out: Array, moves: Array, fresh: Array, table: Array, max_lag: int,
    causal: bool, belief: Array, totals: Array, row: Array, gaps: Array, runs: Array, ints: Array,
    work: Array,
) -> int:  # fmt: skip
    """A step at a time, to know when each is released. `fresh` is the belief at the start."""
    made = 0
    for t in range(max(len(scores), 1)):  # with no scores, the input may still end
        count = min(len(scores), 1)
        if count:
            _gaps(scores[t], gaps[0])
            for j in range(len(row)):
                row[j] = scores[t, j]
            totals[LIKELIHOOD] += filter_step(moves, row, belief)
            totals[STEPS] += 1
        if not causal:
            for run in runs[
                : viterbi(block, gaps[:count], runs, table, np.inf, max_lag, ints, work)
            ]:
                _decide(out[made], run.state, run.confidence, run.forced, totals[STEPS])
                made += 1
        elif count:
            state = 0
            for j in range(len(row)):
                state = j if row[j] > row[state] else state
            _decide(out[made], state, belief[FILTERED, state], False, totals[STEPS])
            made += 1
    for j in range(len(row) if block.flush else 0):
        belief[PRIOR, j], belief[LOG_PRIOR, j] = fresh[PRIOR, j], fresh[LOG_PRIOR, j]
    return made


@inner
def _gaps(scores: Array, gaps: Array) -> None:
    """The search is in float32, which is enough for differences from the best score."""
    top = -1e300
    for score in scores:
        top = max(top, score)
    for j, score in enumerate(scores):
        gaps[j] = max(score - top, -1e30) if score > -np.inf else score


@inner
def _decide(decision: Any, state: int, confidence: float, forced: bool, steps: float) -> None:
    decision.state, decision.confidence = state, confidence
    decision.forced, decision.released = forced, steps - 1
