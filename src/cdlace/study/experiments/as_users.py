"""The denoisers as users call them, for the studies that score `cdlace.denoise` itself."""

from cdlace.api.denoise import denoise
from cdlace.arrays import Array


def denoise_blind(image: Array, sigma: float) -> Array:
    """The default method, which is not told σ."""
    return denoise(image)
