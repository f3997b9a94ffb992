"""The unrolled denoiser's steps."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.canvas import Canvas
from cdlace.backends.cpu.kernels.unrolled import SIZE, unrolled_step
from cdlace.backends.cpu.kernels.vectors import masked_difference
from cdlace.backends.cpu.runtime.simd import aligned_zeros


def _aligned(array: Array) -> Array:
    out = aligned_zeros(*array.shape)
    out[...] = array
    return out


class Steps:
    def __init__(self, analysis: Array, synthesis: Array, gate: Array, threshold: Array) -> None:
        steps, self.count = threshold.shape
        analysis, atoms = (w.reshape(steps, self.count, -1) for w in (analysis, synthesis))
        tables = (analysis.swapaxes(1, 2), gate.swapaxes(1, 2), threshold, atoms)
        self.layers = [tuple(map(_aligned, layer)) for layer in zip(*tables, strict=True)]

    def __call__(self, even: Array) -> Array:
        canvas = Canvas([even.shape], SIZE - 1)
        target, mask = canvas.pack([even]), canvas.pack([1.0])
        corners = canvas.grid(np.arange(canvas.positions))[::2, ::2].ravel()
        codes = aligned_zeros(len(corners), self.count)
        bounds, synthesis = np.searchsorted(corners, canvas.strip_edges), canvas.zeros()
        for layer in self.layers:
            residual, synthesis = synthesis, canvas.zeros()
            masked_difference(target, residual, mask)
            unrolled_step(
                canvas.strips, bounds, residual, canvas.pitch, corners, codes, layer, synthesis
            )
        return canvas.images(synthesis)[0]
