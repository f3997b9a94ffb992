"""One iteration of gradient projection on the dual of total-variation denoising.

A dual field is (2, rows + 1, columns + 1). Its first row and column are zero padding, and so are
the differences that would cross the last row or column.
"""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.vectors import dot, extrapolate
from cdlace.backends.cpu.runtime.team import team_kernel

BAND = 32  # rows in a task


@team_kernel
def primal(band: int, noisy: Array, weight: float, dual: Array, image: Array) -> None:
    """image = noisy − weight·∇ᵀdual, with its last row and column repeated once more."""
    rows, columns = noisy.shape
    scale = np.float32(weight)
    for row in range(band * BAND, min((band + 1) * BAND, rows)):
        above, down, across = dual[0, row, 1:], dual[0, row + 1, 1:], dual[1, row + 1]
        source, out = noisy[row], image[row]
        for at in range(columns):
            out[at] = source[at] + scale * (down[at] - above[at] + across[at + 1] - across[at])
        out[columns] = out[columns - 1]
        for at in range(columns + 1 if row == rows - 1 else 0):
            image[rows, at] = out[at]


@team_kernel
def project(band: int, image: Array, step: float, dual: Array, out: Array) -> None:
    """out = dual + step·∇image, with each pixel's pair projected onto the unit disc."""
    scale, one = np.float32(step), np.float32(1)
    for row in range(band * BAND, min((band + 1) * BAND, len(image) - 1)):
        here, below = image[row], image[row + 1]
        old_down, old_across = dual[0, row + 1, 1:], dual[1, row + 1, 1:]
        new_down, new_across = out[0, row + 1, 1:], out[1, row + 1, 1:]
        for at in range(len(here) - 1):
            down = old_down[at] + scale * (below[at] - here[at])
            across = old_across[at] + scale * (here[at + 1] - here[at])
            shrink = one / np.sqrt(max(down * down + across * across, one))
            new_down[at], new_across[at] = down * shrink, across * shrink


class Dual:
    """A `backends.protocol.TvDual`."""

    def __init__(self, noisy: Array, weight: float) -> None:
        self.noisy, self.weight = np.ascontiguousarray(noisy, np.float32), weight
        self.bands = -(-len(noisy) // BAND)
        self.pixels = np.zeros(np.add(noisy.shape, 1), np.float32)

    def zeros(self) -> Array:
        return np.zeros((2, *self.pixels.shape), np.float32)

    def step(self, guess: Array, out: Array) -> float:
        bands, pixels = self.bands, self.pixels
        primal(bands, self.noisy, self.weight, guess, pixels)
        project(bands, pixels, 1 / (8 * self.weight), guess, out)
        primal(bands, self.noisy, self.weight, out, pixels)
        pixels[-1] = pixels[:, -1] = 0
        return dot(pixels.ravel(), pixels.ravel())

    def extrapolate(self, current: Array, previous: Array, weight: float) -> Array:
        return extrapolate(current.ravel(), previous.ravel(), weight).reshape(current.shape)

    def image(self, field: Array) -> Array:
        primal(self.bands, self.noisy, self.weight, field, self.pixels)
        return self.pixels[:-1, :-1]
