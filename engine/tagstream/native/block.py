"""What a compiled step sees of the block that is passing through, and helpers for holding rows."""

from typing import Any

import numpy as np
from numba import types

from tagstream.native.addresses import WORD, build_array
from tagstream.native.compiling import inner, intrinsic

Array = np.ndarray

# A step may read `base` and `flush`, and read or lower `settled`; see `Steps`. The rest
# are the driver's: lengths, and then addresses.
_FIELDS = (
    *("base", "flush", "settled"),
    *("length", "steps", "columns", "ended", "count", "width", "room", "space", "stage"),
    *("codes", "spans", "ends", "rows", "out", "memory"),
)
BLOCK = np.dtype([(name, "i8") for name in _FIELDS])
#: A step that returns this is called again on the same block, with its `growing` arrays doubled.
FULL = -1
FAILED = -2


def _view(dtype: Any, *fields: str) -> Any:
    """A function of a block that gives the array whose address and shape are in these fields."""
    kind = types.Array(dtype, len(fields) - 1, "C")

    def view(typing: Any, block: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            words = builder.bitcast(values[0], WORD.as_pointer())
            at, *shape = (
                builder.load(builder.gep(words, [WORD(_FIELDS.index(f))])) for f in fields
            )
            return build_array(context, builder, kind, at, shape)

        return kind(block), generate

    return intrinsic(view)


#: The unsettled text as code points, from the offset `block.base`. Empty if the input is no text.
codes_of = _view(types.uint32, "codes", "length")
#: The start and end of each new step of text, and any columns that the tokenizer added.
spans_of = _view(types.int64, "spans", "steps", "columns")
#: For each sentence that ended, how many steps the stream had by then.
ends_of = _view(types.int64, "ends", "ended")


@inner(forceinline=True)
def end_sentence(block: Any, steps: int) -> None:
    """For a tokenizer: a sentence ends now that the stream has had so many steps."""
    block.ended += 1
    ends_of(block)[block.ended - 1] = steps


@inner(forceinline=True)
def queued(held: Array, count: int, new: Array, row: int, column: int) -> Any:
    """A cell of the queue that is the first `count` rows of `held`, and then `new`."""
    return held[row, column] if row < count else new[row - count, column]


@inner(forceinline=True)
def hold(held: Array, count: int, new: Array, taken: int) -> int:
    """Leave in `held` that queue less its first `taken` rows, and return how many are left."""
    for row in range(taken, count + len(new)):
        for column in range(held.shape[1]):
            held[row - taken, column] = queued(held, count, new, row, column)
    return count + len(new) - taken
