"""Makes `Label` objects from a table of spans. Python's own loop takes twice as long.

The kernel calls Python's C API, so it holds the GIL and sees each object as its address.
"""

from typing import Any

import numpy as np
from numba import types

from tagstream.jit import kernel
from tagstream.native.linking import entry
from tagstream.pipeline.labels import SPAN, Label

_OBJECT = _SIZE = types.intp


def _c_api(name: str, result: Any, *arguments: Any) -> Any:
    return types.ExternalFunction(name, result(*arguments))


# These give a new reference, or 0 if they fail.
_substring = _c_api("PyUnicode_Substring", _OBJECT, _OBJECT, _SIZE, _SIZE)
_item = _c_api("PySequence_GetItem", _OBJECT, _OBJECT, _SIZE)
_int = _c_api("PyLong_FromLongLong", _OBJECT, types.int64)
_float = _c_api("PyFloat_FromDouble", _OBJECT, types.float64)
_bool = _c_api("PyBool_FromLong", _OBJECT, types.intp)
_call = _c_api("PyObject_Vectorcall", _OBJECT, _OBJECT, types.uintp, _SIZE, _OBJECT)
# These give up a reference, and accept 0.
_put = _c_api("PyList_SetItem", types.int32, _OBJECT, _SIZE, _OBJECT)
_drop = _c_api("Py_DecRef", types.void, _OBJECT)


@kernel(nogil=False)
def _fill(labels: int, table: np.ndarray, tags: int, text: int, base: int, kind: int) -> None:
    fields = np.empty(6, np.intp)
    for index in range(len(table)):
        span = table[index]
        fields[0] = _substring(text, span.start - base, span.end - base)
        fields[1] = _item(tags, span.tag)
        fields[2], fields[3] = _int(span.start), _int(span.end)
        fields[4], fields[5] = _float(span.confidence), _bool(span.forced)
        complete = True
        for field in fields:
            complete &= field != 0
        label = _call(kind, fields.ctypes.data, len(fields), 0) if complete else 0
        for field in fields:
            _drop(field)
        if not label:
            raise MemoryError("A label could not be made.")
        _put(labels, index, label)


_compiled = entry(_fill, 0, np.empty(4, SPAN)[::2], 0, 0, 0, 0)  # a table of any stride


def build(table: np.ndarray, tags: Any, text: str, base: int) -> list[Label]:
    """See `Spans` for the arguments."""
    labels: list[Any] = [None] * len(table)
    _compiled(id(labels), table, id(tags), id(text), base, id(Label))
    return labels
