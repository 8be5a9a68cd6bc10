"""A task says how its models are trained and judged, and which options their streams take."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from tagstream.errors import TagstreamError
from tagstream.files import PathLike
from tagstream.plugins import options as settings
from tagstream.plugins.registry import registry

if TYPE_CHECKING:
    from tagstream.channels import Source
    from tagstream.pipeline.model import Model
    from tagstream.pipeline.part import Part


class Report(dict[str, Any]):
    """An evaluation's figures by name, as plain JSON values. `str()` lays them out for people."""

    def __str__(self) -> str:
        return "\n".join(
            f"{name}: {value:.4g}" if isinstance(value, float) else f"{name}: {value}"
            for name, value in self.items()
        )

    def plot(self, path: PathLike) -> None:
        raise TagstreamError("This task has no plot.")


class Task:
    """The command line imports every task to list its flags, so keep a task's module light."""

    name: ClassVar[str]
    medium: ClassVar[Literal["text", "audio", "numbers"]] = "text"
    #: Dataclasses of `option` fields: for streams, for `train`, and for `evaluate`.
    Options: ClassVar[type[settings.Options]] = settings.Options
    Training: ClassVar[type] = settings.NoOptions
    Evaluation: ClassVar[type] = settings.NoOptions
    #: True if a data frame or a 2-D array is one item of data, not one for each row.
    takes_tables: ClassVar[bool] = False
    #: Sets of stream options that bring in other kernels, for `tagstream compile`.
    variants: ClassVar[tuple[dict[str, Any], ...]] = ()

    def train(self, data: list[Any], options: Any) -> Model:
        """`data` holds paths, or examples in whatever form the task documents."""
        raise TagstreamError(f"The task {self.name!r} cannot be trained.")

    def evaluate(self, model: Model, data: list[Any], options: Any) -> Report:
        raise TagstreamError(f"The task {self.name!r} cannot be evaluated.")

    def adapt(self, parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
        """The parts for streams with these options: the place to compile a user's word list."""
        return parts

    def source(self, model: Model) -> Source:
        """What reads this model's files and pipes."""
        return registry().find("sources", self.medium)()

    def display_options(self, model: Model) -> dict[str, Any]:
        """Stream options to add where people read the labels: subtitles, a terminal, the page."""
        return {}

    def build(self, parts: list[Part], info: dict[str, Any]) -> Model:
        """The model that a loaded file becomes."""
        from tagstream.pipeline.model import Model

        return Model(self, parts, info)


class ChainTask(Task):
    name = "chain"

    def source(self, model: Any) -> Source:
        return model.first.task.source(model.first)

    def evaluate(self, model: Model, data: list[Any], options: Any) -> Report:
        raise TagstreamError("A chain cannot be evaluated; evaluate each of its models.")

    def build(self, parts: list[Part], info: dict[str, Any]) -> Model:
        from tagstream.pipeline.chain import Chain

        return Chain.of(parts)


def find_task(task: str | Task) -> Task:
    return registry().find("tasks", task)() if isinstance(task, str) else task


def train(task: str | Task, data: Any, **options: Any) -> Model:
    """Train a model for `task` on a file, several files, or examples in memory."""
    task = find_task(task)
    return task.train(_listed(data, task), settings.build_options(task.Training, options))


def evaluate(model: Model | PathLike, data: Any, **options: Any) -> Report:
    """Measure a model on labelled data. Takes the stream's options and the evaluation's."""
    from tagstream.pipeline.model import load

    model = load(model)
    names = [field.name for field in fields(model.task.Evaluation)]
    own = {name: options.pop(name) for name in names if name in options}
    evaluation: Any = settings.build_options(model.task.Evaluation, own)
    return model.task.evaluate(model.using(**options), _listed(data, model.task), evaluation)


def _listed(data: Any, task: Task) -> list[Any]:
    """A path is one item, and so is a table of one column."""
    shape = getattr(data, "shape", ())
    is_one = isinstance(data, str) or shape[1:] == (1,) or (task.takes_tables and len(shape) == 2)
    return list(data) if isinstance(data, Iterable) and not is_one else [data]
