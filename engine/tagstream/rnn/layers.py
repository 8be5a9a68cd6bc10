"""What a network is made of. The same description drives the kernels and PyTorch."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
import numpy as np

Size = Annotated[int, msgspec.Meta(ge=0, le=1 << 16)]
Reach = Annotated[int, msgspec.Meta(ge=0, le=64)]


@dataclass(frozen=True)
class Layer:
    """One layer; x is its input at step t. Layer i's arrays are named "i.weight" and so on.

    lookup  the sum of `weight`'s rows for the step's ids: a product with one-hots
    linear  activation(weight·x + bias)
    elman   a(t) = tanh(recurrent·a(t-1) + x + recurrent_bias); the layer before supplies Wx·x
    gru     as torch.nn.GRU, from weight, bias, recurrent, recurrent_bias; `residual` adds x
    window  x(t - before) to x(t + after), joined, with zeros beyond the sentence
    norm    as torch.nn.LayerNorm
    transformer  a pre-norm block (see `inside`) with `size` hidden values. Its `heads` attend to
            the sentence's steps from t - before to t + after, with a `distance_bias` for each

    A matrix is float32, or int8 beside a float32 "..._scale". `dropout` acts on x in training.
    """

    type: Literal["lookup", "linear", "elman", "gru", "window", "norm", "transformer"]
    size: Size = 0
    activation: Literal["linear", "relu", "tanh", "sigmoid", "gelu", "softmax"] = "linear"
    before: Reach = 0
    after: Reach = 0
    residual: bool = False
    dropout: float = 0.0
    heads: Annotated[int, msgspec.Meta(ge=1, le=64)] = 1

    def width(self, inputs: int) -> int:
        """How many values come out when `inputs` go in."""
        if self.type == "window":
            return inputs * (self.before + 1 + self.after)
        return inputs if self.type in ("norm", "elman", "transformer") else self.size

    def inside(self, inputs: int) -> dict[str, "Layer"]:
        """A transformer's layers, by what their arrays' names start with. "" is the attention.

        "merge" adds the block's input, and "contract" adds what "merge" gave.
        """
        return {
            "attention_norm.": Layer("norm"),
            "project.": Layer("linear", 3 * inputs),  # queries, keys, values
            "": self,
            "merge.": Layer("linear", inputs),
            "feed_norm.": Layer("norm"),
            "expand.": Layer("linear", self.size, "gelu"),
            "contract.": Layer("linear", inputs),
        }


def quantise(matrix: np.ndarray, by_row: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """int8 values and the float32 scale, of each row or of the whole, that restores them."""
    peak = np.abs(matrix).max(axis=1) if by_row else np.abs(matrix).max().reshape(1)
    scale = (np.maximum(peak, 1e-12) / 127).astype(np.float32)
    return np.rint(matrix / scale[:, None]).astype(np.int8), scale
