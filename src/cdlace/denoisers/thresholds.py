"""Thresholds from a pilot estimate's correlations with the filters."""

from typing import Literal

import numpy as np

from cdlace.arrays import Array
from cdlace.denoisers.oracle import oracle_threshold

Weighting = Literal["reciprocal", "oracle", "widened"]

_FLOOR = 1e-3  # of σ: a smaller correlation gives a threshold that nothing passes anyway


def weighted_thresholds(
    weighting: Weighting, correlation: Array, sigma: float, parameter: float
) -> Array:
    """λw of (1): parameter·σ²/|Dᵀy| by equation (2), or parameter·φ_σ(Dᵀy) by (8).

    "widened" is ours: φ at the noise level parameter·σ, which suits solvers that run on.
    """
    size = np.abs(correlation)
    np.maximum(size, _FLOOR * sigma, out=size)
    if weighting == "widened":
        return oracle_threshold(size, parameter * sigma)
    if weighting == "oracle":
        size = oracle_threshold(size, sigma)
        return np.multiply(size, parameter, out=size)
    return np.divide(parameter * sigma**2, size, out=size)
