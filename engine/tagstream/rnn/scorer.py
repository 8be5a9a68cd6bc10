"""A network as a model's scorer."""

from typing import Any

import numpy as np

from tagstream.rnn.activations import LOG_SOFTMAX, SIGMOID, SOFTMAX
from tagstream.rnn.network import Network


class RnnScorer(Network):
    """Gives log probabilities: of a softmax's classes, or of a single sigmoid's 0 and 1.

    Any other output layer's values pass as they are.
    """

    name = "rnn"
    stage = "scorer"

    def _finish(self, op: Any, matrix: list[np.ndarray]) -> list[np.ndarray]:
        if op["mode"] == SIGMOID and op["outputs"] == 1:
            # sigmoid(z) is the softmax of (0, z).
            op["mode"], op["outputs"] = SOFTMAX, 2
            matrix = [np.concatenate([np.zeros_like(array), array]) for array in matrix]
        if op["mode"] == SOFTMAX:
            op["mode"] = LOG_SOFTMAX
        return matrix
