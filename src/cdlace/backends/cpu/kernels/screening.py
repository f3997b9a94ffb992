"""Which positions a dense pass can skip, exactly.

Each position remembers its *slack*: how far its unlisted codes' correlations lie below their
thresholds, at least. While some is left, none of them can leave zero.
"""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.runs import Strips
from cdlace.backends.cpu.runtime.jit import routine
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    aligned_scratch,
    fma,
    load,
    root,
    splat,
    store,
    zeros,
)
from cdlace.backends.cpu.runtime.team import team_kernel

_TERMS = 48  # a longer row is summed in blocks


@routine
def _window_sums(squares: Array, count: int, size: int, channels: int) -> None:
    """In place: from squares by value, at least each position's sum over the `size` from it on."""
    zero, span, end = zeros(LANES), 1, count + size
    if channels > 1:
        for position in range(end):
            total = np.float32(0)
            for channel in range(channels):
                total += squares[position * channels + channel]
            squares[position] = total
    while size > _TERMS * span:
        for at in range(0, end, LANES):
            store(squares, at, load(zero, squares, at) + load(zero, squares, at + span))
        span *= 2
    for at in range(0, count, LANES):
        sums = zero
        for column in range(0, size, span):
            sums = sums + load(zero, squares, at + column)
        store(squares, at, sums)


@team_kernel
def spend_slack(
    strip: int,
    strips: Strips,
    slack: Array,
    residual: Array,
    earlier: Array,
    filter_norm: float,
    filter_shift: float,
) -> None:
    """Take from `slack` the most that a correlation can have moved since the `earlier` residual.

    That is filter_norm·‖Δ patch‖ + filter_shift·‖earlier patch‖, by Cauchy and Schwarz.
    """
    zero, start, offsets = zeros(LANES), strips.edges[strip, 0], strips.offsets[strip]
    slack, channels = slack[start : strips.edges[strip, 1]], strips.channels
    count, size = len(slack), strips.length // channels
    room = (count + 2 * size + 2 * LANES) * channels
    moved, energy = aligned_scratch(room), aligned_scratch(room)
    for at in range(0, (count + size) * channels, LANES):
        moved_sum = energy_sum = zero
        for row in range(len(offsets)):
            old = load(zero, earlier, start * channels + at + offsets[row])
            step = load(zero, residual, start * channels + at + offsets[row]) - old
            moved_sum, energy_sum = fma(step, step, moved_sum), fma(old, old, energy_sum)
        store(moved, at, moved_sum)
        store(energy, at, energy_sum)
    _window_sums(moved, count, size, channels)
    _window_sums(energy, count, size, channels)
    for at in range(0, count, LANES):
        bound = splat(zero, filter_norm) * root(load(zero, moved, at))
        store(moved, at, fma(splat(zero, filter_shift), root(load(zero, energy, at)), bound))
    for at in range(count):
        slack[at] -= moved[at]
