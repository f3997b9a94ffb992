"""Absolute sums of cross-correlations in space, the substance of Lemmas 3.1 and 3.2.

Both use c_kk′(Δ) = c_k′k(−Δ) to compute only half of the terms.
"""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.product import window_product
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.runtime.jit import helper
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    add_integer,
    aligned_scratch,
    load,
    magnitude,
    splat,
    store,
    total,
    zeros,
)
from cdlace.backends.cpu.runtime.team import team_kernel

_PAIRS = 1024  # products that wait in cache to be added


class NonZeros(NamedTuple):
    """The non-zero codes, in order of position and again in order of filter."""

    key: Array  # position·width + filter, modulo 2³²
    value: Array
    first: Array  # for each position, the first code at or after it
    member_position: Array
    member_value: Array
    first_member: Array  # for each filter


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


@team_kernel
def filter_overlaps(down: int, filters: Array, table: Array, size: int, sums: Array) -> None:
    """sums[down, k] = Σ_k′ Σ_Δ |d_k ⋆ d_k′|(Δ), over the lags Δ that are `down` rows up or down."""
    count, width, sums = len(filters) // size**2, table.shape[1], sums[down]
    block, columns = aligned_scratch(count * width).reshape(count, width), aligned_scratch(width)
    corners = np.empty(count, np.int64)
    for across in range(1 - size if down else 0, size):
        for k in range(count):
            corners[k], columns[k] = k * size**2 + down * size + max(across, 0), 0
        window = (size - down, size, size - abs(across), 1)
        window_product(filters, corners, window, table[max(-across, 0) :], size, block)
        share = 1.0 if down or across else 0.5
        for k in range(count):
            sums[k] += share * _drain_row(block, k, columns, 0)
        for k in range(count):
            sums[k] += share * columns[k]


@team_kernel
def list_non_zeros(
    strip: int, codes: Runs, edges: Array, width: int, starts: Array, slots: Array, out: NonZeros
) -> None:
    """The strip's non-zeros go from starts[strip] on, and filter k's from slots[strip, k] on."""
    first, filter_id, value = codes.first[strip], codes.filter_id[strip], codes.value[strip]
    count, reached, slots = np.uint64(starts[strip]), np.uint64(edges[strip, 0]), slots[strip]
    for run in range(codes.counts[strip]):
        at = codes.position[strip, run]
        for position in range(reached, np.uint64(at + 1)):
            out.first[position] = count
        reached = np.uint64(at + 1)
        for i in range(first[run], first[run + 1]):
            if value[i] != 0:
                k = filter_id[i]
                out.key[count], out.value[count] = at * width + k, value[i]
                out.member_position[slots[k]], out.member_value[slots[k]] = at, value[i]
                count, slots[k] = count + np.uint64(1), slots[k] + 1
    for position in range(reached, np.uint64(edges[strip, 1])):
        out.first[position] = count


@helper
def _add_products(block: Array, slots: Array, products: Array, count: np.int64) -> None:
    for pair in range(count):
        block[slots[pair]] += products[pair]


@team_kernel
def code_overlaps(
    group: int, codes: NonZeros, row_below: Array, pitch: int, own: Array, mirrored: Array
) -> None:
    """The codes' cross-correlations as sums over neighbouring non-zeros, for a group of filters.

    row_below[down, r] is the row that lies `down` under r on the circular grid. For the lags Δ with
    down ≥ 0, own[k, Δ] = Σ_k′ |c_kk′(Δ)| and mirrored[group, Δ, k′] = Σ_k |c_kk′(Δ)|.
    """
    key, value, first, member_position, member_value, first_member = codes
    (count, size, lags), (groups, _, width), zero = own.shape, mirrored.shape, zeros(LANES)
    flat, mirrored = aligned_scratch(lags * width), mirrored[group]
    block = flat.reshape(lags, width)
    slots, products = np.empty(_PAIRS + 2 * LANES, np.uint32), aligned_scratch(_PAIRS + 2 * LANES)
    for item in range(0, mirrored.size, LANES):
        store(mirrored, item, zero)
    for k in range(group, count, groups):
        scales = member_value[first_member[k] : first_member[k + 1]]
        rows, lefts = np.empty(len(scales), np.uint32), np.empty(len(scales), np.uint32)
        for i, place in enumerate(member_position[first_member[k] : first_member[k + 1]]):
            rows[i], edge = place // np.uint32(pitch), place % np.uint32(pitch) - (size - 1)
            lefts[i] = edge + pitch if edge < 0 else edge
        for down in range(size if len(scales) else 0):
            waiting = np.int64(0)
            for i in range(len(scales)):
                scale, row_start = splat(zero, scales[i]), row_below[down, rows[i]] * pitch
                left, lag = np.int64(lefts[i]), np.int64(0)
                while lag < lags:  # more than one run only where the window wraps round
                    run, corner = min(lags - lag, pitch - left), row_start + left
                    at, end = np.int64(first[np.uint64(corner)]), first[np.uint64(corner + run)]
                    # Whole vectors are copied and the excess overwritten, because a loop of the
                    # window's own short length would be mispredicted every time.
                    while True:
                        shift, taken = np.uint32((lag - corner) * width), min(end - at, LANES)
                        store(slots, waiting, add_integer(load(zero, key, at), shift))
                        store(products, waiting, scale * load(zero, value, at))
                        at, waiting = at + taken, waiting + taken
                        if waiting >= _PAIRS:
                            _add_products(flat, slots, products, waiting)
                            waiting = np.int64(0)
                        if at == end:
                            break
                    left, lag = np.int64(0), lag + run
            _add_products(flat, slots, products, waiting)
            for across in range(lags):
                own[k, down, across] = _drain_row(block, across, mirrored, down * lags + across)
