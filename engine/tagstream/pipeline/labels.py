"""Labels, and the sequences that hold them."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np


class Label(msgspec.Struct, frozen=True, gc=False):
    """A tagged piece of the input.

    `start` and `end` count from the stream's beginning, end exclusive: code points for text,
    seconds for audio, ticks for prices. `forced` says that the lag ran out before paths agreed.
    """

    text: str
    tag: str
    start: Any
    end: Any
    confidence: float = 1.0
    forced: bool = False
    extra: dict[str, Any] = {}

    def __hash__(self) -> int:
        return hash((self.text, self.tag, self.start, self.end))


class _Collected(list[Label]):
    """Python asks `Labels.__radd__` before a plain list's `+=`, which would copy at every feed."""

    def __iadd__(self, other: Any) -> Any:  # type: ignore[misc]
        self.extend(other)
        return self


class Labels(Sequence[Label]):
    """A read-only sequence of labels. It adds to and compares with lists."""

    __slots__ = ("_labels",)

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._labels: list[Label] | None = list(labels)

    def _list(self) -> list[Label]:
        return self._labels or []

    @property
    def starts(self) -> np.ndarray:
        return _read_only([label.start for label in self])

    @property
    def ends(self) -> np.ndarray:
        return _read_only([label.end for label in self])

    def columns(self) -> dict[str, Any]:
        """A column for each field and each key of `extra`, for pandas, Polars or Arrow."""
        labels = self._list()
        columns: dict[str, Any] = {
            "text": [label.text for label in labels],
            "tag": [label.tag for label in labels],
            "start": np.array(self.starts, None if labels else np.int64),
            "end": np.array(self.ends, None if labels else np.int64),
            "confidence": np.array([label.confidence for label in labels], np.float64),
            "forced": np.array([label.forced for label in labels], bool),
        }
        for key in dict.fromkeys(key for label in labels for key in label.extra):
            name = f"extra_{key}" if key in columns else key
            columns[name] = [label.extra.get(key) for label in labels]
        return columns

    def __len__(self) -> int:
        return len(self._list())

    def __iter__(self) -> Iterator[Label]:
        return iter(self._list())

    def __getitem__(self, index: Any) -> Any:
        return self._list()[index]

    def __add__(self, other: Iterable[Label]) -> list[Label]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Label]) -> list[Label]:
        return _Collected([*other, *self])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Labels | list | tuple) and self._list() == list(other)

    def __repr__(self) -> str:
        return repr(self._list())


SPAN = np.dtype(
    [("start", "i8"), ("end", "i8"), ("tag", "i4"), ("confidence", "f4"), ("forced", "?")],
    align=True,
)
_unpack = struct.Struct("qqif?7x").iter_unpack  # several times quicker than a table's `tolist`


class Spans(Labels):
    """Labels on text, kept as the bytes of an array of `SPAN` until someone reads them.

    `text` holds the labelled characters and begins at offset `base`; a span's tag indexes `tags`.
    """

    __slots__ = ("base", "packed", "tags", "text")

    def __init__(
        self, table: np.ndarray | bytes, tags: Sequence[str], text: str, base: int
    ) -> None:
        self._labels = None
        self.packed = table if type(table) is bytes else table.tobytes()  # type: ignore[union-attr]
        self.tags, self.text, self.base = tags, text, base

    @staticmethod
    def table_of(labels: Iterable[Label], tags: Sequence[str]) -> np.ndarray:
        if isinstance(labels, Spans) and (not tags or labels.tags == tags):
            return labels.table
        rows = [(x.start, x.end, tags.index(x.tag), x.confidence, x.forced) for x in labels]
        return np.array(rows, SPAN)

    def _list(self) -> list[Label]:
        labels = self._labels
        if labels is None:
            tags, text, base, labels = self.tags, self.text, self.base, []
            for start, end, tag, confidence, forced in _unpack(self.packed):
                piece = text[start - base : end - base] if base else text[start:end]
                labels.append(Label(piece, tags[tag], start, end, confidence, forced))
            self._labels = labels
        return labels

    @property
    def table(self) -> np.ndarray:
        """Read-only, as the labels are."""
        return np.frombuffer(self.packed, SPAN)

    @property
    def starts(self) -> np.ndarray:
        return self.table["start"]

    @property
    def ends(self) -> np.ndarray:
        return self.table["end"]

    def columns(self) -> dict[str, Any]:
        table, text = self.table, self.text
        starts, ends = ((table[edge] - self.base).tolist() for edge in ("start", "end"))
        return {
            "text": [text[start:end] for start, end in zip(starts, ends, strict=True)],
            "tag": [self.tags[tag] for tag in table["tag"].tolist()],
            "start": table["start"].copy(),
            "end": table["end"].copy(),
            "confidence": table["confidence"].astype(np.float64),
            "forced": table["forced"].copy(),
        }

    def __len__(self) -> int:
        return len(self.packed) // SPAN.itemsize


def _read_only(values: list[Any]) -> np.ndarray:
    array = np.array(values)
    array.flags.writeable = False
    return array


NO_LABELS = Labels()
