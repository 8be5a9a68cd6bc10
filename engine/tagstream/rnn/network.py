"""A network: checks its layers and weights, and packs them for the step kernel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from tagstream.jit import CompiledStep
from tagstream.native.tiles import GROUP, TILE
from tagstream.native.vectors import CACHE_LINE, LANES, aligned_zeros, round_up
from tagstream.pipeline.part import Part
from tagstream.rnn import attention, kernels
from tagstream.rnn.activations import SOFTMAX
from tagstream.rnn.layers import Layer

_KINDS = ("lookup", "linear", "elman", "gru", "window", "norm", "transformer")
_ACTIVATIONS = ("linear", "relu", "tanh", "sigmoid", "gelu", "softmax")
_MAX_WIDTH = 1 << 16
_FLOAT = np.dtype(np.float32)


class Network(Part):
    """Layers applied at each step, with a state that starts at zero in every sentence.

    `inputs` is the number of dimensions or, if the first layer is a look-up, of different ids.
    """

    name = "network"
    forgets = True

    @dataclass(frozen=True)
    class Config:
        inputs: Annotated[int, msgspec.Meta(ge=1)]
        layers: Annotated[list[Layer], msgspec.Meta(min_length=1, max_length=64)]

    @classmethod
    def of(cls, inputs: int, layers: Sequence[Any], arrays: Mapping[str, np.ndarray]) -> Any:
        return cls({"inputs": inputs, "layers": list(layers)}, arrays)

    def prepare(self) -> None:
        layers = self.config.layers
        self.takes = width = self.config.inputs
        self.reads_ids = layers[0].type == "lookup"
        self.require(self.reads_ids or width <= _MAX_WIDTH, "it has too many inputs")
        self.look_ahead = sum(x.after for x in layers if x.type in ("window", "transformer"))
        operations = list(self._operations())
        self.program = program = np.zeros(len(operations), kernels.OPERATION)
        program["skip"] = -1
        blocks: list[np.ndarray] = []
        stride = widest = 0 if self.reads_ids else round_up(width, TILE)
        remembered = 0
        for at, (index, prefix, layer, outputs) in enumerate(operations):
            op = program[at]
            op["kind"], op["state"] = _KINDS.index(layer.type), remembered
            op["inputs"], op["outputs"], op["x_stride"] = width, outputs, stride
            for slot, block in self._pack_layer(index, prefix, layer, op).items():
                op[slot] = sum(round_up(len(block), CACHE_LINE) for block in blocks)
                blocks.append(block.reshape(-1).view(np.int8))
            width = int(op["outputs"])  # which `_finish` may change
            op["stride"], room, kept = _sizes(layer, int(op["inputs"]), width)
            stride, widest = int(op["stride"]), max(widest, room)
            remembered += round_up(kept, LANES)
        # Attention hands on its block's input, for "merge" to add. "contract" adds what that gave.
        for at in np.flatnonzero(program["kind"] == kernels.ATTENTION).tolist():
            program["offset"][at + 1] = program["outputs"][at]
            for taker, giver in ((at, at - 3), (at + 1, at), (at + 4, at + 1)):
                program["skip"][taker] = giver % kernels.TURNS
                program["skip_stride"][taker] = program["x_stride"][giver + 1]
        self.gives = self.outputs = width
        self.rarer = 1 if np.isin(program["kind"], kernels.RARER).any() else None
        self.packed, self.widest = _aligned(blocks), round_up(widest, TILE) + TILE
        self.state = (
            np.zeros(remembered + LANES, _FLOAT),
            np.zeros(kernels.WINDOWS + len(program), np.int64),
        )

    def _operations(self) -> Iterator[tuple[int, str, Layer, int]]:
        """Each layer, or piece of a transformer: its index, its arrays' prefix, and its width."""
        width: int = self.config.inputs
        for index, whole in enumerate(self.config.layers):
            pieces = whole.inside(width) if whole.type == "transformer" else {"": whole}
            for name, layer in pieces.items():
                width = width // 3 if layer.type == "transformer" else layer.width(width)
                self.require(0 < width <= _MAX_WIDTH, f"layer {index} has a wrong size")
                yield index, f"{index}.{name}", layer, width

    def _pack_layer(self, index: int, prefix: str, layer: Layer, op: Any) -> dict[str, np.ndarray]:
        inputs, outputs = int(op["inputs"]), int(op["outputs"])
        weight, bias, recurrent = f"{prefix}weight", f"{prefix}bias", f"{prefix}recurrent"
        main = self.arrays.get(recurrent if layer.type == "elman" else weight)
        op["exact"] = exact = main is not None and main.dtype == np.float32
        if layer.type == "window":
            op["mode"] = layer.after
            return {}
        if layer.type == "transformer":
            self.require(outputs % layer.heads == 0, f"layer {index} has uneven heads")
            op["mode"], op["before"], op["heads"] = layer.after, layer.before, layer.heads
            span = layer.before + 1 + layer.after
            biases = self._floats(f"{prefix}distance_bias", layer.heads, span)
            return {"weights": np.pad(biases.ravel(), (0, LANES))}
        if layer.type == "norm":
            both = [_pad(self._floats(name, inputs), LANES) for name in (weight, bias)]
            return {"weights": np.hstack([values.reshape(-1, LANES) for values in both])}
        if layer.type == "lookup":
            self.require(index == 0, "only the first layer can be a look-up")
            table, *scale = self._matrix(weight, exact, inputs, outputs, scales=1)
            scales = np.resize(scale or 1, LANES).astype(_FLOAT)
            return {"weights": np.pad(table, ((1, 0), (0, -outputs % TILE))), "recurrent": scales}
        if layer.type == "linear":
            op["mode"] = _ACTIVATIONS.index(layer.activation)
            matrix = [self._floats(bias, outputs), *self._matrix(weight, exact, outputs, inputs)]
            if prefix == f"{len(self.config.layers) - 1}.":
                matrix = self._finish(op, matrix)
            else:
                self.require(layer.activation != "softmax", "only the last layer can be a softmax")
            # The lanes beyond a softmax's last class must count for nothing.
            matrix[0] = _pad(matrix[0], TILE, fill=-1e30 if op["mode"] >= SOFTMAX else 0)
            return {"weights": _pack(*matrix)}
        if layer.type == "elman":
            return {"recurrent": self._gates(1, recurrent, f"{recurrent}_bias", op, outputs)}
        self.require(not layer.residual or inputs == outputs, f"layer {index} cannot add its input")
        op["mode"] = layer.residual
        return {
            "weights": self._gates(3, weight, bias, op, inputs),
            "recurrent": self._gates(3, recurrent, f"{recurrent}_bias", op, outputs),
        }

    def _finish(self, op: Any, matrix: list[np.ndarray]) -> list[np.ndarray]:
        """A subclass's chance to change the output layer."""
        return matrix

    def _gates(self, gates: int, weight: str, bias: str, op: Any, width: int) -> np.ndarray:
        """A cell's matrix, with each gate's rows padded to whole vectors."""
        rows = gates * int(op["outputs"])
        matrix = [self._floats(bias, rows), *self._matrix(weight, op["exact"], rows, width)]
        return _pack(
            *(np.concatenate([_pad(g, LANES) for g in np.split(m, gates)]) for m in matrix)
        )

    def _matrix(
        self, name: str, exact: bool, rows: int, width: int, scales: int | None = None
    ) -> list[np.ndarray]:
        if exact:
            return [self._floats(name, rows, width)]
        return [
            self.array(name, np.int8, rows, width),
            self._floats(f"{name}_scale", scales or rows),
        ]

    def _floats(self, name: str, *shape: int) -> np.ndarray:
        values = self.array(name, np.float32, *shape)
        self.require(np.isfinite(values).all(), f"its array {name!r} is not finite")
        return values

    def start(self, options: Any = None) -> CompiledStep:
        """From [n, k] ids or [n, inputs] values to the outputs of the steps now complete."""
        return CompiledStep(
            kernels.network,
            takes=(np.int32, (0,)) if self.reads_ids else (_FLOAT, (self.takes,)),
            gives=(_FLOAT, (self.outputs,)),
            tables=(self.program, self.packed, self.rarer, self.widest, self.look_ahead),
            state=self.state,
            holds=self.look_ahead,
            failure="A feature id is beyond the end of the network's table.",
        )

    def run(self, rows: np.ndarray) -> np.ndarray:
        """The outputs for one whole sentence."""
        return self.start().advance(rows, np.array([len(rows)], np.int64))


def _sizes(layer: Layer, inputs: int, outputs: int) -> tuple[int, int, int]:
    """How far apart a layer's rows lie, the room it needs for each, and how much it remembers."""
    stride = round_up(outputs, TILE)
    if layer.type == "window":  # its rows overlap
        return inputs, outputs, outputs - inputs
    if layer.type == "transformer":
        room = max(2 * outputs, layer.before + 1 + layer.after)
        return 2 * outputs, room, attention.room(outputs, layer.before, layer.after)
    room = 3 * stride if layer.type == "gru" else stride
    return stride, room, outputs if layer.type in ("gru", "elman") else 0


def _pack(bias: np.ndarray, weights: np.ndarray, scale: np.ndarray | None = None) -> np.ndarray:
    bias, weights = _pad(bias, TILE), _pad(weights, TILE)
    if scale is None:
        columns = np.column_stack([bias, weights])
        return columns.reshape(-1, TILE, columns.shape[1]).swapaxes(1, 2).copy()
    tiles = len(weights) // TILE
    header = np.stack([_pad(scale, TILE), weights.sum(axis=1).astype(_FLOAT), bias])
    header = header.reshape(3, tiles, TILE).swapaxes(0, 1).copy().view(np.int8)
    # Moving four bytes at a time as one int32 is several times quicker.
    body = _pad(weights, GROUP, axis=1).view(np.int32).reshape(tiles, TILE, -1)
    body = body.swapaxes(1, 2).copy().view(np.int8)
    return np.hstack([header.reshape(tiles, -1), body.reshape(tiles, -1)])


def _pad(array: np.ndarray, unit: int, axis: int = 0, fill: float = 0) -> np.ndarray:
    widths = [(0, -size % unit if i == axis else 0) for i, size in enumerate(array.shape)]
    return np.pad(array, widths, constant_values=fill) if array.shape[axis] % unit else array


def _aligned(blocks: list[np.ndarray]) -> np.ndarray:
    """The blocks in one array, each starting a cache line."""
    starts = np.cumsum([0] + [round_up(len(block), CACHE_LINE) for block in blocks])
    packed = aligned_zeros(starts[-1])
    for start, block in zip(starts, blocks, strict=False):
        packed[start : start + len(block)] = block
    return packed
