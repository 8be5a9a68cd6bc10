"""A model is a task and its pipeline of read-only parts."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from tagstream.errors import TagstreamError, unknown
from tagstream.files import PathLike, write_atomically
from tagstream.pipeline import modelfile
from tagstream.pipeline.batching import tag_many
from tagstream.pipeline.labels import Labels
from tagstream.pipeline.part import STAGES, Part, count_filters
from tagstream.pipeline.stream import BLOCK, Stream
from tagstream.pipeline.task import Task, find_task
from tagstream.plugins.options import build_options
from tagstream.plugins.registry import registry


class Model:
    """Read-only, so threads can share it.

    `parts` run in order, from the tokenizer to the labeller and any filters. `info` is any JSON
    that should travel with the model, such as its data's credits.
    """

    def __init__(
        self, task: str | Task, parts: Iterable[Part], info: Mapping[str, Any] | None = None
    ) -> None:
        self.task = find_task(task)
        self.parts = tuple(parts)
        self.info = dict(info or {})
        _check_fit(self.parts)
        self._choose(self.task.Options(), ())

    def _choose(self, options: Any, chosen: Iterable[str]) -> None:
        self.options = options
        self._latest: Any = None
        self._chosen = {name: getattr(self.options, name) for name in chosen}
        # A task adapts its own stages; filters that a user added come after whatever it gives.
        own = len(self.parts) - count_filters(self.parts)
        self.pipeline = (*self.task.adapt(self.parts[:own], self.options), *self.parts[own:])
        self._layout: Any = None  # made at first use, as that may compile kernels

    @property
    def medium(self) -> str:
        return self.task.medium

    @property
    def look_ahead(self) -> int:
        """How many steps a label waits for before decoding begins. `max_lag` comes on top."""
        return sum(part.look_ahead for part in self.pipeline)

    def using(self, **options: Any) -> Self:
        """The same model with these stream options as its defaults, checked and compiled once."""
        if not options:
            return self
        chosen = self._chosen | options
        checked = build_options(self.task.Options, chosen)
        twin = self._latest  # callers tend to repeat their options, and compiling them is dear
        if twin is None or twin.options != checked:
            twin = copy.copy(self)
            twin._choose(checked, chosen)
            self._latest = twin  # only once it is whole: another thread may take it
        return twin

    def then(self, other: "PathLike | Model") -> "Model":
        """A model that feeds the texts of this one's labels to a text model, and gives its labels
        in this one's offsets."""
        from tagstream.pipeline.chain import Chain

        return Chain(self, load(other))

    def stream(self, **options: Any) -> Stream:
        if options:
            return self.using(**options).stream()
        return Stream((self._layout or self._lay_out()).start(), self.task.medium == "text", self)

    def _lay_out(self) -> Any:
        from tagstream.pipeline.stages import Layout  # it needs Numba, which is slow to import

        self._layout = Layout(self.pipeline, self.options)
        return self._layout

    def shared(self) -> list[Any]:
        """All that streams refer to but do not own, in an order that any process finds alike."""
        inner = [thing for part in self.pipeline for thing in part.shared()]
        return [self, *self.pipeline, *(self._layout or self._lay_out()).programs, *inner]

    def tag(self, whole: Any, /, **options: Any) -> Labels:
        """Label a whole input: feed and close in one call."""
        if options:
            return self.using(**options).tag(whole)
        program = (self._layout or self._lay_out()).whole
        if program and type(whole) is str and len(whole) <= BLOCK:
            return program.tag(whole)
        return self.stream().feed(whole, True)

    def tag_many(
        self, inputs: Iterable[Any], /, jobs: int | None = None, **options: Any
    ) -> Iterator[Labels]:
        """`tag` for each input: lazy, in order, on all cores unless `jobs` says how many."""
        return tag_many(self.using(**options), inputs, jobs)

    def save(self, path: PathLike) -> None:
        write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        return modelfile.dump(self.task.name, self.parts, self.info)

    def __reduce__(self) -> tuple[Any, ...]:
        # Other processes get the model file's bytes, which are checked as on any load.
        return from_bytes, (self.to_bytes(), self._chosen)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __repr__(self) -> str:
        return f"<Model {self.task.name}: {' -> '.join(part.name for part in self.pipeline)}>"


def _check_fit(parts: tuple[Part, ...]) -> None:
    parts, filters = parts[: (at := len(parts) - count_filters(parts))], parts[at:]
    places = [STAGES.index(part.stage) for part in parts if part.stage]
    if (
        len(parts) < 2
        or parts[0].stage not in (None, "tokenizer")
        or parts[-1].stage not in (None, "labeller")
        or any(part.stage not in (None, "filter") for part in filters)
        or places != sorted(set(places))
    ):
        raise TagstreamError("A model's parts must run in order, from a tokenizer to a labeller.")
    for before, after in pairwise(parts):
        if None not in (before.gives, after.takes) and before.gives != after.takes:
            raise TagstreamError(
                f"The part {before.name!r} gives {before.gives} values, "
                f"but {after.name!r} takes {after.takes}."
            )


def from_bytes(data: bytes, options: dict[str, Any]) -> Model:
    task, parts, info = modelfile.parse(data)
    return find_task(task).build(parts, info).using(**options)


def load(model: PathLike | Model) -> Model:
    """A registered model by name, or a model file by path."""
    if isinstance(model, Model):
        return model
    known = registry().entries["models"]
    if isinstance(model, str) and model in known:
        found = registry().find("models", model)
        return found() if callable(found) else _read(found)
    if isinstance(model, str) and not (
        os.path.exists(model) or Path(model).suffix or os.sep in model
    ):
        raise unknown("model", model, known)
    loaded = _read(model)
    try:  # parts that are each sound may still not belong together, or to this task
        loaded.stream().close()
    except TagstreamError:
        pass  # it may only lack an option; a stream will say so
    except Exception as error:
        raise TagstreamError(f"Cannot load {model}. Its parts do not work together.") from error
    return loaded


def _read(path: PathLike) -> Model:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise TagstreamError(f"Cannot read the model file {path}: {error.strerror}.") from error
    try:
        return from_bytes(data, {})
    except TagstreamError as error:
        raise TagstreamError(f"Cannot load {path}. {error}") from error
