"""Images and codes in one flat index space."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.simd import LANES
from cdlace.threads import parallel_map

Result = TypeVar("Result")

MAX_POSITIONS = 2**31 - 1
_STRIP_POSITIONS = 8192


class Canvas:
    """Images stacked in one flat array, each with p − 1 zero rows above and zero columns before it.

    The code at position q has its atom on the pixels q + row·pitch + column, so the positions are
    the padded grids of the paper, n + p − 1 a side, and P_B only clears the margins.
    """

    def __init__(self, shapes: Sequence[tuple[int, ...]], filter_size: int) -> None:
        self.shapes = list(shapes)
        self.filter_size = filter_size
        self.margin = filter_size - 1
        self.pitch = max(width for _, width in shapes) + self.margin
        self.tops = np.cumsum([0, *(height + self.margin for height, _ in shapes)])
        self.rows = int(self.tops[-1])
        self.positions = self.rows * self.pitch
        reach = self.margin * self.pitch + filter_size + 3 * LANES
        self.size = self.positions + reach
        if self.size > MAX_POSITIONS:
            raise ValueError(f"the padded images hold over {MAX_POSITIONS:,} pixels; use fewer")
        # A strip is at least as long as an atom's reach, so strips two apart share no pixel.
        count = max(1, self.positions // max(reach, _STRIP_POSITIONS))
        if count > 4:
            count -= count % 4
        self.strip_edges = np.linspace(0, self.positions, count + 1).astype(np.int32)
        self.strips = [slice(*edges) for edges in pairwise(self.strip_edges.tolist())]

    def zeros(self) -> Array:
        return np.zeros(self.size, np.float32)

    def grid(self, flat: Array) -> Array:
        """A (rows, pitch, ...) view of an array that has an item per pixel or position."""
        return flat[: self.positions].reshape(self.rows, self.pitch, *flat.shape[1:])

    def images(self, flat: Array) -> list[Array]:
        """A view of each image."""
        inner = self.grid(flat)[self.margin :, self.margin :]
        return [
            inner[top : top + height, :width]
            for top, (height, width) in zip(self.tops.tolist(), self.shapes, strict=False)
        ]

    def pack(self, images: Iterable[Array | float]) -> Array:
        """P_Bᵀ: the images on a zero canvas."""
        flat = self.zeros()
        for view, image in zip(self.images(flat), images, strict=True):
            view[...] = image
        return flat

    def split(self, position: Array) -> list[slice]:
        """The part of a sorted list of positions that lies in each strip."""
        edges = np.searchsorted(position, self.strip_edges).tolist()
        return [slice(*pair) for pair in pairwise(edges)]

    @staticmethod
    def write_strips(function: Callable[[int], Result], count: int, reverse: bool = False) -> None:
        """Call `function` on even strips and then on odd ones, so that no two threads collide."""
        for parity in (1, 0) if reverse else (0, 1):
            parallel_map(function, range(parity, count, 2))
