"""The low-pass part ρ of equation (2), for all the signals on a canvas."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.canvas import Canvas
from cdlace.backends.cpu.kernels.lowpass import Plan, filter_quadrants, join_quadrants
from cdlace.backends.cpu.runtime.simd import aligned_empty, aligned_zeros, whole_vectors
from cdlace.problem.highpass import Boundary, HighPass
from cdlace.threads import parallel_map

_PRODUCT_BREAK_EVEN = 900  # rows + columns, above which fast transforms beat matrix products


class LowPass:
    """ρ = (I + βCᵀC)⁻¹ e for each signal and channel."""

    def __init__(self, highpass: HighPass, canvas: Canvas) -> None:
        self.highpass, self.canvas, geometry = highpass, canvas, canvas.geometry
        self._small: dict[tuple[int, ...], list[int]] = defaultdict(list)
        self._others: list[int] = []
        for index, shape in enumerate(geometry.shapes):
            is_small = (
                len(shape) == 2 and canvas.channels == 1 and sum(shape) <= _PRODUCT_BREAK_EVEN
            )
            (self._small[shape] if is_small else self._others).append(index)
        self._plans = [_plan(highpass, shape) for shape in self._small]

    def __call__(self, error: Array) -> Array:
        canvas, lowpass, support = self.canvas, self.canvas.zeros(), self.canvas.geometry.support
        for plan, group in zip(self._plans, self._small.values(), strict=True):
            pitch = canvas.pitch(group[0])
            origins = canvas.starts[group] + (support[0] - 1) * pitch + support[1] - 1
            quadrants = aligned_empty(4 * len(group), *plan.gain.shape[1:])
            filter_quadrants(len(quadrants), error, pitch, origins, plan, quadrants)
            join_quadrants(len(group), quadrants, pitch, origins, plan, lowpass)

        def transform(index: int) -> None:
            image, part = canvas.image(error, index), canvas.image(lowpass, index)
            part[...] = self.highpass.lowpass(image, len(support))

        parallel_map(transform, self._others)
        return lowpass


def _plan(highpass: HighPass, shape: tuple[int, ...]) -> Plan:
    (rows, down), (columns, across) = (_half_bases(side, highpass.boundary) for side in shape)
    height, width = rows.shape[1], columns.shape[1]
    gain = aligned_zeros(4, height, whole_vectors(width))
    gain[..., :width] = [1 / (1 + highpass.roughness_at(a, b)) for a in rows for b in columns]
    tables = aligned_zeros(2, 2, width, whole_vectors(width))
    tables[..., :width] = across.swapaxes(2, 3)
    return Plan((shape[0], shape[1]), down, tables, gain)


@lru_cache(maxsize=16)
def _half_bases(side: int, boundary: Boundary) -> tuple[Array, Array]:
    """The frequencies of CᵀC's even and odd eigenvectors on one axis, and `Plan.down` for them."""
    half = (side + 1) // 2
    first_odd = 1 if boundary == "reflective" else 2
    frequency = np.pi / side * (2 * np.arange(half) + np.array([[0], [first_odd]]))
    angle = frequency[..., None] * (np.arange(side) - (side - 1) / 2)
    waves = np.stack([np.cos(angle[0]), np.sin(angle[1])])
    waves[1, side // 2 :] = 0  # an odd side has one odd eigenvector fewer
    waves = waves[..., :half] / np.linalg.norm(waves, axis=2, keepdims=True).clip(0.5)
    forward = waves.copy()
    forward[..., side // 2 :] /= 2  # folding counts the middle pixel twice
    return frequency, np.stack([forward, waves.swapaxes(1, 2)], 1).astype(np.float32, order="C")
