"""The denoisers as users call them, for the studies that score `cdlace.denoise` itself."""

from cdlace.arrays import Array
from cdlace.denoising.image import denoise


def denoise_blind(image: Array, sigma: float) -> Array:
    """The default method, which is not told σ."""
    return denoise(image)
