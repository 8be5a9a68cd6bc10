"""Examples kept in a temporary file, so that a corpus of any size takes little memory."""

import pickle
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any

from tagstream.errors import TagstreamError
from tagstream.files.paths import reason
from tagstream_plugins.tasks.tagging.readers.example import Example

IN_MEMORY = 1 << 23  # bytes


class Stored(Sequence[Example]):
    """A read-only sequence. A slice of it is a list."""

    def __init__(self, examples: Iterable[Example]) -> None:
        # It has no name, so nothing else can read it or write what would be unpickled.
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places = array("q")
        try:
            for example in examples:
                self._places.append(self._file.tell())
                self._file.write(pickle.dumps(tuple(example)))
            self._file.flush()
        except OSError as error:
            raise TagstreamError(f"Cannot keep the data in TMPDIR: {reason(error)}.") from error

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Example]:
        return map(self._load, self._places)

    def __getitem__(self, index: Any) -> Any:
        places: Any = self._places[index]
        return list(map(self._load, places)) if isinstance(index, slice) else self._load(places)

    def _load(self, place: int) -> Example:
        self._file.seek(place)
        return Example(*pickle.load(self._file))
