"""The filter R of equation (4), which is diagonal in the cosine or the Fourier basis."""

from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Literal, get_args

import numpy as np

from cdlace.arrays import Array
from cdlace.threads import thread_count
from cdlace.validation import check_choice, check_number

Difference = Literal["gradient", "laplacian", "axial"]
Boundary = Literal["reflective", "periodic"]


@dataclass(frozen=True)
class HighPass:
    """RᵀR = I − (I + βCᵀC)⁻¹, for the penalty β/2·‖Cρ‖² on the low-pass part ρ.

    C is the first-order difference ("gradient"), or the second-order one: with the cross terms
    ("laplacian") or along the axes only ("axial").
    """

    beta: float
    difference: Difference = "laplacian"
    boundary: Boundary = "reflective"

    def __post_init__(self) -> None:
        check_number("beta", self.beta)
        check_choice("difference", self.difference, get_args(Difference))
        check_choice("boundary", self.boundary, get_args(Boundary))
        object.__setattr__(self, "beta", float(self.beta))

    def lowpass(self, signals: Array, ndim: int = 2) -> Array:
        """Equation (2) on the last `ndim` axes: ρ = (I + βCᵀC)⁻¹ e."""
        from scipy import fft  # slow to load, and the default denoiser never gets here

        gain = _lowpass_gain(self, signals.shape[-ndim:], signals.dtype)
        options = {"axes": range(-gain.ndim, 0), "workers": thread_count()}
        if self.boundary == "periodic":
            return fft.ifftn(fft.fftn(signals, **options) * gain, **options).real
        spectrum = fft.dctn(signals, **options)
        spectrum *= gain
        return fft.idctn(spectrum, overwrite_x=True, **options)

    def __call__(self, signals: Array, ndim: int = 2) -> Array:
        """RᵀR e = e − ρ."""
        return signals - self.lowpass(signals, ndim)

    def roughness_at(self, *frequencies: Array) -> Array:
        """The eigenvalues of βCᵀC on the grid of these frequencies of each axis, in radians."""
        steps = [2 - 2 * np.cos(frequency) for frequency in frequencies]
        if self.difference == "axial":
            return self.beta * reduce(np.add.outer, (step**2 for step in steps))
        return self.beta * reduce(np.add.outer, steps) ** (
            1 if self.difference == "gradient" else 2
        )

    def largest_eigenvalue(self, shape: tuple[int, ...]) -> float:
        """λmax of RᵀR."""
        return 1 - float(_lowpass_gain(self, shape, np.dtype(np.float64)).min())


@lru_cache(maxsize=16)
def _lowpass_gain(highpass: HighPass, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    turn = np.pi if highpass.boundary == "reflective" else 2 * np.pi
    roughness = highpass.roughness_at(*(turn * np.arange(side) / side for side in shape))
    return (1 / (1 + roughness)).astype(np.result_type(dtype, np.float32))
