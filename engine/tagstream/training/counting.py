"""Counting values a block at a time, in no more memory than their table."""

import numpy as np


def add_counts(
    values: np.ndarray, counts: np.ndarray, more: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The different `values`, in order, and their `counts`, once `more` have been seen."""
    new, times = np.unique(more, return_counts=True)
    places = np.searchsorted(values, new)
    known = places < len(values)
    known[known] = values[places[known]] == new[known]
    counts = counts.copy()
    counts[places[known]] += times[known]
    places = places[~known]
    return np.insert(values, places, new[~known]), np.insert(counts, places, times[~known])
