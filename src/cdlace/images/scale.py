"""The scale of a picture's values, and mix-ups between it and σ."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array

_ROUNDING_SIGMA = 12**-0.5  # of integers


class Scale(NamedTuple):
    """Maps a picture's values to about [0, 1]."""

    black: float
    white: float  # above black

    def to_unit(self, values: Array) -> Array:
        return np.subtract(values, self.black, dtype=float) / self.white

    def from_unit(self, values: Array) -> Array:
        return values * self.white + self.black


def nominal_scale(values: Array, sigma: float = 0.0) -> Scale:
    """As far as the data tell, white is 255, 4095 for 12 bits in 16, 1, or the span."""
    low, high = float(values.min()), float(values.max())
    if values.dtype == np.uint8:
        return Scale(0.0, 255.0)
    # Unclipped noise reaches about 5σ beyond each end of the range.
    if values.dtype.kind == "f" and 0.05 < high - low < 1.5 + 10 * sigma and sigma < 1:
        return Scale(low if abs(low) > 10 else 0.0, 1.0)
    black = low if abs(low) > 10 * (high - low) else 0.0
    if values.dtype.kind == "f":
        return Scale(black, high - low or 1.0)
    return Scale(black, 2.0 ** int(high - (black or min(low, 0))).bit_length() - 1 or 1.0)


def span_of(values: Array) -> Scale:
    """From the darkest to the brightest, leaving out a few that lie far beyond the rest."""
    low, high = np.quantile(
        values.ravel()[:: 1 + values.size // 2**16].astype(float), [0.001, 0.999]
    )
    return Scale(float(low), float(high - low) or float(np.ptp(values.astype(float))) or 1.0)


def power_of_two(*arrays: Array) -> float:
    """A divisor that brings extreme values within float32's reach without rounding them, or 1."""
    exponent = math.frexp(max(float(np.abs(array).max(initial=0)) for array in arrays))[1]
    return 2.0 ** min(exponent, 1023) if abs(exponent) > 20 else 1.0


def check_sigma(sigma: float, estimate: float, values: Array) -> None:
    """Refuse a σ that can't be right, and warn of one that seems to be on another scale."""
    low, high = float(values.min()), float(values.max())
    white = nominal_scale(values, estimate).white
    if sigma > high - low and sigma > (255 if values.dtype == np.uint8 else max(high, -low)):
        raise ValueError(
            f"sigma={sigma:g} is more than the image's whole range, {low:g} to {high:g}. "
            "sigma is in the image's own units: if it was meant on a 0 to 255 scale, "
            f"use {sigma / 255 * white:.3g}"
        )
    scale, top = ("0 to 1", 1) if sigma < 1 else ("0 to 255", 255)
    if white > 4 * top and sigma < white / 100 and estimate > 8 * sigma:
        message = (
            f"sigma={sigma:g} is far below this image's apparent noise, about {estimate:.3g}. "
            f"sigma is in the image's own units (0 to {white:g}): if it was meant on a {scale} "
            f"scale, use {sigma * white / top:.4g}"
        )
        if values.dtype.kind != "f" and sigma < _ROUNDING_SIGMA:
            raise ValueError(message)
        warnings.warn(message, stacklevel=2)


def snr_db(plane: Array, sigma: float) -> float:
    """The signal-to-noise ratio as Chun and Fessler define it, from a noisy plane."""
    return 10 * math.log10(max(float(np.mean(np.square(plane / sigma))) - 1, 1e-3))


def rounding_loses_flux(counts: Array) -> bool:
    """Whether rounding would misplace 5% of a smoothed plane's flux: a few counts or less."""
    rows, columns = (length // 16 for length in counts.shape)
    if not rows * columns or counts.max() <= 0 or np.median(counts) > 8:
        return False
    means = counts[: 16 * rows, : 16 * columns].reshape(rows, 16, columns, 16).mean((1, 3))
    return bool(abs(np.rint(means) - means).sum() > 0.05 * abs(means).sum())


def as_type(values: Array, dtype: np.dtype) -> Array:
    """Rounded and clipped, if the type holds integers."""
    if values.dtype == dtype:
        return values.copy()
    if dtype.kind == "b":
        return values > 0.5
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        values = np.rint(values, dtype=float).clip(limits.min, np.nextafter(limits.max + 1.0, 0))
    return values.astype(dtype)
