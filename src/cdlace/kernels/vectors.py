"""Float32 vector arithmetic that NumPy would do in several passes."""

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.jit import kernel


@kernel
def dot(left: Array, right: Array) -> float:
    """⟨left, right⟩, summed in float64 in an order that no machine changes."""
    sums, whole = np.zeros(32), len(left) // 32 * 32
    for start in range(0, whole, 32):
        for lane in range(32):
            at = np.uint64(start + lane)
            sums[lane] += np.float64(left[at]) * np.float64(right[at])
    for rest in range(whole, len(left)):
        sums[0] += np.float64(left[rest]) * np.float64(right[rest])
    return sums.sum()


@kernel
def extrapolate(current: Array, previous: Array, weight: float) -> Array:
    """current + weight·(current − previous)."""
    out, scale = np.empty_like(current), np.float32(weight)
    for at in range(len(out)):
        out[at] = current[at] + scale * (current[at] - previous[at])
    return out
