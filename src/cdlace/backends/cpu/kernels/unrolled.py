"""One step of the unrolled denoiser on a strip of codes."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.product import window_product
from cdlace.backends.cpu.runtime.jit import helper
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    Vector,
    aligned_scratch,
    fma,
    larger,
    load,
    magnitude,
    splat,
    store,
    zeros,
)
from cdlace.backends.cpu.runtime.team import strip_kernel

SIZE = 8  # the filters' side
_BATCH = 48  # positions that are in cache at once


@helper
def _clip(vector: Vector, limit: Vector) -> Vector:
    zero = zeros(LANES)
    return zero - larger(zero - larger(vector, zero - limit), zero - limit)


@helper
def _exp(x: Vector) -> Vector:
    """exp(x) as the 64th power of a Taylor polynomial: accurate wherever a sigmoid is not flat."""
    small = _clip(x, splat(x, 20)) * splat(x, 1 / 64)
    result = splat(x, 1 / 120)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        result = fma(result, small, splat(x, coefficient))
    for _ in range(6):
        result = result * result
    return result


@strip_kernel
def unrolled_step(
    strip: int,
    bounds: Array,
    residual: Array,
    pitch: int,
    corners: Array,
    codes: Array,
    layer: tuple[Array, Array, Array, Array],
    synthesis: Array,
) -> None:
    """u = z + Aᵀr; z = S_t(u) with t = threshold/(1 + exp(G|u|)); synthesis += Bz.

    `layer` is (A, G, threshold, B), laid out as tables for `window_product`. The strip has the
    codes from bounds[strip] up to bounds[strip + 1].
    """
    analysis, gate, threshold, atoms = layer
    part, width = slice(bounds[strip], bounds[strip + 1]), codes.shape[1]
    corners, codes, sizes = corners[part], codes[part], aligned_scratch(_BATCH * width)
    product = aligned_scratch(_BATCH * width).reshape(_BATCH, width)
    patches = aligned_scratch(_BATCH * SIZE**2).reshape(_BATCH, SIZE**2)
    zero, row_zero, across = zeros(LANES), zeros(SIZE), (1, 0, width, 1)
    starts = np.arange(_BATCH) * width
    for first in range(0, len(corners), _BATCH):
        here, z = corners[first : first + _BATCH], codes[first : first + _BATCH].reshape(-1)
        rows = starts[: len(here)]
        window_product(residual, here, (SIZE, pitch, SIZE, 1), analysis, SIZE, product)
        for at in range(0, len(z), LANES):
            u = load(zero, z, at) + load(zero, product, at)
            store(z, at, u)
            store(sizes, at, magnitude(u))
        window_product(sizes, rows, across, gate, 0, product)
        for start in rows:
            for k in range(0, width, LANES):
                u, odds = load(zero, z, start + k), _exp(load(zero, product, start + k))
                limit = load(zero, threshold, k) / (splat(zero, 1) + odds)
                store(z, start + k, u - _clip(u, limit))
        window_product(z, rows, across, atoms, 0, patches)
        for i in range(len(here)):
            for row in range(SIZE):
                at, taps = here[i] + row * pitch, load(row_zero, patches, (i * SIZE + row) * SIZE)
                store(synthesis, at, load(row_zero, synthesis, at) + taps)
