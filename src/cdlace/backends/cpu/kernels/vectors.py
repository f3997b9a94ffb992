"""Float32 vector arithmetic that NumPy would do in several passes, or on one thread."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.runtime.jit import allocating
from cdlace.backends.cpu.runtime.simd import aligned_empty
from cdlace.backends.cpu.runtime.team import team_kernel

_CHUNK = 8192


def _chunks(array: Array) -> int:
    return -(-len(array) // _CHUNK)


@allocating
def _part(array: Array, chunk: int) -> Array:
    return array[chunk * _CHUNK : (chunk + 1) * _CHUNK]


@allocating
def inner(left: Array, right: Array) -> float:
    """⟨left, right⟩, summed in float64 in an order that no machine changes."""
    sums, whole = np.zeros(32), len(left) // 32 * 32
    for start in range(0, whole, 32):
        for lane in range(32):
            at = np.uint64(start + lane)
            sums[lane] += np.float64(left[at]) * np.float64(right[at])
    total = 0.0
    for rest in range(whole, len(left)):
        total += np.float64(left[rest]) * np.float64(right[rest])
    for lane in range(32):
        total += sums[lane]
    return total


@team_kernel
def _clear(chunk: int, array: Array) -> None:
    array = _part(array, chunk)
    for at in range(len(array)):
        array[at] = 0


def zeros(size: int) -> Array:
    """Float32 zeros, each part in the cache of the thread that is likely to use it."""
    array = aligned_empty(size)
    _clear(_chunks(array), array)
    return array


@team_kernel
def _dot(chunk: int, left: Array, right: Array) -> float:
    return inner(_part(left, chunk), _part(right, chunk))


def dot(left: Array, right: Array) -> float:
    """⟨left, right⟩."""
    return _dot(_chunks(left), left, right)


@team_kernel
def _add_difference(
    chunk: int, base: Array, weight: float, plus: Array, minus: Array, out: Array
) -> None:
    base, plus, minus = _part(base, chunk), _part(plus, chunk), _part(minus, chunk)
    out, scale = _part(out, chunk), np.float32(weight)
    for at in range(len(out)):
        out[at] = base[at] + scale * (plus[at] - minus[at])


def add_difference(base: Array, weight: float, plus: Array, minus: Array) -> Array:
    """base + weight·(plus − minus)."""
    out = aligned_empty(len(base))
    _add_difference(_chunks(out), base, float(weight), plus, minus, out)
    return out


def extrapolate(current: Array, previous: Array, weight: float) -> Array:
    """current + weight·(current − previous)."""
    return add_difference(current, weight, current, previous)


@team_kernel
def _masked_difference(chunk: int, left: Array, right: Array, mask: Array) -> float:
    left, right, mask = _part(left, chunk), _part(right, chunk), _part(mask, chunk)
    for at in range(len(right)):
        right[at] = (left[at] - right[at]) * mask[at]
    return inner(right, right)


def masked_difference(left: Array, right: Array, mask: Array) -> float:
    """Overwrite `right` with (left − right)·mask, and return its squared norm."""
    return _masked_difference(_chunks(left), left, right, mask)


@team_kernel
def _dot_of_differences(chunk: int, a: Array, b: Array, c: Array, d: Array) -> float:
    a, b, c, d = _part(a, chunk), _part(b, chunk), _part(c, chunk), _part(d, chunk)
    left, right = np.empty(len(a), np.float32), np.empty(len(a), np.float32)
    for at in range(len(a)):
        left[at], right[at] = a[at] - b[at], c[at] - d[at]
    return inner(left, right)


def dot_of_differences(a: Array, b: Array, c: Array, d: Array) -> float:
    """⟨a − b, c − d⟩."""
    return _dot_of_differences(_chunks(a), a, b, c, d)
