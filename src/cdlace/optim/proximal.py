"""Proximal maps on arrays."""

import numpy as np

from cdlace.arrays import Array


def soft_threshold(value: Array | float, threshold: Array | float) -> Array:
    """S_ω(u) = sign(u)·max(|u| − ω, 0)."""
    return np.sign(value) * np.maximum(np.abs(value) - threshold, 0)
