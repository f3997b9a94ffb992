"""Work that costs one filter's area per non-zero code: scatter, gather, coordinate descent.

Images lie on a flat canvas, on which the atom of a code at `position` covers the pixels
position + row·pitch + column. `atoms` is (filters, rows, columns padded to whole vectors), and
`extents[k]` holds the rows and columns beyond which filter k is zero.
"""

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.jit import helper, kernel
from cdlace.kernels.simd import LANES, Vector, fma, load, splat, store, total, zeros


@helper
def atom_dot(
    image: Array, pitch: int, position: int, atoms: Array, extents: Array, k: int
) -> float:
    """The inner product of `image` with filter k placed at `position`."""
    _, height, width = atoms.shape
    sums = others = zeros(LANES)
    for column in range(0, extents[k, 1], LANES):
        pixel, tap = position + column, k * height * width + column
        for row in range(extents[k, 0]):
            # Two sums take turns, so that each addition needn't wait for the last.
            taps = load(sums, atoms, tap + row * width)
            sums, others = others, fma(load(sums, image, pixel + row * pitch), taps, sums)
    return total(sums + others)


@kernel
def correlate_at(
    image: Array,
    pitch: int,
    position: Array,
    channel: Array,
    atoms: Array,
    extents: Array,
    out: Array,
) -> None:
    """out[i] = (Dᵀ image)[position[i], channel[i]]."""
    for i in range(len(position)):
        out[i] = atom_dot(image, pitch, position[i], atoms, extents, channel[i])


@helper
def _add_atom(
    image: Array,
    pitch: int,
    position: int,
    scale: Vector,
    taps: Array,
    first: int,
    width: int,
    extent: tuple[int, int],
) -> None:
    for column in range(0, extent[1], LANES):
        for row in range(extent[0]):
            at, atom = position + column + row * pitch, first + column + row * width
            store(image, at, fma(scale, load(scale, taps, atom), load(scale, image, at)))


@kernel
def scatter(
    image: Array,
    pitch: int,
    position: Array,
    channel: Array,
    value: Array,
    atoms: Array,
    extents: Array,
    patch: Array,
) -> None:
    """image += Σ_i value[i] · (filter channel[i] placed at position[i]). `patch` is zeroed room."""
    _, height, width = atoms.shape
    zero, area = zeros(LANES), height * width
    for i in range(len(position)):
        k, scale = channel[i], splat(zero, value[i])
        continues = i + 1 < len(position) and position[i + 1] == position[i]
        if not continues and (i == 0 or position[i - 1] != position[i]):
            if value[i] != 0:
                extent = (extents[k, 0], extents[k, 1])
                _add_atom(image, pitch, position[i], scale, atoms, k * area, width, extent)
            continue
        # Stores to the canvas straddle cache lines, so codes that share a position go in as one.
        for tap in range(0, extents[k, 0] * width, LANES):
            store(patch, tap, fma(scale, load(zero, atoms, k * area + tap), load(zero, patch, tap)))
        if not continues:
            _add_atom(image, pitch, position[i], splat(zero, 1), patch, 0, width, (height, width))
            for tap in range(0, area, LANES):
                store(patch, tap, zero)


@kernel
def gather(
    image: Array, pitch: int, position: Array, channel: Array, value: Array, sums: Array
) -> None:
    """sums[channel[i]] += value[i] · (the patch of `image` at position[i]), for each i."""
    _, height, width = sums.shape
    zero = zeros(LANES)
    for i in range(len(position)):
        if value[i] == 0:
            continue
        scale = splat(zero, value[i])
        for column in range(0, width, LANES):
            pixel, tap = position[i] + column, channel[i] * height * width + column
            for row in range(height):
                at = tap + row * width
                pixels = load(zero, image, pixel + row * pitch)
                store(sums, at, fma(scale, pixels, load(zero, sums, at)))


@kernel
def descend(
    residual: Array,
    mask: Array,
    is_cut_off: Array,
    pitch: int,
    position: Array,
    channel: Array,
    value: Array,
    threshold: Array,
    curvature: Array,
    atoms: Array,
    extents: Array,
    backward: bool,
) -> None:
    """Minimise ½‖residual‖² + Σ threshold·|value| exactly in each listed code, in turn.

    `residual` is zero outside `mask` and is kept up to date. `curvature` is each atom's squared
    norm inside the mask.
    """
    _, height, width = atoms.shape
    zero = zeros(LANES)
    for turn in range(len(position)):
        i = len(position) - 1 - turn if backward else turn
        k = channel[i]
        pull = atom_dot(residual, pitch, position[i], atoms, extents, k) + curvature[i] * value[i]
        excess = abs(pull) - threshold[i]
        moves = excess > 0 and curvature[i] > 0
        new = np.copysign(excess / curvature[i], pull) if moves else np.float32(0)
        if new == value[i]:
            continue
        scale = splat(zero, value[i] - new)
        value[i] = new
        if not is_cut_off[position[i]]:
            extent = (extents[k, 0], extents[k, 1])
            _add_atom(residual, pitch, position[i], scale, atoms, k * height * width, width, extent)
            continue
        for column in range(0, extents[k, 1], LANES):
            pixel, tap = position[i] + column, k * height * width + column
            for row in range(extents[k, 0]):
                at = pixel + row * pitch
                taps = load(zero, atoms, tap + row * width) * load(zero, mask, at)
                store(residual, at, fma(scale, taps, load(zero, residual, at)))
