"""Images and codes in one flat index space."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.kernels.vectors import zeros
from cdlace.backends.cpu.runtime.simd import LANES

MAX_POSITIONS = 2**31 - 1
_STRIP_POSITIONS = 4096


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
        # A strip is whole rows and no shorter than an atom's reach, so strips two apart share no
        # pixel. With an even number of them, taking them from the end also takes the odd first.
        count = self.rows // -(-max(reach, _STRIP_POSITIONS) // self.pitch)
        self.strips = max(1, count - count % 2)
        self.strip_edges = np.arange(self.strips + 1) * self.rows // self.strips * self.pitch

    @cached_property
    def row_below(self) -> Array:
        """[down, r] is the row that lies `down` under r, on its image's circular grid."""
        heights = np.diff(self.tops)
        top, height = np.repeat(self.tops[:-1], heights), np.repeat(heights, heights)
        return top + (np.arange(self.rows) - top + np.arange(self.filter_size)[:, None]) % height

    def zeros(self) -> Array:
        return zeros(self.size)

    def grid(self, flat: Array) -> Array:
        """A (rows, pitch, ...) view of an array that has an item per pixel or position."""
        return flat[: self.positions].reshape(self.rows, self.pitch, *flat.shape[1:])

    def image(self, flat: Array, index: int) -> Array:
        """A view of one image."""
        (height, width), top = self.shapes[index], self.tops[index] + self.margin
        return self.grid(flat)[top : top + height, self.margin : self.margin + width]

    def images(self, flat: Array) -> list[Array]:
        return [self.image(flat, index) for index in range(len(self.shapes))]

    def pack(self, images: Iterable[Array | float]) -> Array:
        """P_Bᵀ: the images on a zero canvas."""
        flat = self.zeros()
        for view, image in zip(self.images(flat), images, strict=True):
            view[...] = image
        return flat
