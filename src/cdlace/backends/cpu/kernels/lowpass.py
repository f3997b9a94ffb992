"""The low-pass filter of a small image as four small matrix products.

The filter commutes with flipping either axis, so an image's four *quadrants* (even or odd down,
even or odd across) pass through it apart. That halves the products' cost, and gives the threads
tasks that are too short for SciPy's transforms to share.
"""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.product import matrix_product
from cdlace.backends.cpu.runtime.jit import allocating
from cdlace.backends.cpu.runtime.simd import LANES, aligned_scratch, load, store, zeros
from cdlace.backends.cpu.runtime.team import team_kernel


class Plan(NamedTuple):
    """A filter for one shape of image. The first index is the parity, or the quadrant."""

    shape: tuple[int, int]
    down: Array  # [parity, direction]: (frequency, row), and then its inverse
    across: Array  # (column, frequency) likewise, padded to whole vectors
    gain: Array


@allocating
def _rows(canvas: Array, pitch: int, origin: int, plan: Plan, y: int) -> tuple[Array, Array]:
    """An image's row y and its mirror."""
    height, width = plan.shape
    top, bottom = origin + y * pitch, origin + (height - 1 - y) * pitch
    return canvas[top : top + width], canvas[bottom : bottom + width]


@team_kernel
def filter_quadrants(
    task: int, canvas: Array, pitch: int, origins: Array, plan: Plan, out: Array
) -> None:
    """out[task] = quadrant task % 4 of the image at origins[task // 4], filtered."""
    (_, rows, columns), last, zero = out.shape, plan.shape[1] - 1, zeros(LANES)
    odd_down, odd_across = divmod(task % 4, 2)
    down, across, gain = plan.down[odd_down], plan.across[odd_across], plan.gain[task % 4]
    one, other = out[task], aligned_scratch(rows * columns).reshape(rows, columns)
    a, b = np.float32(1 - 2 * odd_down), np.float32(1 - 2 * odd_across)
    for y in range(rows):
        top, bottom = _rows(canvas, pitch, origins[task // 4], plan, y)
        for x in range(last // 2 + 1):
            mirror = np.uint64(last - x)
            other[y, x] = top[x] + a * bottom[x] + b * (top[mirror] + a * bottom[mirror])
    matrix_product(other, across[0], one)
    matrix_product(down[0], one, other)
    for at in range(0, other.size, LANES):
        store(one, at, load(zero, other, at) * load(zero, gain, at))
    matrix_product(down[1], one, other)
    matrix_product(other, across[1], one)


@team_kernel
def join_quadrants(
    image: int, quadrants: Array, pitch: int, origins: Array, plan: Plan, canvas: Array
) -> None:
    """Write the image at origins[image] from its quadrants."""
    parts, last = quadrants[4 * image : 4 * image + 4], plan.shape[1] - 1
    for y in range(parts.shape[1]):
        for side, line in enumerate(_rows(canvas, pitch, origins[image], plan, y)):
            a = np.float32(1 - 2 * side)
            for x in range(last // 2 + 1):
                line[x] = (
                    parts[0, y, x] + a * parts[2, y, x] + (parts[1, y, x] + a * parts[3, y, x])
                )
            for x in range((last + 1) // 2):
                even, odd = parts[0, y, x] + a * parts[2, y, x], parts[1, y, x] + a * parts[3, y, x]
                line[np.uint64(last - x)] = even - odd
