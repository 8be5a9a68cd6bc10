"""Tagging a Ray Dataset. Ray schedules the work and repeats what a dead worker lost."""

from collections.abc import Iterable
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tagstream.channels import to_json
from tagstream.errors import TagstreamError, import_extra, unknown
from tagstream.files import PathLike
from tagstream.pipeline.labels import Label
from tagstream.pipeline.model import Model, load
from tagstream.plugins.options import build_options
from tagstream.serve.uploads import labels_by_block, open_bytes


def tag_dataset(
    dataset: Any,
    model: Model | PathLike,
    column: str | None = None,
    *,
    workers: int | None = None,
    reading: dict[str, Any] | None = None,
    **options: Any,
) -> Any:
    """`dataset` with one more column, "labels". Lazy, like any Ray transformation.

    Each row's `column` ("text" or "bytes", unless named) is a whole input: a text, a file's bytes,
    the path of an audio or price file, or an array of samples or prices. `reading` holds the file
    reader's options, and `options` the stream's. Without `workers`, the pool grows with the work.
    """
    ray_data = import_extra("ray.data", "ray")
    if workers is not None and workers < 1:
        raise TagstreamError(f"workers must be at least 1, not {workers}.")
    arguments = load(model).using(**options), column, reading or {}
    _Worker(*arguments)  # a wrong option fails here, not in every worker
    return dataset.map_batches(
        _Worker,
        fn_constructor_args=arguments,
        compute=ray_data.ActorPoolStrategy(size=workers),
        batch_format="pyarrow",
        batch_size=None,
        num_cpus=1,
    )


class _Worker:
    """Made once in each worker, where the model arrives as its file's bytes."""

    def __init__(self, model: Model, column: str | None, reading: dict[str, Any]) -> None:
        self.model, self.column = model, column
        self.source = model.task.source(model)
        own = [field.name for field in fields(self.source.Options)]
        shared = {name: getattr(model.options, name) for name in own if name in vars(model.options)}
        self.reading = build_options(self.source.Options, shared | reading)

    def __call__(self, table: Any) -> Any:
        import pyarrow as pa

        names = table.column_names
        column = self.column or ("bytes" if "bytes" in names and "text" not in names else "text")
        if column not in names:
            raise unknown("column", column, names)
        if "labels" in names:
            raise TagstreamError("The dataset already has a column 'labels'; rename it first.")
        inputs = table[column].to_pylist()
        if self.model.medium == "text" and all(isinstance(item, str) for item in inputs):
            results: Iterable[Any] = self.model.tag_many(inputs, jobs=1)
        else:
            paths = table["path"].to_pylist() if "path" in names else ["a row"] * len(inputs)
            results = map(self._tag, inputs, paths)
        rows = [None if labels is None else list(map(_row, labels)) for labels in results]
        # Stated, so that a block with no labels in it has the same schema as the others.
        offset = pa.float64() if self.model.medium == "audio" else pa.int64()
        kinds = pa.string(), pa.string(), offset, offset, pa.float64(), pa.bool_(), pa.string()
        label = pa.struct(list(zip(Label.__struct_fields__, kinds, strict=True)))
        return table.append_column("labels", pa.array(rows, pa.list_(label)))

    def _tag(self, item: Any, name: str) -> Iterable[Label] | None:
        if item is None:
            return None
        if isinstance(item, bytes):
            with open_bytes(self.source, item, self.reading, str(name)) as opened:
                return list(chain.from_iterable(labels_by_block(self.model, opened)))
        if isinstance(item, str) and self.model.medium != "text":
            opened = self.source.open(Path(item), self.reading)
            return chain.from_iterable(labels_by_block(self.model, opened))
        if isinstance(item, list) and self.model.medium == "audio":
            # Arrow's lists come as Python numbers, which have forgotten their width.
            item = np.asarray(item)
            if item.dtype.kind == "i" and np.array_equal(item, item.astype(np.int16)):
                item = item.astype(np.int16)
        return self.model.tag(item)


def _row(label: Label) -> tuple[Any, ...]:
    extra = to_json(label.extra).decode()
    return label.text, label.tag, label.start, label.end, label.confidence, label.forced, extra
