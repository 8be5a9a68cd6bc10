"""Parakeet's network, a Fast Conformer under a CTC head, as an int8 ONNX graph.

It is built straight from the published weights, so that neither PyTorch nor an exporter is needed.
The graph takes "bands", [frames, bands], and gives "scores", [steps, pieces] log probabilities.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tagstream.rnn import quantise

MAX_STEPS = 200  # the keys of every distance up to this are worked out in advance
_RUNTIME = "com.microsoft"


def build(config: dict[str, Any], weight: Callable[[str], np.ndarray]) -> bytes:
    """`config` is the checkpoint's "encoder_config", and `weight` reads an array by name."""
    graph = _Conformer(config, weight)
    x = graph.subsample("bands", "encoder.subsampling")
    graph.measure(x)
    for layer in range(config["num_hidden_layers"]):
        x = graph.block(x, f"encoder.layers.{layer}")
    graph.add("LogSoftmax", graph.linear(x, "ctc_head"), name="scores")
    return graph.model.SerializeToString()


class _Conformer:
    """Each method adds nodes, and returns the name of their [steps, width] result."""

    def __init__(self, config: dict[str, Any], weight: Callable[[str], np.ndarray]) -> None:
        self.config, self.weight = config, weight
        self.width, self.heads = config["hidden_size"], config["num_attention_heads"]
        bands = helper.make_tensor_value_info("bands", TensorProto.FLOAT, None)
        scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)
        self.model = helper.make_model(
            helper.make_graph([], "parakeet", [bands], [scores]),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)],
            ir_version=9,
        )
        distances = np.arange(1 - MAX_STEPS, MAX_STEPS)[:, None]
        angles = distances * 10_000 ** (-np.arange(0, self.width, 2) / self.width)
        self.waves = np.dstack([np.sin(angles), np.cos(angles)]).reshape(len(angles), -1)

    def add(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """An input is another node's name, or a constant."""
        graph, names = self.model.graph, []
        for given in inputs:
            if not isinstance(given, str):
                array = np.asarray(given)
                array = array.astype(np.float32) if array.dtype.kind == "f" else array
                given = f"constant{len(graph.initializer)}"
                graph.initializer.append(numpy_helper.from_array(array, given))
            names.append(given)
        name = name or f"node{len(graph.node)}"
        graph.node.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def both(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def linear(self, x: str, name: str, gain: float = 1.0) -> str:
        matrix, bias = self.both(name)
        whole, scale = quantise(matrix.reshape(len(matrix), -1))
        inputs = x, whole.T, gain * scale, np.zeros(len(scale), np.int8), gain * bias
        return self.add("DynamicQuantizeMatMul", *inputs, domain=_RUNTIME)

    def norm(self, x: str, name: str) -> str:
        return self.add("LayerNormalization", x, *self.both(name))

    def swish(self, x: str) -> str:
        return self.add("Mul", x, self.add("Sigmoid", x))

    def subsample(self, bands: str, name: str) -> str:
        """Three convolutions, each of which halves the frames and the bands."""
        x, channels = self.add("Unsqueeze", bands, [0, 1]), self.config["subsampling_conv_channels"]
        for layer, groups in [(0, 1), (2, channels), (5, channels)]:
            arrays = self.both(f"{name}.layers.{layer}")
            x = self.add("Conv", x, *arrays, strides=[2, 2], pads=[1] * 4, group=groups)
            if layer:
                x = self.add("Conv", x, *self.both(f"{name}.layers.{layer + 1}"))
            x = self.add("Relu", x)
        x = self.add("Flatten", self.add("Transpose", x, perm=[0, 2, 1, 3]), axis=2)
        gain = self.width**0.5 if self.config["scale_input"] else 1.0
        matrix, bias = self.both(f"{name}.linear")
        return self.add("Gemm", x, gain * matrix, gain * bias, transB=1)

    def measure(self, x: str) -> None:
        """The indexes that every block uses, which depend only on the number of steps."""
        steps = self.add("Shape", x, end=1)
        places = self.add("Range", 0, self.add("Squeeze", steps), 1)
        column = self.add("Unsqueeze", places, [1])
        self.nearest = self.add("Sub", [MAX_STEPS], steps), self.add("Add", [MAX_STEPS - 1], steps)
        apart = self.add("Add", self.add("Sub", column, places), self.add("Sub", steps, 1))
        self.apart = self.add("Expand", apart, [self.heads, 1, 1])
        self.around = self.add("Add", column, np.arange(self.config["conv_kernel_size"]))

    def block(self, x: str, name: str) -> str:
        for step, norm, part in [
            (self.feed_forward, "feed_forward1", "feed_forward1"),
            (self.attend, "self_att", "self_attn"),
            (self.convolve, "conv", "conv"),
            (self.feed_forward, "feed_forward2", "feed_forward2"),
        ]:
            x = self.add("Add", x, step(self.norm(x, f"{name}.norm_{norm}"), f"{name}.{part}"))
        return self.norm(x, f"{name}.norm_out")

    def feed_forward(self, x: str, name: str) -> str:
        return self.linear(self.swish(self.linear(x, f"{name}.linear1")), f"{name}.linear2", 0.5)

    def attend(self, x: str, name: str) -> str:
        """A step's score for another is the sum of one for its content and one for its distance."""
        size = self.width // self.heads

        def by_head(kind: str, order: list[int]) -> str:
            split = self.add("Reshape", self.linear(x, f"{name}.{kind}_proj"), [0, -1, size])
            return self.add("Transpose", split, perm=order)

        def match(bias: str, keys: str) -> str:
            shifted = self.add("Add", queries, self.weight(f"{name}.{bias}")[:, None])
            return self.add("MatMul", shifted, keys)

        queries = by_head("q", [1, 0, 2])
        distant = self.weight(f"{name}.relative_k_proj.weight") @ self.waves.T.astype(np.float32)
        near = self.add("Slice", distant.reshape(self.heads, size, -1), *self.nearest, [2])
        by_distance = self.add("GatherElements", match("bias_v", near), self.apart, axis=2)
        scores = self.add("Add", match("bias_u", by_head("k", [1, 2, 0])), by_distance)
        shares = self.add("Softmax", self.add("Mul", scores, size**-0.5))
        mixed = self.add("MatMul", shares, by_head("v", [1, 0, 2]))
        joined = self.add("Flatten", self.add("Transpose", mixed, perm=[1, 0, 2]))
        return self.linear(joined, f"{name}.o_proj")

    def convolve(self, x: str, name: str) -> str:
        doubled, width = self.linear(x, f"{name}.pointwise_conv1"), self.width
        values, gates = (self.add("Slice", doubled, [at], [at + width], [1]) for at in (0, width))
        x = self.add("Mul", values, self.add("Sigmoid", gates))
        # The batch norm is folded into the taps.
        taps, bias = self.both(f"{name}.depthwise_conv")
        gain, shift = self.both(f"{name}.norm")
        gain = gain / np.sqrt(self.weight(f"{name}.norm.running_var") + 1e-5)
        shift = shift + gain * (bias - self.weight(f"{name}.norm.running_mean"))
        padded = self.add("Pad", x, [taps.shape[2] // 2, 0] * 2)
        products = self.add("Mul", self.add("Gather", padded, self.around), gain * taps[:, 0].T)
        x = self.add("Add", self.add("ReduceSum", products, [1], keepdims=0), shift)
        return self.linear(self.swish(x), f"{name}.pointwise_conv2")
