"""The local adaptive Wiener filter."""

import numpy as np

from cdlace import backends
from cdlace.arrays import Array


def denoise_wiener(
    noisy: Array, sigma: float, as_published: bool = False, window: int = 3
) -> Array:
    """μ + max(1 − σ²/s², 0)·(b − μ), with the mean μ and variance s² of each window.

    `as_published` follows MATLAB's wiener2 and SciPy's wiener: the image is zero beyond its border,
    not mirrored, and the mean of s² stands for σ².
    """
    noisy, before = np.ascontiguousarray(noisy, float), window // 2
    margins = (before, window - 1 - before)
    padded = np.pad(noisy, margins) if as_published else np.pad(noisy, margins, "symmetric")
    return backends.current().wiener(noisy, padded, None if as_published else sigma**2)
