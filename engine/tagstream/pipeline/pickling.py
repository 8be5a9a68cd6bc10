"""A stream as a pickle: its model, and then its states, which point into that model."""

import io
import pickle
import pkgutil
from importlib.metadata import version
from typing import Any

from numba.extending import is_jitted

from tagstream.errors import TagstreamError
from tagstream.pipeline.model import Model
from tagstream.pipeline.stream import Stream


def reduce(stream: Stream, model: Model) -> tuple[Any, ...]:
    pickler = _Pickler(buffer := io.BytesIO())
    pickler.places = {id(thing): place for place, thing in enumerate(model.shared())}
    pickler.dump(stream)
    return _resume, (version("tagstream"), model, buffer.getvalue())


def _resume(release: str, model: Model, saved: bytes) -> Any:
    if release != version("tagstream"):
        raise TagstreamError(f"This stream was saved by tagstream {release}; resume it with that.")
    unpickler = _Unpickler(io.BytesIO(saved))
    unpickler.shared = model.shared()
    return unpickler.load()


class _Pickler(pickle.Pickler):
    places: dict[int, int]

    def persistent_id(self, thing: Any) -> int | None:
        return self.places.get(id(thing))

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Stream):
            return object.__new__, (type(thing),), object.__getstate__(thing)
        if is_jitted(thing):
            function = thing.py_func
            # By name: Numba would pickle its code, and compile that afresh.
            return pkgutil.resolve_name, (f"{function.__module__}:{function.__qualname__}",)
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    shared: list[Any]

    def persistent_load(self, place: int) -> Any:
        return self.shared[place]
