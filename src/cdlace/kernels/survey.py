"""The fused pass over a strip of positions: correlate, test against thresholds, keep survivors.

The dense array of codes never exists, and positions with slack left are skipped.
"""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array, Float
from cdlace.kernels.atoms import SHARED, atom_dot, pack_patch, packed_dot
from cdlace.kernels.codes import Codes
from cdlace.kernels.entries import Entries, Proximal, measure, shrink
from cdlace.kernels.jit import helper
from cdlace.kernels.product import window_product
from cdlace.kernels.simd import (
    LANES,
    aligned_scratch,
    larger,
    largest,
    load,
    lowest_bit,
    magnitude,
    positive_lanes,
    splat,
    store,
    where_positive,
    zeros,
)
from cdlace.kernels.team import team_kernel

_POSITIONS = 48  # whose correlations are in cache at once
_ENTRIES = 256  # in a batch, roughly
_NEAR = 0.98  # in a working set, a zero code this close to its threshold is likely to come back


class Scene(NamedTuple):
    """What a pass reads."""

    residual: Array
    pitch: int
    edges: Array  # of the strips
    table: Array
    atoms: Array
    extents: Array
    packed: Array
    given: Array  # all correlations as (filters, positions), or empty to find them from `table`
    thresholds: Array  # a row per position, or one row for all


@helper
def _entrants(
    dense: Array, row: int, thresholds: Array, limits: int, best_only: bool, found: Array
) -> tuple[int, Float, Float]:
    """List the channels of dense[row] above their thresholds.

    Returns their number, the slack of the channels not listed, and max |correlation|/threshold.
    """
    zero, width = zeros(LANES), dense.shape[1]
    floor = splat(zero, -np.inf)
    highest = highest_below = floor
    for k in range(0, width, LANES):
        excess = magnitude(load(zero, dense, row * width + k)) - load(zero, thresholds, limits + k)
        highest = larger(highest, excess)
        highest_below = larger(highest_below, where_positive(excess, floor, excess))
    top, count, ratio = largest(highest), 0, zero
    if not top > 0:
        return 0, -top, np.float32(0)
    bar = splat(zero, top * np.float32(0.999999) if best_only else np.float32(0))
    for k in range(0, width, LANES):
        size = magnitude(load(zero, dense, row * width + k))
        limit = load(zero, thresholds, limits + k)
        lanes = positive_lanes(size - limit - bar)
        if best_only:
            ratio = larger(size / limit, ratio)
        while lanes:
            found[count] = k + lowest_bit(lanes)
            count += 1
            lanes &= lanes - 1
    if best_only:  # other violators may remain, so there is no slack
        return min(count, 1), -top, largest(ratio)
    return count, -largest(highest_below), np.float32(0)


@helper
def _correlate_next(
    scene: Scene, slack: Array, cursor: int, stop: int, batch: Array, dense: Array
) -> int:
    """Fill `batch` and `dense` for the next positions without slack, and return their number.

    The item of `batch` after them is where the search stopped.
    """
    filled, size = 0, scene.atoms.shape[1]
    while cursor < stop and filled < _POSITIONS:
        batch[filled] = cursor
        filled += slack[np.uint64(cursor)] < 0
        cursor += 1
    batch[filled] = cursor
    for k in range(len(scene.given)):
        for row in range(filled):
            dense[row, k] = scene.given[k, np.uint64(batch[row])]
    if not len(scene.given):
        window = (size, scene.pitch, size, 1)
        window_product(scene.residual, batch[:filled], window, scene.table, size, dense)
    return filled


@helper
def _copy(source: Array, target: Array, count: int) -> None:
    for i in range(count):  # a slice assignment is slower, and slow to compile
        target[i] = source[i]


@helper
def _copy_strip(source: Codes, strip: int, target: Codes, row: int) -> None:
    runs = target.runs[row] = source.runs[strip]
    length = source.first[strip, runs]
    _copy(source.position[strip], target.position[row], runs)
    _copy(source.first[strip], target.first[row], runs + 1)
    _copy(source.channel[strip], target.channel[row], length)
    _copy(source.value[strip], target.value[row], length)
    _copy(source.previous[strip], target.previous[row], length)


@helper
def _append(
    entries: Entries, count: int, near: Float, codes: Codes, strip: int, slack: Array
) -> None:
    """Add to the strip the entries that are not at rest, and take the others into the slack."""
    position, first, runs = codes.position[strip], codes.first[strip], np.uint64(codes.runs[strip])
    channel, value, previous = codes.channel[strip], codes.value[strip], codes.previous[strip]
    length, last = np.uint64(first[runs]), np.int64(-1)  # a batch never splits a run
    for i in range(count):
        at, size, limit = entries.position[i], abs(entries.correlation[i]), entries.threshold[i]
        if (entries.value[i] != 0) | (entries.previous[i] != 0) | (size > near * limit):
            position[runs], first[runs] = at, length
            channel[length], value[length] = entries.channel[i], entries.value[i]
            previous[length] = entries.previous[i]
            runs, length, last = runs + np.uint64(at != last), length + np.uint64(1), np.int64(at)
        else:
            slack[at] = min(slack[at], limit - size)
    codes.runs[strip], first[runs] = runs, length


@team_kernel
def survey(
    task: int, strips: Array, scene: Scene, slack: Array, codes: Codes, step: Proximal, sums: Array
) -> float:
    """Rewrite a strip's list with the zero codes whose correlation exceeds their threshold.

    With a `step` it applies `shrink` to the list. With an empty one it applies `measure`, and each
    position admits only its worst violator. sums[strip] takes their sums.

    A strip that runs out of room is left as it was, and any other is struck from `strips` by a −1.
    Returns the number of positions correlated in full.
    """
    residual, pitch, edges, table, atoms, extents, packed, given, thresholds = scene
    strip, width, best_only = strips[task], table.shape[1], len(step.majorizer) == 0
    start, stop, runs = edges[strip], edges[strip + 1], codes.runs[strip]
    length, room = codes.first[strip, runs], _ENTRIES + width + 2 * LANES
    old = Codes(
        np.empty(1, np.int64),
        np.empty((1, runs + 1), np.uint32),
        np.empty((1, runs + 1), np.uint32),
        np.empty((1, length), np.uint16),
        np.empty((1, length), np.float32),
        np.empty((1, length), np.float32),
    )
    _copy_strip(codes, strip, old, 0)
    old.position[0, runs], codes.runs[strip] = stop, 0
    floats = aligned_scratch(5 * room).reshape(5, room)
    value, previous, correlation, threshold = floats[0], floats[1], floats[2], floats[3]
    position, channel = np.empty(room, np.uint32), np.empty(room, np.uint16)
    entries = Entries(position, channel, value, previous, correlation, threshold, floats[4])
    dense = aligned_scratch(_POSITIONS * width).reshape(_POSITIONS, width)
    patch = aligned_scratch(packed.shape[1] + LANES)
    batch, found = np.empty(_POSITIONS + 1, np.int64), np.empty(width, np.uint16)
    limits, threshold_pitch = thresholds.reshape(-1), width if len(thresholds) > 1 else 0
    own_sums, worst, batch[0] = np.zeros(sums.shape[1]), np.float32(0), start
    run = row = filled = evaluated = 0
    while row < filled or batch[filled] < stop or run < runs:
        count = np.uint64(0)
        while count < _ENTRIES:
            listed, due = np.int64(old.position[0, run]), batch[row]
            if row == filled and due <= listed:
                if due == stop:
                    break
                row, filled = 0, _correlate_next(scene, slack, due, stop, batch, dense)
                evaluated += filled
                continue
            here = min(listed, due)
            if here == listed:
                first, end = old.first[0, run], old.first[0, run + 1]
                is_packed = here != due and not len(given) and end - first >= SHARED
                if is_packed:
                    pack_patch(residual, pitch, here, atoms.shape[1], patch)
                for i in range(first, end):
                    k = old.channel[0, i]
                    if here == due:
                        correlation[count], dense[row, k] = dense[row, k], 0
                    elif is_packed:
                        correlation[count] = packed_dot(patch, packed, k)
                    elif len(given):
                        correlation[count] = given[k, here]
                    else:
                        correlation[count] = atom_dot(residual, pitch, here, atoms, extents, k)
                    position[count], channel[count] = here, k
                    value[count], previous[count] = old.value[0, i], old.previous[0, i]
                    threshold[count] = limits[np.uint64(here * threshold_pitch + k)]
                    count += np.uint64(1)
                run += 1
            if here == due:
                entrants, slack[here], ratio = _entrants(
                    dense, row, limits, here * threshold_pitch, best_only, found
                )
                for entrant in range(entrants):
                    k = found[entrant]
                    position[count], channel[count], value[count], previous[count] = here, k, 0, 0
                    correlation[count] = dense[row, k]
                    threshold[count] = limits[np.uint64(here * threshold_pitch + k)]
                    count += np.uint64(1)
                row, worst = row + 1, max(worst, ratio)
        batched = np.int64(count)
        if codes.first[strip, codes.runs[strip]] + batched > codes.value.shape[1]:
            _copy_strip(old, 0, codes, strip)
            slack[start:stop] = -1
            return 0.0
        for column in range(4):
            store(floats, column * room + batched, zeros(LANES))
        if best_only:
            own_sums[2] = max(own_sums[2], worst)
            measure(entries, batched, own_sums)
        else:
            shrink(entries, batched, step, own_sums)
        _append(entries, batched, np.float32(_NEAR if best_only else np.inf), codes, strip, slack)
    _copy(own_sums, sums[strip], len(own_sums))
    strips[task] = -1
    return float(evaluated)
