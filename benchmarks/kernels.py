"""The GRU step kernel against ONNX Runtime, which has only a float32 GRU, on one thread."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch

from benchmarks.harness import seconds, table
from tagstream.rnn import Layer
from tagstream.training.network import Trainable

STEPS = 2000


def session_for(gru: torch.nn.Module, size: int) -> onnxruntime.InferenceSession:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder) / "gru.onnx"
        example = torch.zeros(3, 1, size), torch.zeros(1, 1, size)
        axes = {"x": {0: "time"}}
        torch.onnx.export(
            gru, example, path, input_names=["x", "h"], dynamic_axes=axes, dynamo=False
        )
        return onnxruntime.InferenceSession(path, settings)


def measure(size: int) -> list[str]:
    twin = Trainable(size, [Layer("gru", size)])
    gru = torch.nn.GRU(size, size)
    gru.load_state_dict(twin.stack[0].state_dict())
    network, session = twin.export(), session_for(gru, size)
    x = np.random.default_rng(0).uniform(-1, 1, (STEPS, size)).astype(np.float32)
    zero = np.zeros((1, 1, size), np.float32)
    rows, peer_rows = list(x[:, None]), list(x[:, None, None])

    def our_steps() -> None:
        state = network.start()
        for row in rows:
            state.advance(row)

    def peer_steps() -> None:
        h = zero
        for row in peer_rows:
            _, h = session.run(None, {"x": row, "h": h})

    def peer_whole() -> np.ndarray:
        return session.run(None, {"x": x[:, None], "h": zero})[0][:, 0]

    works = our_steps, peer_steps, lambda: network.run(x), peer_whole
    step, peer_step, whole, peer = (seconds(work, 9) / STEPS * 1e6 for work in works)
    return [
        str(size),
        f"{step:.1f} / {peer_step:.1f} ({peer_step / step:.1f}×)",
        f"{whole:.1f} / {peer:.1f} ({peer / whole:.1f}×)",
        f"{6 * size * size / whole / 1000:.0f}",
        f"{np.abs(network.run(x) - peer_whole()).max():.3f}",
    ]


if __name__ == "__main__":
    header = ["Units", "One step from Python", "In a whole sequence", "Products/ns", "Largest gap"]
    table("GRU, µs a step: tagstream / ONNX Runtime", header, [measure(n) for n in (128, 256)])
