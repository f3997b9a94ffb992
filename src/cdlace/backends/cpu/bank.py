"""The convolutional dictionary D as an operator between sparse codes and a canvas."""

import math
from functools import cached_property, partial

import numpy as np
from scipy import fft

from cdlace.arrays import Array
from cdlace.backends.cpu.canvas import Canvas, Sheet
from cdlace.backends.cpu.factors import factorise
from cdlace.backends.cpu.kernels import atoms, product, separable
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.runtime.simd import (
    LANES,
    aligned_empty,
    aligned_zeros,
    groups_of_lanes,
    whole_vectors,
)
from cdlace.problem.geometry import Shape
from cdlace.threads import parallel_map, thread_count

# Multiplications per position and filter above which an FFT is the cheaper way to correlate.
_FFT_BREAK_EVEN = 400


class FilterBank:
    """Filters of shape (K, *geometry.filter_shape) on a canvas, in the layouts of the kernels."""

    def __init__(self, filters: Array, canvas: Canvas) -> None:
        self.filters = np.array(filters, np.float32, order="C")
        self.canvas, self.count, length = canvas, len(filters), canvas.strips.length
        self.width = whole_vectors(self.count)
        by_channel = self.filters.reshape(self.count, canvas.channels, -1)
        self._rows = np.ascontiguousarray(by_channel.swapaxes(1, 2)).reshape(self.count, -1, length)
        shape = (*self._rows.shape[:2], whole_vectors(length))
        self.shiftable = aligned_empty(LANES + math.prod(shape))  # zeros, and then the atoms
        self.shiftable[:LANES], self.atoms = 0, self.shiftable[LANES:].reshape(shape)
        self.extents = np.empty((self.count, 2), np.int64)
        packed = aligned_empty(self.count, -(-self._rows[0].size // atoms.PACK) * atoms.PACK)
        self.layouts = (self.atoms, self.extents, packed)
        atoms.lay_out(groups_of_lanes(self.count), self._rows, self.layouts)

    @cached_property
    def table(self) -> Array:
        """The filters as (taps, filters padded to whole vectors)."""
        table = aligned_zeros(self._rows[0].size, self.width)
        table[:, : self.count] = self._rows.reshape(self.count, -1).T
        return table

    @cached_property
    def factors(self) -> separable.Factors | None:
        """The filters as columns times rows, if all are such and are large enough to gain."""
        is_large = self.canvas.is_plane and self.filters.ndim == 3 and len(self.filters[0]) > LANES
        return factorise(self.filters) if is_large else None

    def synthesize(self, codes: Runs, extrapolation: Array | float = 0.0) -> Array:
        """Σ_k d_k ⊛ (z_k + w_k(z_k − z_k⁻)) on the whole canvas, margins included."""
        canvas, weights = self.canvas, np.full(self.count, extrapolation, np.float32)
        image = canvas.zeros()
        atoms.scatter(canvas.strip_count, image, canvas.strips, codes, weights, self.layouts)
        return image

    def correlate(self, image: Array) -> Array:
        """Dᵀ image in full, as (positions, filters padded to whole vectors)."""
        canvas = self.canvas
        out = aligned_zeros(canvas.positions, self.width)
        if (given := self.correlate_by_shortcut(image)) is not None:
            out[:, : self.count] = given[:, : canvas.positions].T
        else:
            product.correlate(canvas.strip_count, canvas.strips, image, self.table, out)
        return out

    def correlate_by_shortcut(self, image: Array) -> Array | None:
        """Dᵀ image as (filters, positions or more), if these filters allow a cheaper way."""
        if self.factors:
            out = aligned_empty(self.count, whole_vectors(self.canvas.positions))
            chunks = -(-out.shape[1] // separable.CHUNK)
            separable.correlate(chunks, image, self.canvas.pitch(), self.factors, out)
            return out
        channels = self.canvas.channels
        transforms = self.count + (channels - 1) * (1 + self.count / 4)
        prefers_fft = self.filters[0].size * self.width > _FFT_BREAK_EVEN * transforms
        return self.correlate_by_fft(image) if prefers_fft else None

    @cached_property
    def _spectra(self) -> list[tuple[Shape, Array]]:
        """For each sheet, the transform's shape and the adjoints as (K, channels, frequencies)."""
        by_channel = self.filters.reshape(self.count, -1, *self.canvas.geometry.support)
        grids = (sheet.grid for sheet in self.canvas.sheets)
        shapes = [tuple(fft.next_fast_len(side, real=True) for side in grid) for grid in grids]
        return [(s, fft.rfftn(by_channel, s, workers=thread_count()).conj()) for s in shapes]

    def correlate_by_fft(self, image: Array) -> Array:
        """Dᵀ image as (filters, positions). The zero margins absorb the circular wrap."""
        out = np.zeros((self.count, self.canvas.positions), np.float32)

        def fill(sheet: Sheet, shape: Shape, adjoints: Array, spectrum: Array, k: int) -> None:
            found = fft.irfftn((adjoints[k] * spectrum).sum(0), shape, overwrite_x=True)
            out[k, sheet.positions].reshape(sheet.grid)[...] = found[*map(slice, sheet.grid)]

        for sheet, (shape, adjoints) in zip(self.canvas.sheets, self._spectra, strict=True):
            spectrum = fft.rfftn(self.canvas.sheet(image, sheet), shape, workers=thread_count())
            parallel_map(partial(fill, sheet, shape, adjoints, spectrum), range(self.count))
        return out

    def correlate_codes(self, image: Array, codes: Runs) -> Array:
        """The adjoint of filters ↦ Σ_k d_k ⊛ z_k, applied to `image`, in the filters' shape."""
        # Pieces of about equal length bound the float32 rounding and ignore the thread count.
        running, strips = np.cumsum(codes.lengths()), self.canvas.strips
        pieces = min(len(running), 32, 4 + 2 * int(running[-1] >> 16))
        bounds = np.searchsorted(running, np.arange(pieces + 1) * (running[-1] / pieces), "right")
        bounds[-1] = len(running)
        sums = aligned_empty(pieces, *self.atoms.shape)
        atoms.gather(pieces, image, strips, codes, bounds, sums)
        taps = sums.sum(0)[..., : strips.length].reshape(self.count, -1, strips.channels)
        return np.ascontiguousarray(taps.swapaxes(1, 2)).reshape(self.filters.shape)
