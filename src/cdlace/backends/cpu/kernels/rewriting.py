"""Rewrites a strip's list in place, with a way back for when it runs out of room."""

import numpy as np

from cdlace.arrays import Array, Float
from cdlace.backends.cpu.kernels.entries import Entries, sized
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.runtime.jit import allocating, helper


@helper
def _copy(source: Array, target: Array, count: int) -> None:
    for i in range(count):  # a slice assignment is slower, and slow to compile
        target[i] = source[i]


@helper
def _copy_strip(source: Runs, strip: int, target: Runs, row: int) -> None:
    runs = target.counts[row] = source.counts[strip]
    length = source.first[strip, runs]
    _copy(source.position[strip], target.position[row], runs)
    _copy(source.first[strip], target.first[row], runs + 1)
    _copy(source.filter_id[strip], target.filter_id[row], length)
    _copy(source.value[strip], target.value[row], length)
    _copy(source.previous[strip], target.previous[row], length)


@allocating
def set_aside(codes: Runs, strip: int) -> Runs:
    """Empty the strip, and return what it held, with room for one more position."""
    runs = codes.counts[strip]
    length = codes.first[strip, runs]
    old = Runs(
        np.empty(1, np.int64),
        np.empty((1, runs + 1), np.uint32),
        np.empty((1, runs + 1), np.uint32),
        np.empty((1, length), np.uint16),
        np.empty((1, length), np.float32),
        np.empty((1, length), np.float32),
    )
    _copy_strip(codes, strip, old, 0)
    codes.counts[strip] = 0
    return old


@helper
def has_room(codes: Runs, strip: int, count: np.int64) -> bool:
    return codes.first[strip, codes.counts[strip]] + count <= codes.value.shape[1]


@helper
def put_back(old: Runs, codes: Runs, strip: int, edges: Array, slack: Array) -> None:
    """Undo a rewrite. The slack that it had begun to renew is void."""
    _copy_strip(old, 0, codes, strip)
    for position in range(edges[strip, 0], edges[strip, 1]):
        slack[position] = -1


@helper
def append(
    entries: Entries, count: int, near: Float, mirror: Float, codes: Runs, strip: int, slack: Array
) -> None:
    """Add to the strip the entries that are not at rest, and take the others into the slack."""
    position, first, runs = (
        codes.position[strip],
        codes.first[strip],
        np.uint64(codes.counts[strip]),
    )
    filter_id, value, previous = codes.filter_id[strip], codes.value[strip], codes.previous[strip]
    length, last = np.uint64(first[runs]), np.int64(-1)  # a batch never splits a run
    for i in range(count):
        at, limit = entries.position[i], entries.threshold[i]
        size = sized(entries.correlation[i], mirror)
        if (entries.value[i] != 0) | (entries.previous[i] != 0) | (size > near * limit):
            position[runs], first[runs] = at, length
            filter_id[length], value[length] = entries.filter_id[i], entries.value[i]
            previous[length] = entries.previous[i]
            runs, length, last = runs + np.uint64(at != last), length + np.uint64(1), np.int64(at)
        else:
            slack[at] = min(slack[at], limit - size)
    codes.counts[strip], first[runs] = runs, length
