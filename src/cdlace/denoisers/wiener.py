"""The local adaptive Wiener filter."""

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.wiener import local_moments, shrink_to_mean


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
    mean, variance = np.empty_like(noisy), np.empty_like(noisy)
    average = local_moments(len(noisy), padded, mean, variance) / noisy.size
    noise = max(average if as_published else sigma**2, np.finfo(float).tiny)
    shrink_to_mean(len(noisy), noisy, float(noise), variance, mean)
    return mean
