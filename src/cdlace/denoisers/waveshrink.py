"""WaveShrink: soft thresholding in an orthonormal wavelet basis."""

from typing import Any

import numpy as np
import pywt

from cdlace.arrays import Array
from cdlace.denoisers.thresholds import weighted_thresholds
from cdlace.optim.proximal import soft_threshold

_LEVELS = 3


class WaveletBasis:
    """The orthonormal transform Dᵀ of images of a `shape` whose sides are multiples of 2^levels."""

    def __init__(self, shape: tuple[int, ...], name: str = "db3", levels: int = _LEVELS) -> None:
        self.name, self.levels = name, levels
        self._layout = pywt.coeffs_to_array(self._bands(np.zeros(shape)))[1]

    def _bands(self, image: Array) -> list[Any]:
        return pywt.wavedec2(image, self.name, "periodization", self.levels)

    def analyse(self, image: Array) -> Array:
        return pywt.coeffs_to_array(self._bands(image))[0]

    def synthesize(self, coefficients: Array) -> Array:
        bands = pywt.array_to_coeffs(coefficients, self._layout, "wavedec2")
        return pywt.waverec2(bands, self.name, "periodization")


def waveshrink(noisy: Array, thresholds: Array | float, basis: WaveletBasis) -> Array:
    """Equations (3) and (4): D·S_w(Dᵀz), the minimiser of ½‖z − Dx‖² + ‖w ⊙ x‖₁."""
    return basis.synthesize(soft_threshold(basis.analyse(noisy), thresholds))


def denoise_waveshrink(noisy: Array, sigma: float) -> Array:
    """WaveShrink with the oracle weights (5), from a pilot that is thresholded at 2σ."""
    height, width = noisy.shape
    # Mirrored margins hide the basis's periodic wrap, and make the sides multiples of 8.
    margin = 24
    padding = [(margin, margin + -side % 2**_LEVELS) for side in noisy.shape]
    padded = np.pad(noisy, padding, "symmetric")
    basis = WaveletBasis(padded.shape)
    coarse = tuple(slice(side >> _LEVELS) for side in padded.shape)
    pilot = soft_threshold(basis.analyse(padded), 2 * sigma)
    thresholds = weighted_thresholds("oracle", pilot, sigma, 1.0)
    thresholds[coarse] = 0
    return waveshrink(padded, thresholds, basis)[margin:, margin:][:height, :width]
