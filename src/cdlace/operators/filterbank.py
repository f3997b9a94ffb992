"""The convolutional dictionary D as an operator between sparse codes and a canvas."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft

from cdlace.arrays import Array
from cdlace.kernels import atoms, product
from cdlace.kernels.simd import aligned_zeros, whole_vectors
from cdlace.operators.canvas import Canvas
from cdlace.threads import parallel_map

MAX_FILTERS = 4096
MAX_FILTER_SIZE = 128
# Multiplications per position and filter above which an FFT is the cheaper way to correlate.
_FFT_BREAK_EVEN = 400


class Support(NamedTuple):
    """Where a list of codes lies: canvas positions (int32, sorted) and filters (int16)."""

    position: Array
    channel: Array

    @classmethod
    def empty(cls) -> "Support":
        return cls(np.empty(0, np.int32), np.empty(0, np.int16))


class FilterBank:
    """Filters of shape (K, p, p) on a canvas, in the layouts that the kernels read."""

    def __init__(self, filters: Array, canvas: Canvas) -> None:
        self.filters = np.array(filters, np.float32, order="C")
        self.canvas = canvas
        self.count, self.size, _ = filters.shape
        self.width = whole_vectors(self.count)
        self.atoms = self._empty_atoms()
        self.atoms[:, :, : self.size] = self.filters
        self.prefers_fft = self.size**2 * self.width > _FFT_BREAK_EVEN * self.count

    def _empty_atoms(self) -> Array:
        return aligned_zeros(self.count, self.size, whole_vectors(self.size))

    @cached_property
    def extents(self) -> Array:
        """The rows and columns of each filter up to its last non-zero tap."""
        if self.filters[:, -1, -1].all():
            return np.full((self.count, 2), self.size)
        used, lengths = self.filters != 0, np.arange(1, self.size + 1)
        return np.stack([(used.any(axis) * lengths).max(1) for axis in (2, 1)], axis=1)

    @cached_property
    def table(self) -> Array:
        """The filters as (taps, filters padded to whole vectors)."""
        table = aligned_zeros(self.size**2, self.width)
        table[:, : self.count] = self.filters.reshape(self.count, -1).T
        return table

    def synthesize(self, support: Support, value: Array) -> Array:
        """Σ_k d_k ⊛ z_k on the whole canvas, margins included."""
        image, parts = self.canvas.zeros(), self.canvas.split(support.position)

        def add_strip(strip: int) -> None:
            codes = (array[parts[strip]] for array in (*support, value))
            patch = aligned_zeros(self.atoms[0].size)
            atoms.scatter(image, self.canvas.pitch, *codes, self.atoms, self.extents, patch)

        self.canvas.write_strips(add_strip, len(parts))
        return image

    def correlate_at(self, image: Array, support: Support) -> Array:
        """Dᵀ image on `support` only."""
        out = np.empty(len(support.position), np.float32)

        def fill(part: slice) -> None:
            where = (array[part] for array in support)
            atoms.correlate_at(
                image, self.canvas.pitch, *where, self.atoms, self.extents, out[part]
            )

        parallel_map(fill, self.canvas.split(support.position))
        return out

    def correlate(self, image: Array) -> Array:
        """Dᵀ image in full, as (positions, filters padded to whole vectors)."""
        out = aligned_zeros(self.canvas.positions, self.width)
        if self.prefers_fft:
            out[:, : self.count] = self.correlate_by_fft(image).T
            return out

        def fill(strip: slice) -> None:
            corners = np.arange(strip.start, strip.stop)
            window = (self.size, self.canvas.pitch, self.size, 1)
            product.window_product(image, corners, window, self.table, self.size, out[strip])

        parallel_map(fill, self.canvas.strips)
        return out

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

    def correlate_codes(self, image: Array, support: Support, value: Array) -> Array:
        """The adjoint of filters ↦ Σ_k d_k ⊛ z_k, applied to `image`: shape (K, p, p)."""

        def gather(part: slice) -> Array:
            sums = self._empty_atoms()
            atoms.gather(image, self.canvas.pitch, *(a[part] for a in (*support, value)), sums)
            return sums[:, :, : self.size]

        # Pieces of a fixed length bound the float32 rounding and ignore the thread count.
        count = len(value)
        length = max(16384, -(-count // 64))
        pieces = [slice(start, start + length) for start in range(0, max(count, 1), length)]
        return np.array(parallel_map(gather, pieces), np.float64).sum(axis=0)
