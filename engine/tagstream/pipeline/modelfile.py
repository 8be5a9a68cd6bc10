"""The model file: safetensors arrays, one of which holds JSON. Nothing in it is ever run."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from tagstream.errors import TagstreamError
from tagstream.files import PathLike, write_atomically
from tagstream.pipeline.part import Part
from tagstream.plugins.registry import registry

VERSION = 1


class _Version(msgspec.Struct):
    version: int


class _Named(msgspec.Struct):
    name: str
    plugin: str
    config: Any = None


class _Manifest(_Version):
    task: _Named
    parts: list[_Named]
    info: dict[str, Any]


def write(path: PathLike, task: str, parts: Sequence[Part], info: Mapping[str, Any]) -> None:
    write_atomically(path, dump(task, parts, info))


def dump(task: str, parts: Sequence[Part], info: Mapping[str, Any]) -> bytes:
    named = [_named("parts", part.name, part.config) for part in parts]
    manifest = _Manifest(VERSION, _named("tasks", task), named, dict(info))
    arrays = {
        f"{index}.{name}": np.ascontiguousarray(array)
        for index, part in enumerate(parts)
        for name, array in part.arrays.items()
    }
    arrays["manifest"] = np.frombuffer(msgspec.json.encode(manifest), np.uint8)
    arrays["checksum"] = np.array([_checksum(arrays)], np.uint32)
    return safetensors.numpy.save(arrays)


def parse(data: bytes) -> tuple[str, list[Part], dict[str, Any]]:
    """The task's name, the parts and the info."""
    try:
        arrays = safetensors.numpy.load(data)
        checksum, described = arrays.pop("checksum").tolist(), arrays["manifest"].tobytes()
        version = msgspec.json.decode(described, type=_Version).version
        if version != VERSION:
            raise TagstreamError(f"It is in format {version}, which needs a newer tagstream.")
        if checksum != [_checksum(arrays)]:
            raise TagstreamError("It is damaged: its checksum does not match.")
        manifest = msgspec.json.decode(described, type=_Manifest)
    except TagstreamError:
        raise
    except (safetensors.SafetensorError, KeyError, ValueError, RecursionError) as error:
        raise TagstreamError("It is cut short, damaged, or not a tagstream model.") from error
    _find("tasks", manifest.task)
    parts = [_build(named, f"{index}.", arrays) for index, named in enumerate(manifest.parts)]
    return manifest.task.name, parts, manifest.info


def _build(named: _Named, prefix: str, arrays: Mapping[str, np.ndarray]) -> Part:
    own = {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
    return _find("parts", named)(named.config, own)


def _named(kind: str, name: str, config: Any = None) -> _Named:
    entry = registry().entries[kind].get(name)
    if entry is None:
        raise TagstreamError(f"Register the {kind[:-1]} {name!r} first, or the file will not load.")
    return _Named(name, entry.plugin, config)


def _find(kind: str, named: _Named) -> Any:
    if named.name not in registry().entries[kind]:
        raise TagstreamError(
            f"It needs the {kind[:-1]} {named.name!r} of the plugin {named.plugin!r}, "
            "which is not installed."
        )
    return registry().find(kind, named.name)


def _checksum(arrays: Mapping[str, np.ndarray]) -> int:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.tobytes(), checksum)
    return checksum
