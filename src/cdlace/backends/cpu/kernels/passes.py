"""The two dense passes over a strip: the paper's proximal step, and a working set's admission.

Each rewrites the list of strips[task], fills sums[strip], strikes the strip from `strips` by a −1,
and returns how many positions it correlated in full. A strip without room is left as it was.
"""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels import groups
from cdlace.backends.cpu.kernels.entries import Proximal, measure, shrink
from cdlace.backends.cpu.kernels.merge import Merge, Scene, is_unfinished, next_entries, start_merge
from cdlace.backends.cpu.kernels.rewriting import append, has_room, put_back, set_aside
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.runtime.jit import helper
from cdlace.backends.cpu.runtime.team import team_kernel

_NEAR = 0.98  # in a working set, a zero code this close to its threshold is likely to come back


@helper
def _finish(task: int, strips: Array, merge: Merge, own_sums: Array, sums: Array) -> float:
    for index in range(len(own_sums)):  # written once, since strips share these cache lines
        sums[strips[task], index] = own_sums[index]
    strips[task] = -1
    return float(merge.place[3])


@team_kernel
def proximal(
    task: int, strips: Array, scene: Scene, codes: Runs, sums: Array, step: Proximal
) -> float:
    """Admit every violator, and apply `shrink`."""
    strip, own_sums = strips[task], np.zeros(sums.shape[1])
    merge = start_merge(scene, strip, set_aside(codes, strip))
    while is_unfinished(merge):
        count, _ = next_entries(scene, merge, False, None)
        if not has_room(codes, strip, count):
            put_back(merge.listed, codes, strip, scene.strips.edges, scene.slack)
            return 0.0
        shrink(merge.entries, count, step, scene.mirror, own_sums)
        append(merge.entries, count, np.float32(np.inf), scene.mirror, codes, strip, scene.slack)
    return _finish(task, strips, merge, own_sums, sums)


@team_kernel
def admission(
    task: int, strips: Array, scene: Scene, codes: Runs, sums: Array, group: int | None, keeps: bool
) -> float:
    """Admit each position's worst violator, and apply `measure`."""
    near = np.float32(-1 if keeps else _NEAR)
    strip, own_sums = strips[task], np.zeros(sums.shape[1])
    merge = start_merge(scene, strip, set_aside(codes, strip))
    while is_unfinished(merge):
        count, worst = next_entries(scene, merge, True, group)
        if not has_room(codes, strip, count):
            put_back(merge.listed, codes, strip, scene.strips.edges, scene.slack)
            return 0.0
        own_sums[2] = max(own_sums[2], worst)
        if group is None:
            measure(merge.entries, count, scene.mirror, own_sums)
        else:
            groups.measure(merge.entries, count, group, scene.mirror, own_sums)
        append(merge.entries, count, near, scene.mirror, codes, strip, scene.slack)
    return _finish(task, strips, merge, own_sums, sums)
