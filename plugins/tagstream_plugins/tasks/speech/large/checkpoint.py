"""Finds Parakeet's published files, and converts them once for ONNX Runtime."""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors

from tagstream.errors import TagstreamError, import_extra
from tagstream.files import write_atomically
from tagstream.pipeline.batching import cores

REPOSITORY = "nvidia/parakeet-ctc-0.6b"
FILES = CONFIG, PIECES, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
FOLDER_VARIABLE = "TAGSTREAM_LARGE_WEIGHTS"
_NAME_A_FOLDER = f"set {FOLDER_VARIABLE} to a folder with {', '.join(FILES)} from {REPOSITORY}"


def _needed(module: str) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or ONNX Runtime reports to its maker
    return import_extra(module, "large")


def find_folder() -> Path:
    """The user's folder, or else the Hugging Face cache's. Only a first use needs the network."""
    _needed("onnxruntime")  # before a long download
    if named := os.environ.get(FOLDER_VARIABLE):
        return Path(named).expanduser()
    hub = _needed("huggingface_hub")
    for local in (True, False):
        try:
            paths = [hub.hf_hub_download(REPOSITORY, n, local_files_only=local) for n in FILES]
            return Path(paths[0]).parent
        except Exception as error:  # its HTTP library's errors have no common base
            cause = error
    raise TagstreamError(
        f"Cannot download {REPOSITORY} ({type(cause).__name__}). The first use needs a network "
        f"and 3 GB of disk; or {_NAME_A_FOLDER}."
    ) from cause


def open_checkpoint(folder: Path) -> tuple[Any, list[str]]:
    """A session that runs the network, and the word piece of each of its columns but the last."""
    runtime = _needed("onnxruntime")
    try:
        columns = json.loads((folder / PIECES).read_bytes())["model"]["vocab"]
        graph = _converted(folder)
    except (OSError, KeyError, TypeError, json.JSONDecodeError, safetensors.SafetensorError) as e:
        raise TagstreamError(f"Cannot read Parakeet from {folder} ({e}); {_NAME_A_FOLDER}.") from e
    options = runtime.SessionOptions()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(limit) if limit.isdecimal() else min(cores(), 8)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Without VNNI instructions, products of full-range bytes would saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # nor have its errors
        where = f"Delete {graph} to convert it again." if isinstance(graph, Path) else ""
        raise TagstreamError(f"ONNX Runtime cannot load Parakeet. {where}".strip()) from error
    return session, sorted(columns, key=columns.get)


def _converted(folder: Path) -> Path | bytes:
    """The graph's file in the cache or, where that cannot be written, the graph itself."""
    weights = (folder / WEIGHTS).resolve()
    stamp = f"{weights} {weights.stat().st_mtime_ns}".encode()
    key = zlib.crc32(stamp + Path(__file__).with_name("conformer.py").read_bytes())
    cache = Path(_needed("huggingface_hub.constants").HF_ASSETS_CACHE, "tagstream")
    path = cache / f"parakeet-{key:08x}.onnx"
    if path.exists():
        return path
    _needed("onnx")
    from tagstream_plugins.tasks.speech.large.conformer import build

    def weight(name: str) -> Any:
        with safetensors.safe_open(weights, "numpy") as file:  # kept open, all would stay in memory
            return file.get_tensor(name)

    graph = build(json.loads((folder / CONFIG).read_bytes())["encoder_config"], weight)
    with suppress(OSError, TagstreamError):
        cache.mkdir(parents=True, exist_ok=True)
        write_atomically(path, graph)
        return path
    return graph
