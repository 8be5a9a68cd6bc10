"""The seams of the pipeline.

    chunks -> tokenizer -> features -> scorer -> decoder -> labeller -> filter ... -> labels

Each stage is a read-only `Part` that starts a small `State` for each stream.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from tagstream.errors import TagstreamError

STAGES = ("tokenizer", "features", "scorer", "decoder", "labeller", "filter")
NO_ENDS, NO_SPANS = np.empty(0, np.int64), np.empty((0, 2), np.int64)
_CODE = np.dtype(np.uint32)


def code_points(string: str) -> np.ndarray:
    # "utf-32" encodes several times quicker than "utf-32-le", but starts with a 4-byte mark.
    return np.frombuffer(string.encode("utf-32", "surrogatepass"), _CODE, -1, 4)


class Text(msgspec.Struct, gc=False):
    """What a text tokenizer gets: the stream's unsettled text, and the character before it.

    The stream keeps it, so no stage has to. `string[0]` is at offset `base`; `codes` is the same
    text as uint32 code points, for kernels.
    """

    string: str
    base: int
    codes: np.ndarray

    @classmethod
    def of(cls, string: str, base: int = 0) -> "Text":
        return cls(string, base, code_points(string))

    def between(self, start: int, end: int) -> str:
        return self.string[start - self.base : end - self.base]


class Steps(msgspec.Struct, gc=False):
    """A block of steps, as a tokenizer cut them. Every later stage sees it beside its own input.

    spans:   [n, 2] start and end of each step, from the stream's beginning; int64 for text,
             where a tokenizer may add columns for its own later stages.
    data:    the `Text` for text; otherwise one row a step (frames of samples, prices).
    settled: no later step will start before this offset.
    ends:    int64 [k]: for each sentence that ended, how many steps the stream had by then.
             A stage that holds steps back must let go of all of them at an end.
    flush:   the input, or an utterance, ends here: every stage gives up all that it holds.

    A filter's `settled` is that of the stage before it: no later label will start before it.
    """

    spans: np.ndarray
    data: Any
    settled: Any
    ends: np.ndarray = NO_ENDS
    flush: bool = False


class State:
    """All that changes in one stage of one stream.

    `push` takes what the stage before gave, however many steps that is:

        tokenizer  push(chunk, flush)   -> Steps. `chunk` is a `Text` for text, otherwise what the
                                           user fed, or None for nothing. `flush` ends the sentence.
        features   push(steps, steps)   -> int32 ids [n, k] (-1 for none), or float32 [n, d]
        scorer     push(rows, steps)    -> float32 log scores [n, states]
        decoder    push(scores, steps)  -> released runs, an array of `tagstream.decode.RUN`
        labeller   push(runs, steps)    -> labels; it also keeps `settled` up to date
        filter     push(labels, steps)  -> labels; `settled` too, if it holds any back
    """

    settled: Any = 0

    def push(self, block: Any, steps: Any, /) -> Any:
        raise NotImplementedError

    def copy(self) -> Self:
        """An independent twin, for `pending()`. Parts and read-only arrays are shared."""
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                value = value.copy() if value.flags.writeable else value
            elif not isinstance(value, _SHARED):
                value = copy.deepcopy(value)
            setattr(twin, name, value)
        return twin


class Part:
    """One stage of a model: a JSON config and arrays, and nothing that changes.

    A subclass sets `name` (as registered) and `Config` (a dataclass), checks its arrays in
    `prepare`, and returns a fresh state from `start`.
    """

    name: ClassVar[str]
    #: One of STAGES. It lets a model refuse parts that are out of order; None is not checked.
    stage: ClassVar[str | None] = None
    Config: ClassVar[Any] = dict[str, Any]
    #: True if a blank line leaves its state as new, so that many texts can share one stream.
    forgets: ClassVar[bool] = False
    #: True if its state's `copy` cuts corners, so that `pending()` is not what closing would give.
    guesses: bool = False
    #: How many steps it waits for before it gives a step's output.
    look_ahead: int = 0
    #: How many different ids, dimensions or states come in and go out; None if it does not care.
    takes: int | None = None
    gives: int | None = None

    def __init__(self, config: Any = None, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        try:
            self.config = msgspec.convert(msgspec.to_builtins(config or {}), self.Config)
        except msgspec.ValidationError as error:
            raise TagstreamError(f"The config of {self.name!r} is wrong: {error}") from error
        self.arrays = dict(arrays or {})
        self.prepare()

    def prepare(self) -> None:
        """Check the config and arrays, and derive what the kernels need."""

    def start(self, options: Any) -> State:
        raise NotImplementedError

    def shared(self) -> list[Any]:
        """What else its states refer to that it builds itself, and so need not be pickled."""
        return []

    def array(self, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
        """One of this part's arrays, checked. None in `shape` allows any length."""
        array = self.arrays.get(name)
        self.require(array is not None, f"its array {name!r} is missing")
        assert array is not None
        fits = len(shape) == array.ndim and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        self.require(
            fits and array.dtype == dtype,
            f"its array {name!r} is {array.dtype}{list(array.shape)}, "
            f"not {np.dtype(dtype)}{list(shape)}",
        )
        return np.require(array, requirements=["C", "A", "W"])  # one kind, so one compilation

    def require(self, condition: Any, complaint: str) -> None:
        if not condition:
            raise TagstreamError(f"The part {self.name!r} is not valid: {complaint}.")

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def count_filters(parts: Sequence[Part]) -> int:
    """All that follows a labeller is a filter, whether or not it says so."""
    for index, part in enumerate(parts):
        if part.stage in ("labeller", "filter"):
            return len(parts) - index - (part.stage == "labeller")
    return 0


_SHARED = (Part, int, float, str, bytes, type(None))
