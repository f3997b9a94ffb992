"""The fused pass over a strip of positions: correlate, test against thresholds, keep survivors.

The dense array of codes never exists. Each position remembers its *slack*: how far its zero codes'
correlations lie below their thresholds, at least. A position with slack left is skipped, exactly.
"""

import numpy as np

from cdlace.arrays import Array, Float
from cdlace.kernels.atoms import atom_dot
from cdlace.kernels.jit import helper, kernel
from cdlace.kernels.product import window_product
from cdlace.kernels.simd import (
    LANES,
    fma,
    larger,
    largest,
    load,
    lowest_bit,
    magnitude,
    positive_lanes,
    root,
    splat,
    store,
    where_positive,
    zeros,
)

BATCH = 48  # positions whose correlations are in cache at once


@kernel
def spend_slack(
    slack: Array,
    residual: Array,
    earlier: Array,
    pitch: int,
    size: int,
    filter_norm: float,
    filter_shift: float,
) -> None:
    """Take from `slack` the most that a correlation can have moved since the `earlier` residual.

    That is filter_norm·‖Δ patch‖ + filter_shift·‖earlier patch‖, by Cauchy and Schwarz.
    """
    zero, count = zeros(LANES), len(slack)
    moved = np.empty(count + size + 2 * LANES, np.float32)
    energy = np.empty_like(moved)
    for at in range(0, count + size + LANES, LANES):
        moved_sum = energy_sum = zero
        for row in range(size):
            old = load(zero, earlier, at + row * pitch)
            step = load(zero, residual, at + row * pitch) - old
            moved_sum, energy_sum = fma(step, step, moved_sum), fma(old, old, energy_sum)
        store(moved, at, moved_sum)
        store(energy, at, energy_sum)
    for at in range(0, count, LANES):
        moved_sum = energy_sum = zero
        for column in range(size):
            moved_sum = moved_sum + load(zero, moved, at + column)
            energy_sum = energy_sum + load(zero, energy, at + column)
        bound = splat(zero, filter_norm) * root(moved_sum)
        store(moved, at, fma(splat(zero, filter_shift), root(energy_sum), bound))
    for at in range(count):
        slack[at] -= moved[at]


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
        size, limit = (
            magnitude(load(zero, dense, row * width + k)),
            load(zero, thresholds, limits + k),
        )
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


@kernel
def survey(
    residual: Array,
    pitch: int,
    start: int,
    slack: Array,
    bank: tuple[Array, Array, Array],
    spectral: Array,
    thresholds: Array,
    best_only: bool,
    old: tuple[Array, Array, Array, Array],
    new: tuple[Array, Array, Array, Array, Array, Array],
    dense: Array,
) -> tuple[int, Float, int]:
    """List the `old` codes and the zero codes whose correlation exceeds their threshold.

    The strip is the len(slack) positions from `start`. `old` is (position, channel, value,
    previous), and `new` receives those with (correlation, threshold). `spectral` holds all
    correlations as (filters, positions) if they were found by FFT, and is empty otherwise.
    `thresholds` has a row per position, or one row for all. With `best_only` each position admits
    only its worst violator, and the largest ratio of correlation to threshold is tracked.

    Returns the length of the list, that ratio, and the number of positions correlated in full.
    """
    table, atoms, extents = bank
    old_position, old_channel, old_value, old_previous = old
    position, channel, value, previous, correlation, threshold = new
    size, width, stop = atoms.shape[1], table.shape[1], start + len(slack)
    threshold_pitch = width if len(thresholds) > 1 else 0
    limits = thresholds.reshape(-1)
    batch, found = np.empty(BATCH, np.int64), np.empty(width, np.int64)
    cursor, source, count, evaluated, worst = start, 0, 0, 0, np.float32(0)
    while cursor < stop:
        filled = 0
        while cursor < stop and filled < BATCH:
            batch[filled] = cursor
            filled += slack[cursor - start] < 0
            cursor += 1
        evaluated += filled
        if len(spectral):
            for k in range(len(spectral)):
                for row in range(filled):
                    dense[row, k] = spectral[k, batch[row]]
        else:
            window_product(residual, batch[:filled], (size, pitch, size, 1), table, size, dense)
        for row in range(filled + 1):
            here = batch[row] if row < filled else cursor
            end = here + 1 if row < filled else cursor
            while source < len(old_position) and old_position[source] < end:
                at, k = old_position[source], old_channel[source]
                if at == here:
                    correlation[count] = dense[row, k]
                    dense[row, k] = 0
                else:
                    correlation[count] = atom_dot(residual, pitch, at, atoms, extents, k)
                position[count], channel[count] = at, k
                value[count], previous[count] = old_value[source], old_previous[source]
                threshold[count] = limits[at * threshold_pitch + k]
                source += 1
                count += 1
            if row == filled:
                break
            entrants, slack[here - start], ratio = _entrants(
                dense, row, limits, here * threshold_pitch, best_only, found
            )
            worst = max(worst, ratio)
            for entrant in range(entrants):
                k = found[entrant]
                position[count], channel[count] = here, k
                value[count] = previous[count] = 0
                correlation[count] = dense[row, k]
                threshold[count] = limits[here * threshold_pitch + k]
                count += 1
    return count, worst, evaluated


@kernel
def shrink(
    entries: tuple[Array, Array, Array, Array, Array, Array],
    count: int,
    majorizer: Array,
    extrapolation: Array,
    concavity: float,
    start: int,
    slack: Array,
) -> tuple[int, Array]:
    """Take the proximal step (23) on a list from `survey`, and drop the codes that stay zero.

    With `concavity` κ > 0 the penalty is the minimax concave one, t|z| − κz²/2 up to |z| = t/κ and
    constant beyond, whose proximal map is the firm threshold.

    Returns the new length, and the sums ⟨Mu, v⟩, ‖Mu‖², ‖v‖², ‖z⁺‖² and the penalty, where
    u = ź − z⁺ and v = z⁺ − z.
    """
    position, channel, value, previous, correlation, threshold = entries
    inverse, kappa = np.float32(1) / majorizer, np.float32(concavity)
    kept, inner, mapping_norm, move_norm, norm, penalty = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(count):
        k, old, limit = channel[i], value[i], threshold[i]
        guess = old + extrapolation[k] * (old - previous[i])
        target = guess + correlation[i] * inverse[k]
        size = max(abs(target) - limit * inverse[k], np.float32(0))
        if kappa > 0:
            size = min(size / (np.float32(1) - kappa * inverse[k]), abs(target))
            capped = min(size, limit / kappa)
            penalty += capped * (limit - 0.5 * kappa * capped)
        else:
            penalty += np.float64(limit) * size
        new = np.copysign(size, target)
        mapping, move = np.float64(majorizer[k] * (guess - new)), np.float64(new - old)
        inner += mapping * move
        mapping_norm += mapping * mapping
        move_norm += move * move
        norm += np.float64(new) * new
        if new == 0 and old == 0:
            at = position[i] - start
            slack[at] = min(slack[at], limit - abs(correlation[i]))
        else:
            position[kept], channel[kept], value[kept], previous[kept] = position[i], k, new, old
            kept += 1
    return kept, np.array([inner, mapping_norm, move_norm, norm, penalty])
