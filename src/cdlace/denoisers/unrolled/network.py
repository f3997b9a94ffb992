"""The trained weights, and denoising with them on the package's own kernels."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter

from cdlace import backends
from cdlace.arrays import Array
from cdlace.io.storage import PathLike, load_archive, save_archive

KIND, VERSION = "unrolled denoiser", 1
SIZE, STRIDE, LANES = 8, 2, 16
LOWPASS_WINDOW = 15
_WEIGHTS = ("analysis", "synthesis", "gate", "threshold")


@dataclass(frozen=True, eq=False)
class UnrolledDenoiser:
    """T shrinkage steps with K filters of 8×8 at stride 2, each step with its own weights.

    With ρ the local mean of the noisy image y, h = (y − ρ)/σ and z = 0 at first, step t is

        u = z + A_tᵀ(h − B_(t−1) z),    z = S_w(u),    w = τ_t / (1 + exp(G_t |u|)),

    and the estimate is ρ + σ·B_T z. G_t mixes the filters at one position, so a threshold falls
    where the current estimate is strong, as in Carrera et al. The unrolling follows CSCNet (Simon
    and Elad 2019) and CDLNet (Janjušević et al. 2022). The result is equivariant to the image's
    scale and offset by construction.
    """

    analysis: Array  # A: (T, K, 8, 8)
    synthesis: Array  # B: (T, K, 8, 8)
    gate: Array  # G: (T, K, K)
    threshold: Array  # τ: (T, K)
    objective: Array = field(default_factory=lambda: np.empty(0))  # the loss at each training step
    training: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        steps, count = self.threshold.shape
        filters = (steps, count, SIZE, SIZE)
        shapes = (self.analysis.shape, self.synthesis.shape, self.gate.shape)
        if count % LANES or shapes != (filters, filters, (steps, count, count)):
            raise ValueError(f"the weights' shapes {shapes} don't fit together")
        if not all(np.isfinite(getattr(self, name)).all() for name in _WEIGHTS):
            raise ValueError("the weights hold NaN or infinite values")

    def save(self, path: PathLike) -> None:
        arrays = {name: getattr(self, name) for name in (*_WEIGHTS, "objective")}
        save_archive(path, KIND, VERSION, {"training": self.training}, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "UnrolledDenoiser":
        header, arrays = load_archive(path, KIND, VERSION)
        try:
            return cls(**header, **arrays)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error}") from error

    @cached_property
    def _steps(self) -> Any:
        return backends.current().unrolled([getattr(self, name) for name in _WEIGHTS])

    def __call__(self, noisy: Array, sigma: float, lowpass: Array | None = None) -> Array:
        """The network alone, exactly as it is trained. `cdlace.denoise` adds two safeguards."""
        height, width = noisy.shape
        lowpass = local_mean(noisy) if lowpass is None else lowpass
        even = np.pad(
            (noisy - lowpass) / sigma, [(0, height % STRIDE), (0, width % STRIDE)], "reflect"
        )
        return lowpass + sigma * self._steps(even)[:height, :width].astype(float)


def local_mean(image: Array) -> Array:
    """The mean over the part of each pixel's window that lies inside the image."""
    shares = (uniform_filter(np.ones(n), LOWPASS_WINDOW, mode="constant") for n in image.shape)
    return uniform_filter(image, LOWPASS_WINDOW, float, "constant") / np.outer(*shares)
