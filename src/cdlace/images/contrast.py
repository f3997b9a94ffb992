"""Grey conversion and local contrast normalisation, as in the authors' toolbox."""

import numpy as np
from scipy.ndimage import gaussian_filter

from cdlace.arrays import Array

_GREY_WEIGHTS = np.array([0.298936, 0.587043, 0.114021])


def to_grey(image: Array) -> Array:
    """The luminance of an image with colour on its last axis. Alpha is ignored."""
    if image.ndim == 2:
        return image
    return image[..., 0] if image.shape[-1] < 3 else (image[..., :3] * _GREY_WEIGHTS).sum(-1)


def _local_mean(image: Array) -> Array:
    return gaussian_filter(image, sigma=4.773, radius=6, mode="mirror")


def normalise_contrast(image: Array) -> Array:
    """Subtract the local mean, divide by max(local std, its median), and remove the mean."""
    image = image.astype(float)
    image -= image.mean()
    mean = _local_mean(image)
    spread = np.sqrt(np.maximum(_local_mean(image**2) - mean**2, 0))
    # In a mostly flat picture the median is rounding noise, which must not be amplified.
    textured = spread[spread > 1e-6 * spread.max()]
    if not textured.size:
        return np.zeros_like(image)
    floor = np.median(spread if 2 * textured.size > spread.size else textured)
    normalised = (image - mean) / np.maximum(spread, floor)
    return normalised - normalised.mean()
