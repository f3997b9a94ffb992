"""Which positions a dense pass can skip, exactly.

Each position remembers its *slack*: how far its unlisted codes' correlations lie below their
thresholds, at least. While some is left, none of them can leave zero.
"""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.runtime.simd import LANES, fma, load, root, splat, store, zeros
from cdlace.backends.cpu.runtime.team import team_kernel


@team_kernel
def spend_slack(
    strip: int,
    edges: Array,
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
    zero, start, slack = zeros(LANES), edges[strip], slack[edges[strip] : edges[strip + 1]]
    count = len(slack)
    moved = np.empty(count + size + 2 * LANES, np.float32)
    energy = np.empty_like(moved)
    for at in range(0, count + size + LANES, LANES):
        moved_sum = energy_sum = zero
        for row in range(size):
            old = load(zero, earlier, start + at + row * pitch)
            step = load(zero, residual, start + at + row * pitch) - old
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
