"""Turning what users pass into arrays that the kernels can trust."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tagstream.errors import TagstreamError, unknown
from tagstream.hmm import kernels

LARGEST = 1e100  # so that squares stay finite


def numbers(name: str, values: Any, gaps: bool = False) -> np.ndarray:
    """Finite float64 values, or NaN if there may be `gaps`, perhaps in the caller's memory."""
    try:
        array = np.asarray(values, np.float64, order="C")
    except TagstreamError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise TagstreamError(
            f"The {name} must be an array of numbers, or rows of one length; "
            f"this {type(values).__name__} is not."
        ) from error
    array = array if array.flags.writeable else array.copy()  # one kind, so one compilation
    if (at := kernels.first_beyond(array.reshape(-1), LARGEST, gaps)) >= 0:
        where = [int(index) for index in np.unravel_index(at, array.shape or (1,))]
        raise TagstreamError(
            f"The {name} must be finite and under {LARGEST:g}, but {where} is {array.flat[at]}."
        )
    return array


def probabilities(name: str, values: Any, *shape: int | None) -> np.ndarray:
    """A copy whose last axis sums to 1. None in `shape` allows any length but zero."""
    array = numbers(name, values)
    if array.ndim != len(shape) or not all(
        found and wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        wanted = ", ".join(str(length or "n") for length in shape)
        raise TagstreamError(f"The {name} must have the shape [{wanted}], not {list(array.shape)}.")
    if array.min() < 0 or np.abs(array.sum(axis=-1) - 1).max() > 1e-5:
        raise TagstreamError(f"Each row of the {name} must sum to 1, with nothing negative.")
    return array.copy()


def indices(name: str, values: Any, gaps: bool = False) -> np.ndarray:
    """A flat run of whole numbers from 0 up. If there may be `gaps`, NaN becomes -1."""
    array = numbers(name, values, gaps)
    if array.ndim > 1 and array.shape[1:] != (1,):
        raise TagstreamError(f"The {name} must be one number a step, not {list(array.shape)}.")
    if ((array < 0) | (array >= 2**31) | (array > np.floor(array))).any():
        raise TagstreamError(f"The {name} must be whole numbers from 0 up.")
    return np.fmax(array, -1).astype(np.int64).reshape(-1)


def by_name(x: Any, columns: Sequence[str]) -> Any:
    """A data frame's columns of these names. Anything else is taken as it is."""
    if not columns or not hasattr(x, "columns"):
        return x
    found = {str(name): name for name in x.columns}
    for name in columns:
        if name not in found:
            raise unknown("column", name, found)
    return x[[found[name] for name in columns]]


def sequences(data: Any, flat: bool = False) -> list[Any]:
    """One sequence or a list of many.

    Equally long plain lists are the rows of one sequence, unless a step is known to be `flat`.
    """
    if isinstance(data, np.ndarray) and data.ndim == 3:
        return list(data)
    if not isinstance(data, list | tuple) or not data or _is_value(data[0]):
        return [data]
    rows = all(
        isinstance(item, list | tuple) and item and len(item) == len(data[0]) for item in data
    )
    rows = rows and _is_value(data[0][0]) and (not flat or len(data[0]) == 1)
    return [data] if rows else list(data)


def _is_value(item: Any) -> bool:
    return item is None or np.isscalar(item)


def normalised(counts: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Each row as probabilities, or the fallback's row where next to nothing was counted."""
    assert counts.shape == fallback.shape
    kernels.normalise(np.ascontiguousarray(counts, np.float64), result := fallback.copy())
    return result


def log(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(values)
