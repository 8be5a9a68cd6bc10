"""A network: checks its layers and weights, and packs them for the step kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from tagstream.errors import TagstreamError
from tagstream.rnn import kernels
from tagstream.rnn.kernels import GROUP, TILE, TILE_HEADER, run
from tagstream.rnn.layers import Layer
from tagstream.stage import NO_ENDS, Part, State, Steps

_KINDS = ("lookup", "linear", "elman", "gru", "window", "norm")
_ACTIVATIONS = ("linear", "relu", "tanh", "sigmoid", "softmax")
_CACHE_LINE = 64
_MAX_WIDTH = 1 << 16
_NO_IDS, _NO_ROWS = np.empty((0, 0), np.int32), np.empty((0, 0), np.float32)
_FLOAT, _ID = np.dtype(np.float32), np.dtype(np.int32)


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
        self.look_ahead = sum(layer.after for layer in layers if layer.type == "window")
        self.program = np.zeros(len(layers), kernels.OPERATION)
        blocks: list[np.ndarray] = []
        memory = 0
        for index, (layer, op) in enumerate(zip(layers, self.program, strict=True)):
            op["kind"], op["memory"] = _KINDS.index(layer.type), memory
            op["inputs"], op["outputs"] = width, layer.width(width)
            self.require(0 < op["outputs"] <= _MAX_WIDTH, f"layer {index} has a wrong size")
            for slot, block in self._pack_layer(index, layer, op).items():
                op[slot] = sum(map(len, blocks))
                raw = block.reshape(-1).view(np.int8)
                blocks.append(np.pad(raw, (0, -len(raw) % _CACHE_LINE)))
            width = int(op["outputs"])
            memory += _round_up(width * (2 if layer.residual else 1), TILE)
        self.gives = self.outputs = width
        self.packed = _aligned(blocks)
        self.state_size = 2 * (len(layers) + 1) + memory

    def _pack_layer(self, index: int, layer: Layer, op: Any) -> dict[str, np.ndarray]:
        inputs, outputs = int(op["inputs"]), int(op["outputs"])
        weight, bias, recurrent = f"{index}.weight", f"{index}.bias", f"{index}.recurrent"
        main = self.arrays.get(recurrent if layer.type == "elman" else weight)
        op["exact"] = exact = main is not None and main.dtype == np.float32
        if layer.type == "window":
            op["mode"] = layer.after
            return {}
        if layer.type == "norm":
            return {"weights": np.append(self._floats(weight, inputs), self._floats(bias, inputs))}
        if layer.type == "lookup":
            self.require(index == 0, "only the first layer can be a look-up")
            if exact:
                return {"weights": self._floats(weight, inputs, outputs)}
            header = np.resize(self._floats(f"{weight}_scale", 1), TILE_HEADER // 4).view(np.int8)
            return {"weights": np.append(header, self.array(weight, np.int8, inputs, outputs))}
        if layer.type == "linear":
            op["mode"] = _ACTIVATIONS.index(layer.activation)
            matrix = self._matrix(weight, bias, exact, outputs, inputs)
            if index == len(self.config.layers) - 1:
                matrix = self._finish(op, matrix)
            return {"weights": _pack(*matrix)}
        gates = 3 if layer.type == "gru" else 1
        loop = _pack(*self._matrix(recurrent, f"{recurrent}_bias", exact, gates * outputs, outputs))
        if layer.type == "elman":
            op["mode"] = kernels.TANH
            return {"recurrent": loop}
        self.require(not layer.residual or inputs == outputs, f"layer {index} cannot add its input")
        op["mode"] = layer.residual
        matrix = self._matrix(weight, bias, exact, gates * outputs, inputs)
        return {"weights": _pack(*matrix), "recurrent": loop}

    def _finish(self, op: Any, matrix: list[np.ndarray]) -> list[np.ndarray]:
        """A subclass's chance to change the output layer."""
        return matrix

    def _matrix(self, name: str, bias: str, exact: bool, rows: int, width: int) -> list[np.ndarray]:
        if exact:
            return [self._floats(name, rows, width), self._floats(bias, rows)]
        weights = self.array(name, np.int8, rows, width)
        return [weights, self._floats(bias, rows), self._floats(f"{name}_scale", rows)]

    def _floats(self, name: str, *shape: int) -> np.ndarray:
        values = self.array(name, np.float32, *shape)
        self.require(np.isfinite(values).all(), f"its array {name!r} is not finite")
        return values

    def start(self, options: Any = None) -> "NetworkState":
        return NetworkState(self)

    def run(self, rows: np.ndarray) -> np.ndarray:
        """The outputs for one whole sentence."""
        return self.start().advance(rows, np.array([len(rows)], np.int64))


class NetworkState(State):
    def __init__(self, network: Network) -> None:
        self.network = network
        self.memory = np.zeros(network.state_size, _FLOAT)

    def push(self, rows: np.ndarray, steps: Steps) -> np.ndarray:
        return self.advance(rows, steps.ends)

    def advance(self, rows: np.ndarray, ends: np.ndarray = NO_ENDS) -> np.ndarray:
        """Take [n, k] ids or [n, inputs] values; give the outputs of the steps now complete."""
        network, ids = self.network, _NO_IDS
        if network.reads_ids:
            ids, rows = np.ascontiguousarray(rows, _ID), _NO_ROWS
            fits = ids.ndim == 2
        else:
            rows = np.ascontiguousarray(rows, _FLOAT)
            fits = rows.shape[1:] == (network.takes,)
        if not fits:
            raise TagstreamError("The features do not have the shape that the network takes.")
        out = np.empty((len(ids) + len(rows) + network.look_ahead, network.outputs), _FLOAT)
        made = run(network.program, network.packed, ids, rows, ends, self.memory, out)
        return out[:made] if network.look_ahead else out


def _pack(weights: np.ndarray, bias: np.ndarray, scale: np.ndarray | None = None) -> np.ndarray:
    if scale is None:
        return np.column_stack([weights, bias])
    rows, columns = weights.shape
    header = np.pad([scale, weights.sum(axis=1).astype(_FLOAT), bias], ((0, 0), (0, -rows % TILE)))
    weights = np.pad(weights, ((0, -rows % TILE), (0, -columns % GROUP)))
    tiles = len(weights) // TILE
    header = header.reshape(3, tiles, TILE).swapaxes(0, 1).copy().view(np.int8)
    # Moving four bytes at a time as one int32 is several times quicker.
    body = weights.view(np.int32).reshape(tiles, TILE, -1).swapaxes(1, 2).copy().view(np.int8)
    return np.hstack([header.reshape(tiles, -1), body.reshape(tiles, -1)])


def _aligned(blocks: list[np.ndarray]) -> np.ndarray:
    size = sum(map(len, blocks))
    room = np.zeros(size + _CACHE_LINE, np.int8)
    packed = room[-room.ctypes.data % _CACHE_LINE :][:size]
    return np.concatenate(blocks, out=packed) if blocks else packed


def _round_up(value: int, unit: int) -> int:
    return value + -value % unit
