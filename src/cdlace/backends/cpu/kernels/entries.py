"""What each solver does with a batch of codes whose correlations are in hand."""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array, Float
from cdlace.backends.cpu.runtime.jit import helper
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    Vector,
    fma,
    larger,
    largest,
    load,
    magnitude,
    smaller,
    splat,
    store,
    total,
    where_positive,
    with_sign,
    zeros,
)


class Entries(NamedTuple):
    """A batch of codes, followed by a vector of zeros."""

    position: Array
    filter_id: Array
    value: Array
    previous: Array
    correlation: Array
    threshold: Array
    metric: Array  # room for `shrink`


class Proximal(NamedTuple):
    """The settings of the step (23): M and W by filter, and the penalty's concavity."""

    majorizer: Array
    extrapolation: Array
    concavity: float


@helper
def sized(value: float, mirror: Float) -> Float:
    """What a threshold is held against: |value| if mirror = −1, or for codes ≥ 0 the value."""
    return max(value, mirror * value)


@helper
def sized_lanes(values: Vector, mirror: Float) -> Vector:
    return larger(values, splat(values, mirror) * values)


@helper
def shrink(entries: Entries, count: int, step: Proximal, mirror: Float, sums: Array) -> None:
    """Write the result z⁺ of the proximal step (23) over `previous`.

    With concavity κ > 0 the penalty is the minimax concave one, t|z| − κz²/2 up to |z| = t/κ and
    constant beyond, whose proximal map is the firm threshold.

    `sums` gains ⟨Mu, v⟩, ‖Mu‖², ‖v‖², ‖z⁺‖² and the penalty, where u = ź − z⁺ and v = z⁺ − z.
    """
    _, filter_id, value, previous, correlation, threshold, metric = entries
    for i in range(count):
        metric[i] = step.majorizer[filter_id[i]]
        previous[i] = value[i] + step.extrapolation[filter_id[i]] * (value[i] - previous[i])
    zero = zeros(LANES)
    one, kappa = splat(zero, 1), splat(zero, step.concavity)
    store(metric, count, one + kappa)
    inner = mappings = moves = squares = penalty = zero
    for i in range(0, count, LANES):
        old, guess = load(zero, value, i), load(zero, previous, i)
        limit, majorizer = load(zero, threshold, i), load(zero, metric, i)
        inverse = one / majorizer
        target = fma(load(zero, correlation, i), inverse, guess)
        size = larger(sized_lanes(target, mirror) - limit * inverse, zero)
        if step.concavity > 0:
            size = smaller(size / (one - kappa * inverse), magnitude(target))
            capped = smaller(size, limit / kappa)
            penalty = fma(capped, limit - splat(zero, 0.5) * kappa * capped, penalty)
        else:
            penalty = fma(size, limit, penalty)
        new = with_sign(size, target)
        store(previous, i, new)
        mapping, move = majorizer * (guess - new), new - old
        inner, mappings = fma(mapping, move, inner), fma(mapping, mapping, mappings)
        moves, squares = fma(move, move, moves), fma(new, new, squares)
    for index, terms in enumerate((inner, mappings, moves, squares, penalty)):
        sums[index] += total(terms)


@helper
def measure(entries: Entries, count: int, mirror: Float, sums: Array) -> None:
    """`sums` gains the penalty and ⟨z, correlation⟩, and then holds two maxima.

    They are |correlation|/threshold, and the correlation's distance from the subdifferential.
    """
    _, _, value, _, correlation, threshold, _ = entries
    ratio = violation = zero = zeros(LANES)
    for i in range(0, count, LANES):
        z, pull, limit = load(zero, value, i), load(zero, correlation, i), load(zero, threshold, i)
        size, active = sized_lanes(pull, mirror), magnitude(pull - with_sign(limit, z))
        ratio = larger(size / limit, ratio)  # ignores 0/0
        violation = larger(where_positive(magnitude(z), active, size - limit), violation)
    penalty = inner = 0.0
    for i in range(count):  # the gap is these sums' small difference, so they need float64
        penalty += np.float64(abs(value[i])) * threshold[i]
        inner += np.float64(value[i]) * correlation[i]
    sums[0] += penalty
    sums[1] += inner
    sums[2] = max(sums[2], largest(ratio))
    sums[3] = max(sums[3], largest(violation))
