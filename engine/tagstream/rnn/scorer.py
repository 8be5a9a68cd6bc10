"""A network as a model's scorer."""

import copy
from typing import Any, Self

import numpy as np

from tagstream.native.vectors import LANES
from tagstream.rnn import kernels
from tagstream.rnn.network import Network


class RnnScorer(Network):
    """Gives log probabilities: of a softmax's classes, or of a single sigmoid's 0 and 1.

    Any other output layer's values pass as they are.
    """

    name = "rnn"
    stage = "scorer"

    def hasty(self, margin: int) -> Self:
        """A twin that scores a step one step early if state 0 already leads by `margin` nats.

        That takes one window, with only linear layers after it; any other network is unchanged.
        """
        kinds = [layer.type for layer in self.config.layers]
        head = kinds.index("window") + 1 if "window" in kinds else len(kinds)
        aligned = self.program[head - 1]["inputs"] % LANES == 0  # else it spills into its zeros
        if set(kinds[head:]) != {"linear"} or not self.look_ahead or not aligned:
            return self
        twin = copy.copy(self)
        twin.program = self.program.copy()
        twin.program["head"], twin.program["margin"] = head, margin
        return twin

    def _finish(self, op: Any, matrix: list[np.ndarray]) -> list[np.ndarray]:
        if op["mode"] == kernels.SIGMOID and op["outputs"] == 1:
            # sigmoid(z) is the softmax of (0, z).
            op["mode"], op["outputs"] = kernels.SOFTMAX, 2
            matrix = [np.concatenate([np.zeros_like(array), array]) for array in matrix]
        if op["mode"] == kernels.SOFTMAX:
            op["mode"] = kernels.LOG_SOFTMAX
        return matrix
