"""Grey conversion and local contrast normalisation, as in the authors' toolbox."""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array

_GREY_WEIGHTS = np.array([0.298936, 0.587043, 0.114021])


def to_grey(image: Array) -> Array:
    """The luminance of an image with colour on its last axis. Alpha is ignored."""
    if image.ndim == 2:
        return image
    return image[..., 0] if image.shape[-1] < 3 else (image[..., :3] * _GREY_WEIGHTS).sum(-1)


class Preprocessed(NamedTuple):
    """The original is gain·values + offset."""

    values: Array
    gain: Array | float = 1.0
    offset: Array | float = 0.0


def _local_mean(signal: Array, axes: tuple[int, ...]) -> Array:
    from scipy.ndimage import gaussian_filter  # slow to load, and most work never gets here

    return gaussian_filter(signal, sigma=4.773, radius=6, mode="mirror", axes=axes)


def _contrast(signal: Array, axes: tuple[int, ...]) -> Preprocessed:
    centred = signal - signal.mean(axes, float, keepdims=True)
    mean = _local_mean(centred, axes)
    variance = np.maximum(_local_mean(centred**2, axes) - mean**2, 0)
    spread = np.sqrt(variance.mean(0) if signal.ndim > len(axes) else variance)
    # In a mostly flat picture the median is rounding noise, which must not be amplified.
    textured = spread[spread > 1e-6 * spread.max()]
    if not textured.size:
        return Preprocessed(np.zeros_like(centred), 1.0, signal)
    gain = np.maximum(spread, np.median(spread if 2 * textured.size > spread.size else textured))
    values = (centred - mean) / gain
    values -= values.mean(axes, keepdims=True)
    return Preprocessed(values, gain, signal - gain * values)


def preprocessed(signal: Array, preprocessing: str, ndim: int = 2) -> Preprocessed:
    """Along the last `ndim` axes. Any before them holds channels, which share one gain.

    "contrast" subtracts the local mean, divides by max(local std, its median), and centres.
    """
    axes = tuple(range(signal.ndim - ndim, signal.ndim))
    if preprocessing == "contrast":
        return _contrast(signal, axes)
    if preprocessing == "none":
        return Preprocessed(signal)
    mean = signal.mean(axes, keepdims=True)
    return Preprocessed(signal - mean, 1.0, mean)


def normalise_contrast(image: Array) -> Array:
    return preprocessed(image, "contrast").values
