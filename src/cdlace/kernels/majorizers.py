"""Absolute sums of cross-correlations, the substance of Lemmas 3.1 and 3.2.

Both use c_kk′(Δ) = c_k′k(−Δ) to compute only half of the terms.
"""

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.jit import helper, kernel
from cdlace.kernels.product import window_product
from cdlace.kernels.simd import LANES, load, magnitude, splat, store, total, zeros


@helper
def _drain_row(block: Array, row: int, sums: Array, sums_row: int) -> float:
    """Add |block[row]| to sums[sums_row], clear it, and return its absolute sum."""
    zero, width = zeros(LANES), block.shape[1]
    row_sum = zero
    for k in range(0, width, LANES):
        size = magnitude(load(zero, block, row * width + k))
        row_sum = row_sum + size
        store(sums, sums_row * width + k, load(zero, sums, sums_row * width + k) + size)
        store(block, row * width + k, zero)
    return total(row_sum)


@kernel
def filter_overlaps(filters: Array, table: Array, size: int, down: int, block: Array) -> Array:
    """Σ_k′ Σ_Δ |d_k ⋆ d_k′|(Δ) for each k, over the lags Δ that are `down` rows up or down."""
    count = len(filters) // size**2
    sums, columns = np.zeros(count), np.zeros((1, table.shape[1]), np.float32)
    for across in range(1 - size if down else 0, size):
        corners = np.arange(count) * size**2 + (down * size + max(across, 0))
        window = (size - down, size, size - abs(across), 1)
        window_product(filters, corners, window, table[max(-across, 0) :], size, block)
        columns[:] = 0
        share = 1.0 if down or across else 0.5
        for k in range(count):
            sums[k] += share * _drain_row(block, k, columns, 0)
        for k in range(count):
            sums[k] += share * columns[0, k]
    return sums


@kernel
def sparse_code_overlaps(
    members: Array,
    codes: tuple[Array, Array, Array, Array],
    row_below: Array,
    pitch: int,
    size: int,
    block: Array,
    own: Array,
    mirrored: Array,
) -> None:
    """One filter's cross-correlations with all others, as a sum over neighbouring non-zeros.

    `members` are the indices of that filter's codes. `codes` is (position, key, value, first),
    where key = position·width + channel and first[q] is the first code at or after position q.
    row_below[down, r] is the row that lies `down` under r on the circular grid. For the lags Δ with
    down ≥ 0, own[Δ] receives Σ_k′ |c_kk′(Δ)| and mirrored[Δ, k′] gains |c_kk′(Δ)|.
    """
    position, key, value, first = codes
    lags, width = block.shape
    flat = block.reshape(-1)
    rows = position[members] // pitch
    for down in range(size):
        for member in range(len(members)):
            i = members[member]
            scale, row_start = value[i], row_below[down, rows[member]] * pitch
            left, lag = position[i] - rows[member] * pitch - (size - 1), 0
            if left < 0:
                left += pitch
            while lag < lags:  # more than one run only where the window wraps round
                run = min(lags - lag, pitch - left)
                corner = row_start + left
                base = (corner - lag) * width
                for j in range(np.uint64(first[corner]), np.uint64(first[corner + run])):
                    flat[np.uint64(key[j] - base)] += scale * value[j]
                left, lag = 0, lag + run
        for lag in range(lags):
            own[down, lag] = _drain_row(block, lag, mirrored, down * lags + lag)


@helper
def _cross_spectrum(rows: Array, columns: Array, turned: Array, corners: Array, out: Array) -> None:
    """out = [Re; Im] of Σ_l conj(rows_l) columns_l. Both are (images × [Re, Im], filters)."""
    zero = zeros(LANES)
    parts, width = rows.shape
    for part in range(0, parts, 2):
        for k in range(0, width, LANES):
            real = load(zero, rows, part * width + k)
            imaginary = load(zero, rows, (part + 1) * width + k)
            at = 2 * part * width + k
            store(turned, at, real)
            store(turned, at + width, zero - imaginary)
            store(turned, at + 2 * width, imaginary)
            store(turned, at + 3 * width, real)
    window_product(turned, corners, (1, 0, parts, 2 * width), columns, 0, out)


@helper
def _transform(basis: Array, table: Array, out: Array) -> None:
    """out = basis @ table."""
    count, length = basis.shape
    window_product(basis.reshape(-1), np.arange(count) * length, (1, 0, length, 1), table, 0, out)


@kernel
def spectral_code_overlaps(
    rows: Array,
    count: int,
    columns: Array,
    bases: tuple[Array, Array, Array, Array],
    work: tuple[Array, Array, Array, Array],
) -> tuple[Array, Array]:
    """The cross-correlations between two blocks of filters' codes, from their spectra.

    `rows` (with `count` filters) and `columns` are (fx, fy, images × [Re, Im], filters). Only
    2p − 1 lags a side are wanted, so the inverse transform is a product with the cosines and sines
    in `bases`, down and then across.

    Returns Σ_k′ |c_kk′(Δ)| as (lags, rows) and Σ_k |c_kk′(Δ)| as (lags, columns).
    """
    cos_down, sin_down, cos_across, sin_across = bases
    pair, folded, partial, lagged = work
    size, zero = len(cos_down), zeros(LANES)
    _, height, parts, row_width = rows.shape
    width, lags = columns.shape[3], 2 * size - 1
    half = count * width
    turned = np.empty(2 * parts * row_width, np.float32)
    corners = np.concatenate((np.arange(count), row_width + np.arange(count)))
    for fx in range(len(rows)):
        for fy in range(height // 2 + 1):
            # Cosines see only the sum of the frequencies ±fy, and sines only the difference.
            _cross_spectrum(rows[fx, fy], columns[fx, fy], turned, corners, pair[0])
            _cross_spectrum(rows[fx, -fy], columns[fx, -fy], turned, corners, pair[1])
            even, odd = folded[0, fy], folded[1, fy]
            for at in range(0, 2 * half, LANES):
                plus, minus = load(zero, pair, at), load(zero, pair, 2 * half + at)
                store(even, at, plus + minus)
                store(odd, at, plus - minus)
        _transform(cos_down, folded[0], partial[fx, :size])
        _transform(sin_down, folded[1], partial[fx, size:])
    row_sums = np.zeros((lags * lags, count), np.float32)
    column_sums = np.zeros((lags * lags, width), np.float32)
    line = np.empty((1, width), np.float32)
    table, stride = partial.reshape(-1, half), 4 * size
    across_corners = np.arange(size) * len(rows)
    window = (len(rows), 1, 1, 0)
    for down in range(size):
        # Re(S·e^{i(a+b)}) = Re S·(cos a cos b − sin a sin b) − Im S·(sin a cos b + cos a sin b)
        for term, (basis, first) in enumerate(
            (
                (cos_across, 2 * down),
                (sin_across, 2 * (size + down)),
                (cos_across, 2 * (size + down) + 1),
                (sin_across, 2 * down + 1),
            )
        ):
            window_product(
                basis.reshape(-1), across_corners, window, table[first:], stride, lagged[term]
            )
        for up in range(2 if down else 1):
            for across in range(1 - size, size):
                lag = (size - 1 + (-down if up else down)) * lags + size - 1 + across
                a, b = splat(zero, 1 - 2 * up), splat(zero, -1 if across < 0 else 1)
                for k in range(count):
                    for column in range(0, width, LANES):
                        at = abs(across) * half + k * width + column
                        cc, ss = load(zero, lagged, at), load(zero, lagged, at + size * half)
                        sc = load(zero, lagged, at + 2 * size * half)
                        cs = load(zero, lagged, at + 3 * size * half)
                        store(line, column, cc - a * (b * ss + sc) - b * cs)
                    row_sums[lag, k] = _drain_row(line, 0, column_sums, lag)
    return row_sums, column_sums


@kernel
def densify(
    position: Array, channel: Array, value: Array, origin: int, first: int, dense: Array
) -> None:
    """Write the codes of the filters from `first` on into `dense`: (positions, filters)."""
    for i in range(len(position)):
        column = channel[i] - first
        if 0 <= column < dense.shape[1]:
            dense[position[i] - origin, column] = value[i]
