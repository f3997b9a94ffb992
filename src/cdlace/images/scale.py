"""The scale of a picture's values, and mix-ups between it and σ."""

import math

import numpy as np

from cdlace.arrays import Array


def nominal_range(image: Array, sigma: float = 0.0) -> float:
    """The value of white, as far as the data tell: 255, 4095 for 12 bits in 16, 1, or the span."""
    low, high = float(image.min()), float(image.max())
    if image.dtype == np.uint8:
        return 255.0
    if image.dtype.kind != "f":
        return 2.0 ** int(high - min(low, 0)).bit_length() - 1 or 1.0
    # Unclipped noise reaches about 5σ beyond each end of the range.
    on_unit_range = 0.05 < high - low < 1.5 + 10 * sigma and sigma < 1
    return 1.0 if on_unit_range else high - low or 1.0


def check_sigma_is_not_too_large(sigma: float, image: Array) -> None:
    low, high = float(image.min()), float(image.max())
    if sigma > high - low and sigma > (255 if image.dtype == np.uint8 else max(high, -low)):
        raise ValueError(
            f"sigma={sigma:g} is more than the image's whole range, {low:g} to {high:g}. "
            "sigma is in the image's own units: if it was meant on a 0 to 255 scale, "
            f"use {sigma / 255 * nominal_range(image):.3g}"
        )


def may_be_too_small(sigma: float, image: Array) -> bool:
    """Whether σ is under half of one 8-bit step, on an image that is not on [0, 1]."""
    white = nominal_range(image)
    return white > 10 and sigma < white / 510


def check_sigma_is_not_too_small(sigma: float, estimate: float, image: Array) -> None:
    if estimate > 20 * sigma:
        white = nominal_range(image)
        scale, top = ("0 to 1", 1) if sigma < 1 else ("0 to 255", 255)
        raise ValueError(
            f"sigma={sigma:g} is far below this image's noise, about {estimate:.3g}. "
            f"sigma is in the image's own units (0 to {white:g}): if it was meant on a {scale} "
            f"scale, use {sigma * white / top:.4g}"
        )


def snr_db(plane: Array, sigma: float) -> float:
    """The signal-to-noise ratio as Chun and Fessler define it, from a noisy plane."""
    return 10 * math.log10(max(float(np.mean(np.square(plane / sigma))) - 1, 1e-3))


def store(values: Array, out: Array) -> None:
    """Write floats into `out`, rounded and clipped if it holds integers."""
    if out.dtype.kind == "b":
        values = values > 0.5
    elif out.dtype.kind != "f":
        limits = np.iinfo(out.dtype)
        values = np.rint(values).clip(limits.min, np.nextafter(float(limits.max) + 1, 0))
    out[...] = values
