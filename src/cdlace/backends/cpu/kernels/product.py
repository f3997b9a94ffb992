"""The one dense product: windows of an array times a table of weights.

It reads the windows in place, so no patch matrix is built, and it runs at the same speed and gives
the same bits whichever BLAS is installed.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.runs import Strips
from cdlace.backends.cpu.runtime.jit import (
    HAS_WIDE_REGISTERS,
    Function,
    allocating,
    helper,
    routine,
)
from cdlace.backends.cpu.runtime.simd import LANES, Vector, fma, load, splat_at, store, zeros
from cdlace.backends.cpu.runtime.team import team_kernel

TILE = 6  # windows whose sums are held in registers at once


def _row_start(pitch: Any, row: int) -> int:
    """Where a row lies, given a pitch or a table of offsets. It exists only in kernels."""
    raise NotImplementedError


@overload(_row_start, inline="always")
def _either_row_start(pitch: Any, row: Any) -> Function:
    def looked_up(pitch: Any, row: Any) -> int:
        return pitch[row]

    def multiplied(pitch: Any, row: Any) -> int:
        return row * pitch

    return looked_up if isinstance(pitch, types.Array) else multiplied


@helper
def _columns(
    zero: Vector,
    source: Array,
    corners: Array,
    window: tuple[int, Any, int, int],
    table: Array,
    table_pitch: int,
    out: Array,
    column: int,
) -> None:
    rows, pitch, taps, step = window
    last = len(corners) - 1
    width, out_width = table.shape[1], out.shape[1]
    for i0 in range(0, last + 1, TILE):
        # A short final tile repeats its last window.
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
        c0, c1, c2 = corners[i0], corners[i1], corners[i2]
        c3, c4, c5 = corners[i3], corners[i4], corners[i5]
        s0 = s1 = s2 = s3 = s4 = s5 = zero
        for row in range(rows):
            at, offset = row * table_pitch * width + column, _row_start(pitch, row)
            for _ in range(taps):
                weights = load(zero, table, at)
                s0 = fma(splat_at(zero, source, c0 + offset), weights, s0)
                s1 = fma(splat_at(zero, source, c1 + offset), weights, s1)
                s2 = fma(splat_at(zero, source, c2 + offset), weights, s2)
                s3 = fma(splat_at(zero, source, c3 + offset), weights, s3)
                s4 = fma(splat_at(zero, source, c4 + offset), weights, s4)
                s5 = fma(splat_at(zero, source, c5 + offset), weights, s5)
                at, offset = at + width, offset + step
        store(out, i0 * out_width + column, s0)
        store(out, i1 * out_width + column, s1)
        store(out, i2 * out_width + column, s2)
        store(out, i3 * out_width + column, s3)
        store(out, i4 * out_width + column, s4)
        store(out, i5 * out_width + column, s5)


@routine
def window_product(
    source: Array,
    corners: Array,
    window: tuple[int, Any, int, int],
    table: Array,
    table_pitch: int,
    out: Array,
) -> None:
    """out[i] = Σ_r Σ_t source[corners[i] + r·pitch + t·step] · table[r·table_pitch + t].

    `window` is (rows, pitch, taps, step), where a table of the rows' offsets may be the pitch.
    With one row this is a matrix product. The width of `table` is a multiple of LANES.
    """
    column, width = 0, table.shape[1]
    # Six sums of 64 floats fit in AVX-512's registers; elsewhere six of 16 do.
    while HAS_WIDE_REGISTERS and width - column >= 64:
        _columns(zeros(64), source, corners, window, table, table_pitch, out, column)
        column += 64
    if HAS_WIDE_REGISTERS and width - column >= 32:
        _columns(zeros(32), source, corners, window, table, table_pitch, out, column)
        column += 32
    while column < width:
        _columns(zeros(LANES), source, corners, window, table, table_pitch, out, column)
        column += LANES


@allocating
def matrix_product(left: Array, table: Array, out: Array) -> None:
    """out = left[:, :len(table)] @ table."""
    starts = np.empty(len(left), np.int64)
    for row in range(len(left)):
        starts[row] = row * left.shape[1]
    window_product(left.reshape(-1), starts, (1, starts, len(table), 1), table, len(table), out)


@allocating
def correlate_at(
    image: Array, positions: Array, channels: int, offsets: Array, table: Array, out: Array
) -> None:
    """out[i] = the correlations of all filters with `image` at positions[i]."""
    length, corners = len(table) // len(offsets), np.empty(len(positions), np.int64)
    for i in range(len(positions)):
        corners[i] = positions[i] * channels
    window_product(image, corners, (len(offsets), offsets, length, 1), table, length, out)


@team_kernel
def correlate(strip: int, strips: Strips, image: Array, table: Array, out: Array) -> None:
    """`correlate_at` each position of a strip."""
    (start, stop), offsets = strips.edges[strip], strips.offsets[strip]
    correlate_at(image, np.arange(start, stop), strips.channels, offsets, table, out[start:stop])
