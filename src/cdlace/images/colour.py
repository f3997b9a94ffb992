"""Colour spaces."""

import numpy as np

from cdlace.arrays import Array


def opponent_basis(channels: int) -> Array:
    """Luminance and two opponent colours as orthonormal rows, so that white noise keeps its σ.

    Any other number of channels is left as it is.
    """
    if channels != 3:
        return np.eye(channels)
    rows = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], float)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
