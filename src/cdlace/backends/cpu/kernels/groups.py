"""The joint penalty t‖z_g‖₂ over groups of orthogonal filters at one position.

A group's codes are listed together or not at all, so every `group` codes in a row are one.
"""

import numpy as np

from cdlace.arrays import Array, Float
from cdlace.backends.cpu.kernels.atoms import atom_dot
from cdlace.backends.cpu.kernels.descent import (
    Details,
    Sweep,
    Window,
    add_seen_atom,
    start_sweep,
    visit,
)
from cdlace.backends.cpu.kernels.entries import Entries, sized
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.runtime.jit import helper
from cdlace.backends.cpu.runtime.team import strip_kernel


@helper
def _norm(values: Array, first: int, group: int, mirror: Float) -> float:
    """Of the part that the codes may follow."""
    squares = np.float32(0)
    for i in range(first, first + group):
        size = max(sized(values[i], mirror), np.float32(0))
        squares += size * size
    return np.sqrt(squares)


@helper
def pool(correlations: Array, group: int, mirror: Float, pooled: Array) -> None:
    """Write each group's norm in the place of its first filter."""
    for first in range(0, len(correlations) - group + 1, group):
        pooled[first] = _norm(correlations, first, group, mirror)


@helper
def measure(entries: Entries, count: int, group: int, mirror: Float, sums: Array) -> None:
    """`entries.measure`. Correlations become their group's norm, or infinite if it is in use."""
    _, _, value, previous, correlation, threshold, _ = entries
    for first in range(0, count, group):
        size, pull = _norm(value, first, group, mirror), _norm(correlation, first, group, mirror)
        limit, is_used = threshold[first], False
        sums[0] += np.float64(size) * limit
        sums[2], sums[3] = max(sums[2], pull / limit), max(sums[3], pull - limit)
        for i in range(first, first + group):
            sums[1] += np.float64(value[i]) * correlation[i]
            if value[i] != 0:
                sums[3] = max(sums[3], abs(correlation[i] - limit * value[i] / size))
            is_used |= (value[i] != 0) | (previous[i] != 0)
        for i in range(first, first + group):
            correlation[i] = np.inf if is_used else pull


@strip_kernel
def sweep(
    task: int,
    residual: Array,
    window: Window,
    codes: Runs,
    details: Details,
    how: Sweep,
    bank: tuple[Array, Array, Array],
    group: int,
) -> float:
    """`descent.sweep` by groups, each with the largest curvature of its members."""
    (atoms, extents, _), (strip, new) = bank, start_sweep(task, codes, how)
    offsets, filter_id = window.strips.offsets[strip], codes.filter_id[strip]
    targets, count, penalty = np.empty(group, np.float32), len(new) // group, 0.0
    for turn in range(count):
        first = np.int64(visit(turn, count, how.backward)) * group
        at, limit = details.position[strip, first], details.threshold[strip, first]
        origin, inverse = at * window.strips.channels, np.float32(0)
        for own in details.inverse[strip, first : first + group]:
            if own > 0 and (own < inverse or inverse == 0):
                inverse = own
        inverse *= how.relaxation
        for i in range(first, first + group):
            pull = atom_dot(residual, offsets, origin, atoms, extents, filter_id[i])
            target = new[i] + inverse * pull
            targets[i - first] = target if sized(target, how.mirror) > 0 and inverse > 0 else 0
        size = _norm(targets, 0, group, how.mirror)
        kept = max(size - limit * inverse, np.float32(0))
        for i in range(first, first + group):
            old, new[i] = new[i], targets[i - first] * (kept / size) if kept else 0
            if new[i] != old:
                add_seen_atom(residual, window, offsets, at, old - new[i], bank, filter_id[i], None)
        penalty += np.float64(kept) * limit
    return penalty if how.backward else 0.0
