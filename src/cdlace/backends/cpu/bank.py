"""The convolutional dictionary D as an operator between sparse codes and a canvas."""

from functools import cached_property

import numpy as np
from scipy import fft

from cdlace.arrays import Array
from cdlace.backends.cpu.canvas import Canvas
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
from cdlace.threads import parallel_map

# Multiplications per position and filter above which an FFT is the cheaper way to correlate.
_FFT_BREAK_EVEN = 400


class FilterBank:
    """Filters of shape (K, p, p) on a canvas, in the layouts that the kernels read."""

    def __init__(self, filters: Array, canvas: Canvas) -> None:
        self.filters = np.array(filters, np.float32, order="C")
        self.canvas = canvas
        self.count, self.size, _ = filters.shape
        self.width = whole_vectors(self.count)
        self.atoms = aligned_empty(self.count, self.size, whole_vectors(self.size))
        self.extents = np.empty((self.count, 2), np.int64)
        packed = aligned_empty(self.count, -(-(self.size**2) // atoms.PACK) * atoms.PACK)
        self.layouts = (self.atoms, self.extents, packed)
        atoms.lay_out(groups_of_lanes(self.count), self.filters, self.layouts)

    @cached_property
    def table(self) -> Array:
        """The filters as (taps, filters padded to whole vectors)."""
        table = aligned_zeros(self.size**2, self.width)
        table[:, : self.count] = self.filters.reshape(self.count, -1).T
        return table

    @cached_property
    def factors(self) -> separable.Factors | None:
        """The filters as columns times rows, if all are such and are large enough to gain."""
        return factorise(self.filters) if self.size > LANES else None

    def synthesize(self, codes: Runs, extrapolation: Array | float = 0.0) -> Array:
        """Σ_k d_k ⊛ (z_k + w_k(z_k − z_k⁻)) on the whole canvas, margins included."""
        image, weights = self.canvas.zeros(), np.full(self.count, extrapolation, np.float32)
        atoms.scatter(self.canvas.strips, image, self.canvas.pitch, codes, weights, self.layouts)
        return image

    def correlate(self, image: Array) -> Array:
        """Dᵀ image in full, as (positions, filters padded to whole vectors)."""
        canvas = self.canvas
        out = aligned_zeros(canvas.positions, self.width)
        if (given := self.correlate_by_shortcut(image)) is not None:
            out[:, : self.count] = given[:, : canvas.positions].T
            return out
        window = (self.size, canvas.pitch, self.size, 1)
        product.correlate(canvas.strips, canvas.strip_edges, image, window, self.table, out)
        return out

    def correlate_by_shortcut(self, image: Array) -> Array | None:
        """Dᵀ image as (filters, positions or more), if these filters allow a cheaper way."""
        if self.factors:
            out = aligned_empty(self.count, whole_vectors(self.canvas.positions))
            chunks = -(-out.shape[1] // separable.CHUNK)
            separable.correlate(chunks, image, self.canvas.pitch, self.factors, out)
            return out
        prefers_fft = self.size**2 * self.width > _FFT_BREAK_EVEN * self.count
        return self.correlate_by_fft(image) if prefers_fft else None

    @cached_property
    def _spectra(self) -> tuple[tuple[int, int], Array]:
        rows, pitch = self.canvas.rows, self.canvas.pitch
        shape = (fft.next_fast_len(rows, real=True), fft.next_fast_len(pitch, real=True))
        return shape, fft.fft(fft.rfft(self.filters, shape[1]), shape[0], axis=1).conj()

    def correlate_by_fft(self, image: Array) -> Array:
        """Dᵀ image as (filters, positions). The zero margins absorb the circular wrap."""
        shape, spectra = self._spectra
        rows, pitch = self.canvas.rows, self.canvas.pitch
        spectrum = fft.rfft2(self.canvas.grid(image), shape)
        out = np.empty((self.count, rows, pitch), np.float32)

        def fill(k: int) -> None:
            out[k] = fft.irfft2(spectra[k] * spectrum, shape, overwrite_x=True)[:rows, :pitch]

        parallel_map(fill, range(self.count))
        return out.reshape(self.count, -1)

    def correlate_codes(self, image: Array, codes: Runs) -> Array:
        """The adjoint of filters ↦ Σ_k d_k ⊛ z_k, applied to `image`: shape (K, p, p)."""
        # Pieces of about equal length bound the float32 rounding and ignore the thread count.
        running = np.cumsum(codes.lengths())
        pieces = min(len(running), 32, 4 + 2 * int(running[-1] >> 16))
        bounds = np.searchsorted(running, np.arange(pieces + 1) * (running[-1] / pieces), "right")
        bounds[-1] = len(running)
        sums = aligned_empty(pieces, *self.atoms.shape)
        atoms.gather(pieces, image, self.canvas.pitch, codes, bounds, sums)
        return np.ascontiguousarray(sums.sum(0)[..., : self.size])
