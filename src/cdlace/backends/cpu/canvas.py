"""Signals and codes in one flat index space."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cdlace.arrays import Array, last_axes
from cdlace.backends.cpu.kernels.runs import Strips
from cdlace.backends.cpu.kernels.vectors import zeros
from cdlace.backends.cpu.runtime.simd import LANES
from cdlace.problem.geometry import Geometry, Shape

MAX_VALUES = 2**31 - 1
_STRIP_POSITIONS = 4096


class Sheet(NamedTuple):
    """Code grids that differ only along their first axis, stacked along it."""

    start: int
    grid: Shape

    @property
    def positions(self) -> slice:
        return slice(self.start, self.start + math.prod(self.grid))

    @property
    def strides(self) -> Array:
        return np.cumprod([1, *self.grid[:0:-1]])[::-1]


class Canvas:
    """All signals in one flat array, each with p − 1 zeros before it along every axis.

    The positions are the padded grids of the paper, n + p − 1 a side, so P_B only clears the
    margins. A position's channels lie together. An atom is some *rows*, each a stretch of the array
    along the last axis, at offsets from its position that depend on the sheet.
    """

    def __init__(self, geometry: Geometry) -> None:
        self.geometry, self.channels = geometry, math.prod(geometry.channels)
        support, kinds = geometry.support, dict[Shape, list[int]]()
        self._grids = [geometry.code_shape(index) for index in range(len(geometry.shapes))]
        for index, grid in enumerate(self._grids):
            kinds.setdefault(grid[1:], []).append(index)
        self.starts = np.zeros(len(self._grids), np.int64)
        self.sheets, edges, offsets, end = list[Sheet](), list[Any](), list[Array](), 0
        row_starts = np.indices((*support[:-1], 1)).reshape(len(support), -1)
        for across, members in kinds.items():
            tops, pitch = np.cumsum([0, *(self._grids[i][0] for i in members)]), math.prod(across)
            sheet = Sheet(end, (int(tops[-1]), *across))
            self.starts[members], rows = end + tops[:-1] * pitch, sheet.strides @ row_starts
            reach = int(rows[-1]) + support[-1] + 3 * LANES
            # A strip is no shorter than an atom's reach, so strips two apart share no pixel.
            count = sheet.grid[0] // -(-max(reach, _STRIP_POSITIONS) // pitch)
            count = max(1, count - count % 2)
            edges += pairwise(end + np.arange(count + 1) * sheet.grid[0] // count * pitch)
            offsets += [rows * self.channels] * count
            self.sheets.append(sheet)
            self.positions, end = sheet.positions.stop, sheet.positions.stop + reach
        if len(edges) > 1 and len(edges) % 2:
            # With an even number of strips, taking them from the end also takes the odd first.
            edges.append((self.positions, self.positions))
            offsets.append(offsets[-1])
        self.size = end * self.channels
        if self.size > MAX_VALUES:
            raise ValueError(
                f"the padded signals hold over {MAX_VALUES:,} values; use fewer, or batch_size"
            )
        length = support[-1] * self.channels
        self.strips = Strips(np.array(edges), np.array(offsets), length, self.channels)
        self.strip_count = len(edges)

    @cached_property
    def is_plane(self) -> bool:
        """Whether this is one sheet under square filters, which has the most shortcuts."""
        support = self.geometry.support
        return len(self.sheets) == 1 and support == (support[0],) * 2

    def pitch(self, signal: int = 0) -> int:
        return self._grids[signal][-1]

    def positions_of(self, places: Array) -> Array:
        signal, within = self.geometry.locate(places)
        return self.starts[signal] + within

    def places_of(self, positions: Array) -> Array:
        order, firsts = np.argsort(self.starts), self.geometry.first_places()[:-1]
        signal = order[np.searchsorted(self.starts[order], positions, "right") - 1]
        return positions + (firsts - self.starts)[signal]

    def zeros(self) -> Array:
        return zeros(self.size)

    def _block(self, flat: Array, start: int, grid: Shape) -> Array:
        values = flat[start * self.channels : (start + math.prod(grid)) * self.channels]
        if not self.geometry.channels:
            return values.reshape(grid)
        return np.moveaxis(values.reshape(*grid, self.channels), -1, 0)

    def sheet(self, flat: Array, sheet: Sheet) -> Array:
        """A view of a sheet with its margins, the channels first."""
        return self._block(flat, *sheet)

    def image(self, flat: Array, index: int) -> Array:
        """A view of one signal."""
        inside = (slice(p - 1, None) for p in self.geometry.support)
        return self._block(flat, int(self.starts[index]), self._grids[index])[last_axes(inside)]

    def images(self, flat: Array) -> list[Array]:
        return [self.image(flat, index) for index in range(len(self._grids))]

    def pack(self, images: Iterable[Array | float]) -> Array:
        """P_Bᵀ: the signals on a zero canvas."""
        flat = self.zeros()
        for view, image in zip(self.images(flat), images, strict=True):
            view[...] = image
        return flat
