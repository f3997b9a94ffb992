"""The filter R of equation (4), which is diagonal in the cosine or the Fourier basis."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from scipy import fft

from cdlace.arrays import Array
from cdlace.threads import thread_count
from cdlace.validation import check_choice, check_number

Difference = Literal["gradient", "laplacian", "axial"]
Boundary = Literal["reflective", "periodic"]


@dataclass(frozen=True)
class HighPass:
    """RᵀR = I − (I + βCᵀC)⁻¹, for the penalty β/2·‖Cρ‖² on the low-pass part ρ.

    C is the first-order difference ("gradient"), or the second-order one: with the cross term
    ("laplacian") or along the two axes only ("axial").
    """

    beta: float
    difference: Difference = "laplacian"
    boundary: Boundary = "reflective"

    def __post_init__(self) -> None:
        check_number("beta", self.beta)
        check_choice("difference", self.difference, get_args(Difference))
        check_choice("boundary", self.boundary, get_args(Boundary))
        object.__setattr__(self, "beta", float(self.beta))

    def lowpass(self, images: Array) -> Array:
        """Equation (2) on the last two axes: ρ = (I + βCᵀC)⁻¹ e."""
        return self.filter(images, _lowpass_gain(self, images.shape[-2:], images.dtype))

    def __call__(self, images: Array) -> Array:
        """RᵀR e = e − ρ."""
        return images - self.lowpass(images)

    def roughness(self, shape: tuple[int, ...]) -> Array:
        """The eigenvalues of βCᵀC, laid out as `filter` expects them."""
        turn = np.pi if self.boundary == "reflective" else 2 * np.pi
        return self.roughness_at(*(turn * np.arange(side) / side for side in shape))

    def roughness_at(self, *frequencies: Array) -> Array:
        """The eigenvalues of βCᵀC at each pair of frequencies down and across, in radians."""
        down, across = (2 - 2 * np.cos(frequency) for frequency in frequencies)
        if self.difference == "axial":
            return self.beta * np.add.outer(down**2, across**2)
        return self.beta * np.add.outer(down, across) ** (1 if self.difference == "gradient" else 2)

    def largest_eigenvalue(self, shape: tuple[int, ...]) -> float:
        """λmax of RᵀR."""
        return 1 - float(_lowpass_gain(self, shape, np.dtype(np.float64)).min())

    def filter(self, images: Array, gain: Array) -> Array:
        """Scale each of the basis's components by `gain`."""
        options = {"axes": (-2, -1), "workers": thread_count()}
        if self.boundary == "periodic":
            return fft.ifftn(fft.fftn(images, **options) * gain, **options).real
        spectrum = fft.dctn(images, **options)
        spectrum *= gain
        return fft.idctn(spectrum, overwrite_x=True, **options)


@lru_cache(maxsize=16)
def _lowpass_gain(highpass: HighPass, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    return (1 / (1 + highpass.roughness(shape))).astype(dtype)
