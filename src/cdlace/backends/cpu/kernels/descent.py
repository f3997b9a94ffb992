"""Exact coordinate descent on ½‖residual‖² + Σ threshold·|z| over the listed codes.

The residual is zero outside the mask of observed pixels, and is kept up to date. A code's curvature
is its atom's squared norm inside that mask.
"""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.atoms import add_atom, atom_dot
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.kernels.vectors import inner
from cdlace.backends.cpu.runtime.jit import helper
from cdlace.backends.cpu.runtime.simd import LANES, fma, load, splat, store, zeros
from cdlace.backends.cpu.runtime.team import strip_kernel, team_kernel


class Details(NamedTuple):
    """What a sweep needs to know of each code, laid out like `Runs.value`."""

    position: Array
    threshold: Array
    inverse: Array  # of the curvature, or 0 for an atom that is never seen


class Window(NamedTuple):
    """The observed part of a canvas."""

    pitch: int
    mask: Array
    is_cut_off: Array  # for each position, whether an atom there may reach outside the mask


@team_kernel
def describe(
    strip: int,
    codes: Runs,
    thresholds: Array,
    window: Window,
    squares: tuple[Array, Array, Array],
    details: Details,
) -> None:
    """Fill in `details`. `squares` is the squared filters as (atoms, extents, sums)."""
    atoms, extents, sums = squares
    first, filter_id = codes.first[strip], codes.filter_id[strip]
    for run in range(codes.counts[strip]):
        at = codes.position[strip, run]
        for i in range(first[run], first[run + 1]):
            k = filter_id[i]
            curvature = sums[k]
            if window.is_cut_off[at]:
                curvature = atom_dot(window.mask, window.pitch, at, atoms, extents, k)
            details.position[strip, i] = at
            details.threshold[strip, i] = thresholds[min(at, len(thresholds) - 1), k]
            details.inverse[strip, i] = np.float32(1) / curvature if curvature > 1e-30 else 0


@helper
def start_sweep(task: int, codes: Runs, weight: float, backward: bool) -> tuple[int, Array]:
    """The task's strip and its new values, which take the place of `previous`.

    The way there starts from z + weight·(z − z⁻), and the way back retraces it.
    """
    strip = len(codes.counts) - 1 - task if backward else task
    old, new = codes.value[strip], codes.previous[strip, : codes.first[strip, codes.counts[strip]]]
    if not backward:
        for i in range(len(new)):
            new[i] = old[i] + np.float32(weight) * (old[i] - new[i])
    return strip, new


@helper
def finish_sweep(strip: int, new: Array, details: Details, backward: bool) -> float:
    """The strip's penalty, once its values are final."""
    if not backward:
        return 0.0
    sizes = np.empty(len(new), np.float32)
    for i in range(len(new)):
        sizes[i] = abs(new[i])
    return inner(sizes, details.threshold[strip])


@helper
def visit(turn: int, count: int, backward: bool) -> np.uint64:
    """Which of `count` codes has this turn.

    The list's halves alternate: neighbours share pixels, so each would wait for the one before.
    """
    turn = count - 1 - turn if backward else turn
    return np.uint64((turn >> 1) + (turn & 1) * ((count + 1) >> 1))


@helper
def minimiser(value: float, correlation: float, threshold: float, inverse: float) -> float:
    """S_{t/c}(z + correlation/c), for the curvature c = 1/inverse."""
    target = value + correlation * inverse
    excess = abs(target) - threshold * inverse
    return np.copysign(excess if (excess > 0) & (inverse > 0) else np.float32(0), target)


@strip_kernel
def sweep(
    task: int,
    residual: Array,
    window: Window,
    codes: Runs,
    details: Details,
    weight: float,
    backward: bool,
    bank: tuple[Array, Array, Array],
) -> float:
    """Minimise in each code in turn. The way back returns the penalty."""
    (atoms, extents, _), (pitch, mask, is_cut_off) = bank, window
    (_, height, width), zero = atoms.shape, zeros(LANES)
    strip, new = start_sweep(task, codes, weight, backward)
    position, filter_id = details.position[strip], codes.filter_id[strip]
    threshold, inverse = details.threshold[strip], details.inverse[strip]
    for turn in range(len(new)):
        i = visit(turn, len(new), backward)
        at, k, old = position[i], filter_id[i], new[i]
        correlation = atom_dot(residual, pitch, at, atoms, extents, k)
        new[i] = minimiser(old, correlation, threshold[i], inverse[i])
        if new[i] == old:
            continue
        scale = splat(zero, old - new[i])
        if not is_cut_off[at]:
            add_atom(residual, pitch, at, scale, atoms, extents, k)
            continue
        for column in range(0, extents[k, 1], LANES):
            for row in range(extents[k, 0]):
                pixel = at + column + row * pitch
                taps = load(zero, atoms, (k * height + row) * width + column)
                seen = taps * load(zero, mask, pixel)
                store(residual, pixel, fma(scale, seen, load(zero, residual, pixel)))
    return finish_sweep(strip, new, details, backward)
