"""A picture's colours as decorrelated channels, and the noise in each."""

import warnings
from functools import cache

import numpy as np

from cdlace.arrays import Array

_SAMPLE_PIXELS = 2**21
_BAND_ROWS = 64


@cache
def _opponent_basis() -> Array:
    rows = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], float)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Channels:
    """The planes to denoise in an array (rows, columns, channels), alpha left out.

    Three colours become luminance and two opponent colours. That transform is orthonormal, so white
    noise keeps its σ. Grey saved as colour is one plane, since its noise is the same in all three.
    """

    def __init__(self, layers: Array) -> None:
        count = layers.shape[2]
        self.colours = layers[..., : {2: 1, 4: 3}.get(count, count)]
        self.count = self.colours.shape[2]
        self.is_grey = self.count == 1 or (
            self.count == 3 and all(np.array_equal(layers[..., 0], layers[..., c]) for c in (1, 2))
        )
        self.planes = 1 if self.is_grey else self.count
        self.basis = _opponent_basis() if self.planes == 3 else np.eye(self.planes)

    def split(self, window: tuple[slice, slice] | Array) -> Array:
        """(planes, rows, columns) in float64."""
        return np.einsum(
            "pc,ijc->pij", self.basis, self.colours[window][..., : self.planes].astype(float)
        )

    def join(self, planes: Array) -> Array:
        return np.einsum("pc,pij->ijc", self.basis, planes)

    def sample(self) -> Array:
        """The planes, or for a large picture bands of rows spread evenly over it."""
        rows, columns = self.colours.shape[:2]
        every = -(-rows * columns // _SAMPLE_PIXELS)
        return self.split(np.flatnonzero(np.arange(rows) // _BAND_ROWS % every == 0))


def plane_sigma(plane: Array) -> float:
    """scikit-image's estimate, from the median size of the finest diagonal wavelet details."""
    from skimage.restoration import estimate_sigma

    # Along an axis of a few pixels the details are mostly the border's mirror image.
    if min(plane.shape) < 4:
        plane = (plane if plane.shape[1] >= plane.shape[0] else plane.T).ravel()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about short axes, and the median of no details at all
        return float(np.nan_to_num(estimate_sigma(plane)))
