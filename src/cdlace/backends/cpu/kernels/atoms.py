"""Work that costs one filter's area per non-zero code: scatter and gather.

Images lie on a flat canvas, on which the atom of a code at `position` covers the pixels
position + row·pitch + column. `atoms` is (filters, rows, columns padded to whole vectors), and
`extents[k]` holds the rows and columns beyond which filter k is zero.
"""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.runtime.jit import helper
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    Vector,
    aligned_scratch,
    fma,
    load,
    splat,
    store,
    total,
    zeros,
)
from cdlace.backends.cpu.runtime.team import strip_kernel, team_kernel

PACK = 64  # taps that are summed in registers at once
SHARED = 3  # codes at one position, from which on packing its patch pays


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


@helper
def pack_patch(image: Array, pitch: int, position: int, size: int, patch: Array) -> None:
    """Copy the pixels under an atom, without gaps. Up to a vector of others follows them."""
    zero = zeros(LANES)
    for row in range(size):
        for column in range(0, size, LANES):
            store(patch, row * size + column, load(zero, image, position + row * pitch + column))


@helper
def packed_dot(patch: Array, packed: Array, k: int) -> float:
    """`atom_dot` on a packed patch, which pays where several codes share it."""
    sums, area = zeros(PACK), packed.shape[1]
    for tap in range(0, area, PACK):
        sums = fma(load(sums, patch, tap), load(sums, packed, k * area + tap), sums)
    return total(sums)


@helper
def add_atom(
    image: Array, pitch: int, position: int, scale: Vector, atoms: Array, extents: Array, k: int
) -> None:
    """Add `scale` times filter k, placed at `position`, to `image`."""
    _, height, width = atoms.shape
    for column in range(0, extents[k, 1], LANES):
        pixel, tap = position + column, k * height * width + column
        for row in range(extents[k, 0]):
            at, taps = pixel + row * pitch, load(scale, atoms, tap + row * width)
            store(image, at, fma(scale, taps, load(scale, image, at)))


@helper
def extrapolated(codes: Runs, strip: int, weights: Array, i: int) -> float:
    """z + w(z − z⁻) for one code, with a weight for each filter."""
    value = codes.value[strip, i]
    return value + weights[codes.filter_id[strip, i]] * (value - codes.previous[strip, i])


@strip_kernel
def scatter(
    strip: int,
    image: Array,
    pitch: int,
    codes: Runs,
    weights: Array,
    bank: tuple[Array, Array, Array],
) -> None:
    """Add the atoms of the extrapolated codes to `image`.

    `bank` is (atoms, extents, packed), where `packed` holds each filter's taps without gaps.
    """
    atoms, extents, packed = bank
    (count, size, width), area = atoms.shape, packed.shape[1]
    first, filter_id, zero = codes.first[strip], codes.filter_id[strip], zeros(LANES)
    patch, scales = aligned_scratch(area + LANES), np.empty(count, np.float32)
    inside = aligned_scratch(width)
    inside[:size] = 1
    for run in range(codes.counts[strip]):
        position, start, length = (
            codes.position[strip, run],
            first[run],
            first[run + 1] - first[run],
        )
        if length < SHARED:
            for i in range(start, first[run + 1]):
                value = extrapolated(codes, strip, weights, i)
                if value != 0:
                    add_atom(
                        image, pitch, position, splat(zero, value), atoms, extents, filter_id[i]
                    )
            continue
        # Stores to the canvas straddle cache lines, so codes that share a position go in as one.
        for i in range(length):
            scales[i] = extrapolated(codes, strip, weights, np.uint64(start + i))
        for tap in range(0, area, PACK):
            sums = zeros(PACK)
            for i in range(length):
                taps = load(sums, packed, filter_id[np.uint64(start + i)] * area + tap)
                sums = fma(splat(sums, scales[i]), taps, sums)
            store(patch, tap, sums)
        for column in range(0, size, LANES):
            keep = load(zero, inside, column)
            for row in range(size):
                at, taps = position + column + row * pitch, load(zero, patch, row * size + column)
                store(image, at, fma(keep, taps, load(zero, image, at)))


@team_kernel
def gather(piece: int, image: Array, pitch: int, codes: Runs, bounds: Array, sums: Array) -> None:
    """sums[piece, k] = Σ z · (the patch of `image` under z), over filter k's codes.

    A piece is the strips from bounds[piece] up to bounds[piece + 1].
    """
    sums, zero, (_, _, size, width) = sums[piece], zeros(LANES), sums.shape
    area = size * width
    patch = aligned_scratch(area)
    for tap in range(0, sums.size, LANES):
        store(sums, tap, zero)
    for strip in range(bounds[piece], bounds[piece + 1]):
        first, filter_id, value = codes.first[strip], codes.filter_id[strip], codes.value[strip]
        position = codes.position[strip]
        for run in range(codes.counts[strip]):
            is_copied = False
            for i in range(first[run], first[run + 1]):
                if value[i] == 0:
                    continue
                scale, start = splat(zero, value[i]), filter_id[i] * area
                if is_copied:
                    for tap in range(0, area, LANES):
                        at = start + tap
                        store(sums, at, fma(scale, load(zero, patch, tap), load(zero, sums, at)))
                    continue
                # Loads from the canvas straddle cache lines, so the run's other codes read a copy.
                for column in range(0, width, LANES):
                    for row in range(size):
                        pixels = load(zero, image, position[run] + row * pitch + column)
                        at = start + row * width + column
                        store(patch, at - start, pixels)
                        store(sums, at, fma(scale, pixels, load(zero, sums, at)))
                is_copied = True


@team_kernel
def lay_out(group: int, filters: Array, bank: tuple[Array, Array, Array]) -> None:
    """Fill `bank`, as `scatter` describes it, for LANES filters."""
    atoms, extents, packed = bank
    count, size, _ = filters.shape
    zero = zeros(LANES)
    for k in range(group * LANES, min((group + 1) * LANES, count)):
        for array in (atoms[k].reshape(-1), packed[k]):
            for tap in range(0, len(array), LANES):
                store(array, tap, zero)
        rows = columns = 0
        for row in range(size):
            for column in range(size):
                tap = atoms[k, row, column] = filters[k, row, column]
                packed[k, np.uint64(row * size + column)] = tap
                if tap:
                    rows, columns = row + 1, max(columns, column + 1)
        extents[k, 0], extents[k, 1] = rows, columns
