"""The work on filters that are a column times a row, as wavelets are.

Along one row of the canvas, the codes of all filters that share a column see the same *line*: the
image filtered by that column. So a code costs its filter's width, and the height is paid once for
each block of LANES pixels that any code touches.
"""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.descent import (
    Details,
    Sweep,
    Window,
    finish_sweep,
    minimiser,
    start_sweep,
    visit,
)
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.runtime.jit import allocating, helper
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    Vector,
    aligned_scratch,
    fma,
    load,
    splat,
    splat_at,
    store,
    total,
    zeros,
)
from cdlace.backends.cpu.runtime.team import strip_kernel, team_kernel

CHUNK = 2048  # positions in a task of `correlate`


class Factors(NamedTuple):
    """Filter k is columns[group[k]] ⊗ rows[k]."""

    columns: Array  # of unit norm
    squares: Array  # of the columns
    heights: Array  # of the columns, up to their last non-zero
    group: Array
    rows: Array  # with LANES zeros before them and at least as many after
    widths: Array


@helper
def _filtered(image: Array, at: int, step: int, taps: Array, first: int, count: int) -> Vector:
    """Σ_t taps[first + t] · (the vector of `image` from at + t·step on)."""
    sums = others = zeros(LANES)
    for t in range(count):
        tap = splat_at(sums, taps, first + t)
        sums, others = others, fma(load(sums, image, at + t * step), tap, sums)
    return sums + others


@team_kernel
def correlate(chunk: int, image: Array, pitch: int, factors: Factors, out: Array) -> None:
    """Dᵀ image at CHUNK positions. `out` is (filters, positions padded to whole vectors)."""
    columns, _, heights, groups, rows, widths = factors
    start, size = chunk * CHUNK, columns.shape[1]
    length = min(CHUNK, out.shape[1] - start)
    line = aligned_scratch(length + size + LANES)
    for group in range(len(columns)):
        for x in range(0, length + size, LANES):
            store(
                line, x, _filtered(image, start + x, pitch, columns, group * size, heights[group])
            )
        for k in range(len(groups)):
            for x in range(0, length if groups[k] == group else 0, LANES):
                sums = _filtered(line, x, 1, rows, k * rows.shape[1] + LANES, widths[k])
                store(out, k * out.shape[1] + start + x, sums)


@allocating
def _sort_into_lines(
    position: Array, filter_id: Array, pitch: int, groups: Array, kinds: int
) -> tuple[Array, Array]:
    """A counting sort by row, from the first code's on, and then by group.

    Returns the order, and where each line starts in it.
    """
    count, top = len(position), position[0] // pitch
    bounds = np.zeros((position[-1] // pitch - top + 1) * kinds + 1, np.int64)
    keys, order, row = np.empty(count, np.uint32), np.empty(count, np.uint32), top
    for i in range(count):
        while position[i] >= (row + 1) * pitch:
            row += 1
        keys[i] = (row - top) * kinds + groups[filter_id[i]]
        bounds[keys[i]] += 1
    for key in range(1, len(bounds)):
        bounds[key] += bounds[key - 1]
    for i in range(count - 1, -1, -1):
        bounds[keys[i]] -= 1
        order[bounds[keys[i]]] = i
    return order, bounds


@strip_kernel
def sweep(
    task: int,
    residual: Array,
    window: Window,
    codes: Runs,
    details: Details,
    how: Sweep,
    factors: Factors,
) -> float:
    """`descent.sweep`, in the order of canvas row, column factor and position."""
    (columns, squares, heights, groups, rows, widths), (strips, mask, is_cut_off) = factors, window
    (kinds, size), zero, pitch = columns.shape, zeros(LANES), strips.offsets[0, 1]
    # As many blocks as a filter can ever touch, since a count that varied would be mispredicted.
    spans = np.empty(len(widths), np.int64)
    for k in range(len(widths)):
        spans[k] = (widths[k] + 2 * LANES - 2) // LANES
    strip, new = start_sweep(task, codes, how)
    position, filter_id = details.position[strip], codes.filter_id[strip]
    threshold, inverse = details.threshold[strip], details.inverse[strip]
    if not len(new):
        return 0.0
    top = position[0] // pitch
    order, starts = _sort_into_lines(position[: len(new)], filter_id, pitch, groups, kinds)
    span = pitch + size + 2 * LANES
    # `seen` is the part of the column's squared norm that falls on observed pixels.
    line, seen, change = aligned_scratch(span), aligned_scratch(span), aligned_scratch(span)
    blocks = np.empty(span // LANES + 2, np.int64)
    for turn in range(len(starts) - 1):
        key = len(starts) - 2 - turn if how.backward else turn
        first, count = starts[key], starts[key + 1] - starts[key]
        group, origin = key % kinds, (top + key // kinds) * pitch
        height, touched, reached = heights[group], 0, 0
        for member in range(first, first + count):
            i = order[member]
            left = position[i] - origin
            for block in range(spans[filter_id[i]]):
                x = blocks[np.uint64(touched)] = (left & -LANES) + block * LANES
                touched, reached = touched + (x >= reached), max(reached, x + LANES)
        for x in blocks[:touched]:
            store(line, x, _filtered(residual, origin + x, pitch, columns, group * size, height))
            store(change, x, zero)
            store(seen, x, splat(zero, 1))
            if x >= pitch or is_cut_off[origin + x]:
                store(seen, x, _filtered(mask, origin + x, pitch, squares, group * size, height))
        for member in range(count):
            i = order[first + np.int64(visit(member, count, how.backward))]
            left, k, old = position[i] - origin, filter_id[i], new[i]
            taps, start, sums = k * rows.shape[1] + LANES - left, left & -LANES, zero
            for block in range(spans[k]):
                x = start + block * LANES
                sums = fma(load(zero, line, x), load(zero, rows, taps + x), sums)
            new[i] = minimiser(old, total(sums), threshold[i], inverse[i], how)
            scale = splat(zero, old - new[i])
            for block in range(spans[k]):
                x = start + block * LANES
                step = scale * load(zero, rows, taps + x)
                store(line, x, fma(step, load(zero, seen, x), load(zero, line, x)))
                store(change, x, load(zero, change, x) + step)
        for x in blocks[:touched]:
            step, is_cut = load(zero, change, x), x >= pitch or is_cut_off[origin + x]
            for row in range(height):
                at, tap = origin + x + row * pitch, splat_at(zero, columns, group * size + row)
                if is_cut:
                    tap = tap * load(zero, mask, at)
                store(residual, at, fma(step, tap, load(zero, residual, at)))
    return finish_sweep(strip, new, details, how)
