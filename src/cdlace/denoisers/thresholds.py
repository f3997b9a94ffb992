"""Thresholds from a pilot estimate's correlations with the filters."""

from typing import Literal

import numpy as np

from cdlace.arrays import Array
from cdlace.denoisers.oracle import oracle_threshold

Weighting = Literal["reciprocal", "oracle"]

_FLOOR = 1e-3  # of σ: a smaller correlation gives a threshold that nothing passes anyway


def weighted_thresholds(
    weighting: Weighting, correlation: Array, sigma: float, parameter: float
) -> Array:
    """Equation (2), λw = lσ²/|Dᵀy|, or (8), w = φ_kσ(Dᵀy). `parameter` is l or k."""
    size = np.abs(correlation)
    np.maximum(size, _FLOOR * sigma, out=size)
    if weighting == "oracle":
        return oracle_threshold(size, parameter * sigma)
    return np.divide(parameter * sigma**2, size, out=size)
