"""Coordinate descent on ½‖residual‖² + Σ threshold·|z| over the listed codes.

The residual is multiplied by the mask, which holds each value's weight from 0 to 1, and is kept up
to date. A code's curvature is its atom's squared norm under that mask.
"""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array, Float
from cdlace.backends.cpu.kernels.atoms import add_atom, atom_dot
from cdlace.backends.cpu.kernels.entries import sized
from cdlace.backends.cpu.kernels.runs import Runs, Strips
from cdlace.backends.cpu.kernels.vectors import inner
from cdlace.backends.cpu.runtime.jit import allocating, helper
from cdlace.backends.cpu.runtime.simd import LANES, aligned_scratch, fma, load, splat, store, zeros
from cdlace.backends.cpu.runtime.team import strip_kernel, team_kernel
from cdlace.backends.cpu.runtime.unrolling import Form, unrolled_add, unrolled_dot


class Details(NamedTuple):
    """What a sweep needs to know of each code, laid out like `Runs.value`."""

    position: Array
    threshold: Array
    inverse: Array  # of the curvature, or 0 for an atom that is never seen


class Window(NamedTuple):
    """The observed part of a canvas."""

    strips: Strips
    mask: Array
    is_cut_off: Array  # for each position, whether an atom there may meet a weight below 1


class Sweep(NamedTuple):
    """How to sweep."""

    weight: float  # of the extrapolation that it starts from
    relaxation: Float  # the share of each exact step that is taken
    mirror: Float  # as in `entries.sized`
    backward: bool
    is_repair: bool  # take every code as zero and keep none: that clips each correlation in turn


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
                offsets, origin = window.strips.offsets[strip], at * window.strips.channels
                curvature = atom_dot(window.mask, offsets, origin, atoms, extents, k)
            details.position[strip, i] = at
            details.threshold[strip, i] = thresholds[min(at, len(thresholds) - 1), k]
            details.inverse[strip, i] = np.float32(1) / curvature if curvature > 1e-30 else 0


@allocating
def start_sweep(task: int, codes: Runs, how: Sweep) -> tuple[int, Array]:
    """The task's strip and its new values, which take the place of `previous`.

    The way there starts from z + weight·(z − z⁻), and the way back retraces it.
    """
    strip = len(codes.counts) - 1 - task if how.backward else task
    old, new = codes.value[strip], codes.previous[strip, : codes.first[strip, codes.counts[strip]]]
    if how.is_repair:
        return strip, aligned_scratch(len(new))
    if not how.backward:
        for i in range(len(new)):
            new[i] = old[i] + np.float32(how.weight) * (old[i] - new[i])
    return strip, new


@allocating
def finish_sweep(strip: int, new: Array, details: Details, how: Sweep) -> float:
    """The strip's penalty, once its values are final."""
    if not how.backward:
        return 0.0
    sizes = aligned_scratch(len(new))
    for i in range(len(new)):
        sizes[i] = abs(new[i])
    return inner(sizes, details.threshold[strip])


@helper
def visit(turn: int, count: int, backward: bool) -> np.uint64:
    """Which of `count` codes has this turn.

    The list's quarters alternate: neighbours share pixels, so each would wait for the one before.
    """
    turn = count - 1 - turn if backward else turn
    part = turn & 3
    return np.uint64((turn >> 2) + part * (count >> 2) + min(part, count & 3))


@helper
def minimiser(
    value: float, correlation: float, threshold: float, inverse: Float, how: Sweep
) -> float:
    """S_{t/c}(z + correlation/c), for the curvature c = 1/(relaxation·inverse)."""
    inverse *= how.relaxation
    target = value + correlation * inverse
    excess = sized(target, how.mirror) - threshold * inverse
    return np.copysign(excess if (excess > 0) & (inverse > 0) else np.float32(0), target)


@helper
def add_seen_atom(
    residual: Array,
    window: Window,
    offsets: Array,
    at: int,
    amount: float,
    bank: tuple[Array, Array, Array],
    k: int,
    form: Form | None,
) -> None:
    """Add `amount` of filter k at position `at`, under the mask."""
    (atoms, extents, _), origin = bank, at * window.strips.channels
    if form is not None:
        atom, patch = (atoms, k * atoms[0].size, None), (residual, origin, offsets)
        if window.is_cut_off[at]:
            unrolled_add(form, atom, patch, amount, (window.mask, origin, offsets))
        else:
            unrolled_add(form, atom, patch, amount, None)
        return
    if not window.is_cut_off[at]:
        add_atom(residual, offsets, origin, amount, atoms, extents, k)
        return
    (_, height, width), scale = atoms.shape, splat(zeros(LANES), amount)
    for column in range(0, extents[k, 1], LANES):
        for row in range(extents[k, 0]):
            pixel = origin + column + offsets[row]
            taps = load(scale, atoms, (k * height + row) * width + column)
            seen = taps * load(scale, window.mask, pixel)
            store(residual, pixel, fma(scale, seen, load(scale, residual, pixel)))


@helper
def _correlation(
    residual: Array,
    offsets: Array,
    origin: int,
    bank: tuple[Array, Array, Array],
    k: int,
    form: Form | None,
) -> float:
    if form is not None:
        return unrolled_dot(form, (bank[0], k * bank[0][0].size, None), (residual, origin, offsets))
    return atom_dot(residual, offsets, origin, bank[0], bank[1], k)


@strip_kernel
def sweep(
    task: int,
    residual: Array,
    window: Window,
    codes: Runs,
    details: Details,
    how: Sweep,
    bank: tuple[Array, Array, Array],
    form: Form | None,
) -> float:
    """Minimise in each code in turn. The way back returns the penalty."""
    strip, new = start_sweep(task, codes, how)
    offsets, channels = window.strips.offsets[strip], window.strips.channels
    position, filter_id = details.position[strip], codes.filter_id[strip]
    threshold, inverse = details.threshold[strip], details.inverse[strip]
    for turn in range(len(new)):
        i = visit(turn, len(new), how.backward)
        at, k, old = position[i], filter_id[i], new[i]
        correlation = _correlation(residual, offsets, at * channels, bank, k, form)
        new[i] = minimiser(old, correlation, threshold[i], inverse[i], how)
        if form is not None or new[i] != old:  # a small atom costs less than a wrong guess here
            add_seen_atom(residual, window, offsets, at, old - new[i], bank, k, form)
    return finish_sweep(strip, new, details, how)
