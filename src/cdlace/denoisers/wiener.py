"""The local adaptive Wiener filter."""

import numpy as np
from scipy.ndimage import uniform_filter

from cdlace.arrays import Array


def denoise_wiener(
    noisy: Array, sigma: float, as_published: bool = False, window: int = 3
) -> Array:
    """μ + max(1 − σ²/s², 0)·(b − μ), with the mean μ and variance s² of each window.

    `as_published` follows MATLAB's wiener2 and SciPy's wiener: the image is zero beyond its border,
    not mirrored, and the mean of s² stands for σ².
    """
    noisy, mode = np.asarray(noisy, float), "constant" if as_published else "reflect"
    mean = uniform_filter(noisy, window, mode=mode)
    variance = uniform_filter(noisy**2, window, mode=mode) - mean**2
    noise = max(variance.mean() if as_published else sigma**2, np.finfo(float).tiny)
    return noisy - noise / np.maximum(variance, noise) * (noisy - mean)
