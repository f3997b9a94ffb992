"""WaveShrink: soft thresholding in an orthonormal wavelet basis."""

import numpy as np
import pywt

from cdlace.arrays import Array
from cdlace.denoisers.weights import weighted_thresholds
from cdlace.optim.proximal import soft_threshold


class WaveletBasis:
    """The orthonormal transform Dᵀ of images whose sides are multiples of 2^levels."""

    def __init__(self, name: str = "db3", levels: int = 3) -> None:
        self.name, self.levels = name, levels

    def analyse(self, image: Array) -> Array:
        bands = pywt.wavedec2(image, self.name, "periodization", self.levels)
        coefficients, self._layout = pywt.coeffs_to_array(bands)
        return coefficients

    def synthesize(self, coefficients: Array) -> Array:
        bands = pywt.array_to_coeffs(coefficients, self._layout, "wavedec2")
        return pywt.waverec2(bands, self.name, "periodization")


def waveshrink(noisy: Array, thresholds: Array | float, basis: WaveletBasis) -> Array:
    """Equations (3) and (4): D·S_w(Dᵀz), the minimiser of ½‖z − Dx‖² + ‖w ⊙ x‖₁."""
    return basis.synthesize(soft_threshold(basis.analyse(noisy), thresholds))


def denoise_waveshrink(noisy: Array, sigma: float) -> Array:
    """WaveShrink with the oracle weights (5), from a pilot that is thresholded at 2σ."""
    basis, (height, width) = WaveletBasis(), noisy.shape
    # Mirrored margins hide the basis's periodic wrap, and make the sides multiples of 8.
    margin = 24
    padding = [(margin, margin + -side % 2**basis.levels) for side in noisy.shape]
    padded = np.pad(noisy, padding, "symmetric")
    coarse = tuple(slice(side >> basis.levels) for side in padded.shape)
    pilot = soft_threshold(basis.analyse(padded), 2 * sigma)
    thresholds = weighted_thresholds("oracle", pilot, sigma, 1.0)
    thresholds[coarse] = 0
    return waveshrink(padded, thresholds, basis)[margin:, margin:][:height, :width]
