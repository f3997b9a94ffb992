"""Work that costs one filter's area per non-zero code: scatter and gather.

An atom whose first value is image[origin] has its rows at origin + offsets. `atoms` is (filters,
rows, columns padded to whole vectors), and `extents[k]` holds the rows and columns beyond which
filter k is zero.
"""

from typing import Any

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.runs import Runs, Strips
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
# Rows start anywhere, so a whole vector nearly always straddles two cache lines, at twice the cost.
_HALF = LANES // 2


@helper
def _whole_part(columns: int) -> int:
    """The columns that take whole vectors. Any others fit in half of one."""
    return (columns + _HALF - 1) & -LANES


@helper
def _add_products(
    sums: tuple[Vector, Vector], image: Array, at: int, rows: Array, atoms: Array, tap: int
) -> tuple[Vector, Vector]:
    """Down one column of vectors. Two sums take turns, so that no addition waits for the last."""
    first, second = sums
    for row in range(len(rows)):
        taps = load(first, atoms, tap + row * atoms.shape[2])
        first, second = second, fma(load(first, image, at + rows[row]), taps, first)
    return first, second


@helper
def atom_dot(
    image: Array, offsets: Array, origin: int, atoms: Array, extents: Array, k: int
) -> float:
    """The inner product of `image` with filter k."""
    rows, whole = offsets[: extents[k, 0]], _whole_part(extents[k, 1])
    tap = k * atoms.shape[1] * atoms.shape[2]
    result: Any = np.float32(0)
    if whole:
        sums = (zeros(LANES), zeros(LANES))
        for column in range(0, whole, LANES):
            sums = _add_products(sums, image, origin + column, rows, atoms, tap + column)
        result = total(sums[0] + sums[1])
    if whole < extents[k, 1]:
        zero = zeros(_HALF)
        rest = _add_products((zero, zero), image, origin + whole, rows, atoms, tap + whole)
        result += total(rest[0] + rest[1])
    return result


@helper
def pack_patch(image: Array, offsets: Array, origin: int, length: int, patch: Array) -> None:
    """Copy the values under an atom, without gaps. Up to a vector of others follows them."""
    zero = zeros(LANES)
    for row in range(len(offsets)):
        for column in range(0, length, LANES):
            store(patch, row * length + column, load(zero, image, origin + offsets[row] + column))


@helper
def packed_dot(patch: Array, packed: Array, k: int) -> float:
    """`atom_dot` on a packed patch, which pays where several codes share it."""
    sums, area = zeros(PACK), packed.shape[1]
    for tap in range(0, area, PACK):
        sums = fma(load(sums, patch, tap), load(sums, packed, k * area + tap), sums)
    return total(sums)


@helper
def _add_column(scale: Vector, image: Array, at: int, rows: Array, atoms: Array, tap: int) -> None:
    for row in range(len(rows)):
        pixel, taps = at + rows[row], load(scale, atoms, tap + row * atoms.shape[2])
        store(image, pixel, fma(scale, taps, load(scale, image, pixel)))


@helper
def add_atom(
    image: Array, offsets: Array, origin: int, scale: float, atoms: Array, extents: Array, k: int
) -> None:
    """Add `scale` times filter k to `image`."""
    rows, whole = offsets[: extents[k, 0]], _whole_part(extents[k, 1])
    tap = k * atoms.shape[1] * atoms.shape[2]
    for column in range(0, whole, LANES):
        _add_column(splat(zeros(LANES), scale), image, origin + column, rows, atoms, tap + column)
    if whole < extents[k, 1]:
        _add_column(splat(zeros(_HALF), scale), image, origin + whole, rows, atoms, tap + whole)


@helper
def extrapolated(codes: Runs, strip: int, weights: Array, i: int) -> float:
    """z + w(z − z⁻) for one code, with a weight for each filter."""
    value = codes.value[strip, i]
    return value + weights[codes.filter_id[strip, i]] * (value - codes.previous[strip, i])


@strip_kernel
def scatter(
    strip: int,
    image: Array,
    strips: Strips,
    codes: Runs,
    weights: Array,
    bank: tuple[Array, Array, Array],
) -> None:
    """Add the atoms of the extrapolated codes to `image`.

    `bank` is (atoms, extents, packed), where `packed` holds each filter's taps without gaps.
    """
    (atoms, extents, packed), offsets, length = bank, strips.offsets[strip], strips.length
    first, filter_id, zero = codes.first[strip], codes.filter_id[strip], zeros(LANES)
    area, inside = packed.shape[1], aligned_scratch(atoms.shape[2])
    patch, scales = aligned_scratch(area + LANES), aligned_scratch(len(atoms))
    for column in range(length):
        inside[column] = 1
    for run in range(codes.counts[strip]):
        origin, start = codes.position[strip, run] * strips.channels, first[run]
        count = first[run + 1] - start
        if count < SHARED:
            for i in range(start, first[run + 1]):
                value = extrapolated(codes, strip, weights, np.uint64(i))
                if value != 0:
                    add_atom(image, offsets, origin, value, atoms, extents, filter_id[i])
            continue
        # Stores to the canvas straddle cache lines, so codes that share a position go in as one.
        for i in range(count):
            scales[i] = extrapolated(codes, strip, weights, np.uint64(start + i))
        for tap in range(0, area, PACK):
            sums = zeros(PACK)
            for i in range(count):
                taps = load(sums, packed, filter_id[np.uint64(start + i)] * area + tap)
                sums = fma(splat(sums, scales[i]), taps, sums)
            store(patch, tap, sums)
        for column in range(0, length, LANES):
            keep = load(zero, inside, column)
            for row in range(len(offsets)):
                at, taps = origin + column + offsets[row], load(zero, patch, row * length + column)
                store(image, at, fma(keep, taps, load(zero, image, at)))


@team_kernel
def gather(
    piece: int, image: Array, strips: Strips, codes: Runs, bounds: Array, sums: Array
) -> None:
    """sums[piece, k] = Σ z · (the patch of `image` under z), over filter k's codes.

    A piece is the strips from bounds[piece] up to bounds[piece + 1].
    """
    sums, zero, (_, _, height, width) = sums[piece], zeros(LANES), sums.shape
    area = height * width
    patch = aligned_scratch(area)
    for tap in range(0, sums.size, LANES):
        store(sums, tap, zero)
    for strip in range(bounds[piece], bounds[piece + 1]):
        first, filter_id, value = codes.first[strip], codes.filter_id[strip], codes.value[strip]
        position, offsets = codes.position[strip], strips.offsets[strip]
        for run in range(codes.counts[strip]):
            is_copied, origin = False, position[run] * strips.channels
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
                    for row in range(height):
                        pixels = load(zero, image, origin + offsets[row] + column)
                        at = start + row * width + column
                        store(patch, at - start, pixels)
                        store(sums, at, fma(scale, pixels, load(zero, sums, at)))
                is_copied = True


@team_kernel
def lay_out(group: int, filters: Array, bank: tuple[Array, Array, Array]) -> None:
    """Fill `bank`, as `scatter` describes it, for LANES of the filters (K, rows, length)."""
    (atoms, extents, packed), (count, height, length), zero = bank, filters.shape, zeros(LANES)
    for k in range(group * LANES, min((group + 1) * LANES, count)):
        for tap in range(0, height * atoms.shape[2], LANES):
            store(atoms, k * height * atoms.shape[2] + tap, zero)
        for tap in range(0, packed.shape[1], LANES):
            store(packed, k * packed.shape[1] + tap, zero)
        rows = columns = 0
        for row in range(height):
            for column in range(length):
                tap = atoms[k, row, column] = filters[k, row, column]
                packed[k, np.uint64(row * length + column)] = tap
                if tap:
                    rows, columns = row + 1, max(columns, column + 1)
        extents[k, 0], extents[k, 1] = rows, columns
