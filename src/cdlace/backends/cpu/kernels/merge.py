"""Merges a strip's listed codes with the unlisted ones whose correlation exceeds their threshold.

It correlates a few dozen positions at a time and tests them in cache, so the dense array of codes
never exists. Positions with slack left are skipped.
"""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array, Float
from cdlace.backends.cpu.kernels.atoms import SHARED, atom_dot, pack_patch, packed_dot
from cdlace.backends.cpu.kernels.entries import Entries, sized_lanes
from cdlace.backends.cpu.kernels.groups import pool
from cdlace.backends.cpu.kernels.product import correlate_at
from cdlace.backends.cpu.kernels.runs import Runs, Strips
from cdlace.backends.cpu.runtime.jit import allocating, helper
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    aligned_scratch,
    larger,
    largest,
    load,
    lowest_bit,
    positive_lanes,
    splat,
    store,
    where_positive,
    zeros,
)

_POSITIONS = 48  # whose correlations are in cache at once
_ENTRIES = 256  # in a batch, roughly


class Scene(NamedTuple):
    """What a pass reads."""

    residual: Array
    strips: Strips
    table: Array
    atoms: Array
    extents: Array
    packed: Array
    given: Array  # all correlations as (filters, positions), or empty to find them from `table`
    thresholds: Array  # flattened: a row per position, or one row for all
    mirror: Float  # as in `entries.sized`
    slack: Array


class Merge(NamedTuple):
    """A merge in progress."""

    listed: Runs  # the strip's codes as its only row, and then a run at `stop`
    stop: int
    offsets: Array
    entries: Entries  # the latest batch
    batch: Array  # the positions whose correlations are in `dense`
    dense: Array  # and a last row for the norms of groups
    patch: Array
    found: Array
    place: Array  # the next run, the next row of `dense`, its rows, and all positions correlated


@helper
def _entrants(
    dense: Array,
    row: int,
    thresholds: Array,
    limits: int,
    mirror: Float,
    best_only: bool,
    found: Array,
) -> tuple[int, Float, Float]:
    """List the filters of dense[row] above their thresholds.

    Returns their number, the slack of the filters not listed, and max |correlation|/threshold.
    """
    zero, width = zeros(LANES), dense.shape[1]
    floor = splat(zero, -np.inf)
    highest = highest_below = floor
    for k in range(0, width, LANES):
        size = sized_lanes(load(zero, dense, row * width + k), mirror)
        excess = size - load(zero, thresholds, limits + k)
        highest = larger(highest, excess)
        highest_below = larger(highest_below, where_positive(excess, floor, excess))
    top, count, ratio = largest(highest), 0, zero
    if not top > 0:
        return 0, -top, np.float32(0)
    bar = splat(zero, top * np.float32(0.999999) if best_only else np.float32(0))
    for k in range(0, width, LANES):
        size = sized_lanes(load(zero, dense, row * width + k), mirror)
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
def _correlate_next(scene: Scene, cursor: int, merge: Merge) -> int:
    """Fill `batch` and `dense` for the next positions without slack, and return their number.

    The item of `batch` after them is where the search stopped.
    """
    filled, batch, dense, channels = 0, merge.batch, merge.dense, scene.strips.channels
    while cursor < merge.stop and filled < _POSITIONS:
        batch[filled] = cursor
        filled += scene.slack[np.uint64(cursor)] < 0
        cursor += 1
    batch[filled] = cursor
    for k in range(len(scene.given)):
        for row in range(filled):
            dense[row, k] = scene.given[k, np.uint64(batch[row])]
    if not len(scene.given):
        correlate_at(scene.residual, batch[:filled], channels, merge.offsets, scene.table, dense)
    return filled


@allocating
def start_merge(scene: Scene, strip: int, listed: Runs) -> Merge:
    width, stop = scene.table.shape[1], scene.strips.edges[strip, 1]
    room, listed.position[0, listed.counts[0]] = _ENTRIES + width + 2 * LANES, stop
    floats = aligned_scratch(5 * room).reshape(5, room)
    position, filter_id = np.empty(room, np.uint32), np.empty(room, np.uint16)
    entries = Entries(position, filter_id, floats[0], floats[1], floats[2], floats[3], floats[4])
    dense = aligned_scratch((_POSITIONS + 1) * width).reshape(_POSITIONS + 1, width)
    patch, found = aligned_scratch(scene.packed.shape[1] + LANES), np.empty(width, np.uint16)
    batch = np.empty(_POSITIONS + 1, np.int64)
    batch[0], offsets = scene.strips.edges[strip, 0], scene.strips.offsets[strip]
    return Merge(listed, stop, offsets, entries, batch, dense, patch, found, np.zeros(4, np.int64))


@helper
def is_unfinished(merge: Merge) -> bool:
    run, row, filled = merge.place[0], merge.place[1], merge.place[2]
    return row < filled or merge.batch[filled] < merge.stop or run < merge.listed.counts[0]


@helper
def next_entries(
    scene: Scene, merge: Merge, best_only: bool, group: int | None
) -> tuple[np.int64, Float]:
    """Fill `merge.entries`. With `best_only`, a position admits only its worst violator.

    With `group`, so many filters in a row come and go together. Returns the entries' number, and
    the largest |correlation|/threshold among the violators.
    """
    residual, strips, table, atoms, extents, packed, given, limits, mirror, slack = scene
    old, stop, offsets, entries, batch, dense, patch, found, place = merge
    position, filter_id, value, previous, correlation, threshold, _ = entries
    threshold_pitch = table.shape[1] if len(limits) > table.shape[1] else 0
    run, row, filled, count, worst = place[0], place[1], place[2], np.uint64(0), np.float32(0)
    while count < _ENTRIES:
        listed, due = np.int64(old.position[0, run]), batch[row]
        if row == filled and due <= listed:
            if due == stop:
                break
            row, filled = 0, _correlate_next(scene, due, merge)
            place[3] += filled
            continue
        here = min(listed, due)
        if here == listed:
            first, end = old.first[0, run], old.first[0, run + 1]
            origin = here * strips.channels
            is_packed = here != due and not len(given) and end - first >= SHARED
            if is_packed:
                pack_patch(residual, offsets, origin, strips.length, patch)
            for i in range(first, end):
                k = old.filter_id[0, i]
                if here == due:
                    correlation[count], dense[row, k] = dense[row, k], 0
                elif is_packed:
                    correlation[count] = packed_dot(patch, packed, k)
                elif len(given):
                    correlation[count] = given[k, here]
                else:
                    correlation[count] = atom_dot(residual, offsets, origin, atoms, extents, k)
                position[count], filter_id[count] = here, k
                value[count], previous[count] = old.value[0, i], old.previous[0, i]
                threshold[count] = limits[np.uint64(here * threshold_pitch + k)]
                count += np.uint64(1)
            run += 1
        if here == due:
            line = row
            if group is not None:
                line = _POSITIONS
                pool(dense[row], group, mirror, dense[line])
            entrants, slack[here], ratio = _entrants(
                dense, line, limits, here * threshold_pitch, mirror, best_only, found
            )
            if group is not None:
                entrants *= group
                for member in range(entrants):
                    found[member] = found[0] + member
            for entrant in range(entrants):
                k = found[entrant]
                position[count], filter_id[count], value[count], previous[count] = here, k, 0, 0
                correlation[count] = dense[row, k]
                threshold[count] = limits[np.uint64(here * threshold_pitch + k)]
                count += np.uint64(1)
            row, worst = row + 1, max(worst, ratio)
    place[0], place[1], place[2] = run, row, filled
    for column in (value, previous, correlation, threshold):
        store(column, np.int64(count), zeros(LANES))
    return np.int64(count), worst
