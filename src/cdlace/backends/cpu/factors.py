"""Finds out whether filters are separable."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.separable import Factors
from cdlace.backends.cpu.runtime.simd import LANES, aligned_zeros, whole_vectors

_ROUNDING = 1e-6  # of a filter's norm


def factorise(filters: Array) -> Factors | None:
    """The filters as columns times rows, with equal columns merged, or None if one isn't such."""
    count, size, _ = filters.shape
    columns: list[Array] = []
    groups, rows = [], aligned_zeros(count, whole_vectors(size) + 2 * LANES)
    for taps, row in zip(filters.astype(float), rows, strict=True):
        strongest = taps[:, np.abs(taps).max(0).argmax()]
        candidates = [*columns, strongest / (np.linalg.norm(strongest) or 1)]
        group = next((i for i, column in enumerate(candidates) if _spans(column, taps)), None)
        if group is None:
            return None
        if group == len(columns):
            columns = candidates
        groups.append(group)
        row[LANES : LANES + size] = columns[group] @ taps
    stacked = np.array(columns, np.float32)
    heights, widths = _lengths(stacked), _lengths(rows[:, LANES:])
    return Factors(stacked, stacked**2, heights, np.array(groups), rows, widths)


def _spans(column: Array, taps: Array) -> bool:
    rest = taps - np.outer(column, column @ taps)
    return bool(np.linalg.norm(rest) <= _ROUNDING * np.linalg.norm(taps))


def _lengths(vectors: Array) -> Array:
    """Each vector's length up to its last non-zero."""
    return ((vectors != 0) * np.arange(1, vectors.shape[1] + 1)).max(1)
