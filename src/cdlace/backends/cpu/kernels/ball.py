"""The filters' proximal step."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.runtime.jit import allocating
from cdlace.backends.cpu.runtime.simd import LANES, groups_of_lanes
from cdlace.backends.cpu.runtime.team import team_kernel


@allocating
def _project(pulled: Array, metric: Array, point: Array) -> None:
    """Equation (19): argmin ½‖d − ν‖²_M subject to ‖d‖ ≤ 1, for pulled = Mν and M > 0 diagonal.

    Outside the ball d = Mν/(M + λ). Newton's method on 1/‖d(λ)‖ = 1, which is concave in λ, climbs
    from λ = 0 to the root without overshooting.
    """
    multiplier, inverse = 0.0, np.empty(len(point))
    for _ in range(100):
        for tap in range(len(point)):
            inverse[tap] = 1 / (metric[tap] + multiplier)
            point[tap] = pulled[tap] * inverse[tap]
        squares = slope = 0.0
        for tap in range(len(point)):
            squares += point[tap] * point[tap]
            slope += point[tap] * point[tap] * inverse[tap]
        if not np.sqrt(squares) > 1 + 1e-9:
            break
        multiplier += squares * (np.sqrt(squares) - 1) / slope


@team_kernel
def _step(
    group: int,
    current: Array,
    guess: Array,
    descent: Array,
    majorizer: Array,
    new: Array,
    sums: Array,
) -> None:
    count, taps = current.shape
    metric, pulled, point = np.empty(taps), np.empty(taps), np.empty(taps)
    inner = mappings = moves = squares = length = 0.0
    for k in range(group * LANES, min((group + 1) * LANES, count)):
        used = True
        for tap in range(taps):
            metric[tap] = majorizer[k, min(tap, majorizer.shape[1] - 1)]
            pulled[tap], point[tap] = metric[tap] * guess[k, tap] + descent[k, tap], current[k, tap]
            used &= metric[tap] > 0
        if used:
            _project(pulled, metric, point)
        for tap in range(taps):
            new[k, tap] = point[tap]
            back, move = guess[k, tap] - point[tap], point[tap] - current[k, tap]
            mapping = metric[tap] * back
            inner, mappings = inner + mapping * move, mappings + mapping * mapping
            moves, squares = moves + move * move, squares + point[tap] * point[tap]
            length += mapping * back
    for index, term in enumerate((inner, mappings, moves, squares, length)):
        sums[group, index] = term


def step_in_ball(
    current: Array, guess: Array, descent: Array, majorizer: Array
) -> tuple[Array, list[float]]:
    """d⁺: the projection of d́ + M⁻¹·descent onto the unit ball in the metric M, for each filter.

    M has a value per tap or per filter. A filter whose codes are all zero has M = 0 and stays as it
    is. Also returns ⟨Mu, v⟩, ‖Mu‖², ‖v‖², ‖d⁺‖² and ⟨Mu, u⟩, where u = d́ − d⁺ and v = d⁺ − d.
    """
    new, sums = np.empty_like(current), np.empty((groups_of_lanes(len(current)), 5))
    arrays = (
        array.reshape(len(current), -1) for array in (current, guess, descent, majorizer, new)
    )
    _step(len(sums), *arrays, sums)
    return new, sums.sum(0).tolist()
