"""How far stated confidence is from the share of labels that are right."""

import numpy as np
from numpy.typing import ArrayLike


def calibration_error(confidences: ArrayLike, correct: ArrayLike, bins: int = 10) -> float:
    """Expected calibration error over bins of equal width; 0 if there are no labels."""
    stated, right = np.asarray(confidences, float), np.asarray(correct, float)
    places = np.clip((stated * bins).astype(int), 0, bins - 1)
    gaps = np.bincount(places, weights=stated - right, minlength=bins)
    return float(np.abs(gaps).sum() / max(len(stated), 1))
