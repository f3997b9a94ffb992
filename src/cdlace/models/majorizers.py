"""The diagonal majorizers of Lemmas 3.1 and 3.2, worked out in space."""

from itertools import combinations_with_replacement

import numpy as np
from scipy import fft

from cdlace.arrays import Array
from cdlace.kernels import majorizers as kernels
from cdlace.kernels.simd import aligned_zeros, whole_vectors
from cdlace.operators.filterbank import FilterBank, Support
from cdlace.threads import parallel_map

_BLOCK = 32  # filters whose spectra are multiplied at once
_MAX_SPECTRA_BYTES = 2**30


def code_majorizer(bank: FilterBank) -> Array:
    """Lemma 3.2: M[k] = Σ_k′ ‖d_k ⋆ d_k′‖₁, the same at every position."""
    filters, table = bank.filters.ravel(), bank.table

    def overlaps(down: int) -> Array:
        block = aligned_zeros(bank.count, bank.width)
        return kernels.filter_overlaps(filters, table, bank.size, down, block)

    return np.sum(parallel_map(overlaps, range(bank.size)), axis=0)


def filter_majorizer(bank: FilterBank, support: Support, value: Array) -> Array:
    """Lemma 3.1 without its λmax: M[k, s] = Σ_k′ Σ_s′ |c_kk′(s − s′)|, of shape (K, p, p).

    c_kk′ is the circular cross-correlation of codes k and k′, summed over the images.
    """
    spectral = _spectra_are_cheaper(bank, int(np.count_nonzero(value)))
    overlaps = (spectral_overlaps if spectral else sparse_overlaps)(bank, support, value)
    size = bank.size
    # Tap s sees the p lags from −s on, along each axis.
    for axis in (1, 2):
        running = np.cumsum(np.moveaxis(overlaps, axis, 0), axis=0)
        windows = running[size - 1 :].copy()
        windows[1:] -= running[: size - 1]
        overlaps = np.moveaxis(windows, 0, axis)
    return overlaps


def sparse_overlaps(bank: FilterBank, support: Support, value: Array) -> Array:
    """A[k, Δ] = Σ_k′ |Σ_q z_k(q) z_k′(q + Δ)| for |Δ| < p, from pairs of non-zeros."""
    canvas, size, lags = bank.canvas, bank.size, 2 * bank.size - 1
    used = np.flatnonzero(value)
    position, channel, value = (array[used] for array in (*support, value))
    first = np.zeros(canvas.positions + 1, np.int64)
    np.cumsum(np.bincount(position, minlength=canvas.positions), out=first[1:])
    codes = (position, position * np.int64(bank.width) + channel, value, first)
    order = np.argsort(channel, kind="stable")
    edges = np.concatenate([[0], np.cumsum(np.bincount(channel, minlength=bank.count))]).tolist()
    heights = np.diff(canvas.tops)
    top, height = np.repeat(canvas.tops[:-1], heights), np.repeat(heights, heights)
    row_below = top + (np.arange(canvas.rows) - top + np.arange(size)[:, None]) % height
    own = np.zeros((bank.count, size, lags))

    def add_filters(filters: range) -> Array:
        block, mirrored = aligned_zeros(lags, bank.width), aligned_zeros(size * lags, bank.width)
        for k in filters:
            if edges[k] < edges[k + 1]:
                members = order[edges[k] : edges[k + 1]]
                kernels.sparse_code_overlaps(
                    members, codes, row_below, canvas.pitch, size, block, own[k], mirrored
                )
        return mirrored

    groups = [range(start, bank.count, 8) for start in range(8)]
    mirrored = np.sum(parallel_map(add_filters, groups), axis=0)[:, : bank.count]
    above = mirrored.T.reshape(own.shape)[:, :0:-1, ::-1]
    return np.concatenate([above, own], axis=1)


def _spectra_are_cheaper(bank: FilterBank, non_zeros: int) -> bool:
    images = len(bank.canvas.shapes)
    grid = int(np.diff(bank.canvas.tops).max()) * bank.canvas.pitch
    if 4 * images * grid * bank.width > _MAX_SPECTRA_BYTES:
        return False
    # Rough nanoseconds. Non-zeros cluster, which about doubles the number of pairs.
    pairs = non_zeros * (non_zeros / bank.canvas.positions) * 2 * bank.size**2
    spectra = grid * bank.width * (6 * images + 0.008 * bank.width * (2 * images + 1.5 * bank.size))
    return spectra < pairs


def spectral_overlaps(bank: FilterBank, support: Support, value: Array) -> Array:
    """What `sparse_overlaps` computes, by a product per frequency."""
    canvas, size, lags = bank.canvas, bank.size, 2 * bank.size - 1
    height, pitch = int(np.diff(canvas.tops).max()), canvas.pitch
    starts = range(0, bank.count, _BLOCK)
    counts = [min(_BLOCK, bank.count - start) for start in starts]
    image_edges = np.searchsorted(support.position, canvas.tops * pitch)

    def transform(block: int) -> Array:
        width = whole_vectors(counts[block])
        spectra = aligned_zeros(pitch // 2 + 1, height, 2 * len(canvas.shapes), width)
        for index, top in enumerate(canvas.tops[:-1].tolist()):
            codes = (a[image_edges[index] : image_edges[index + 1]] for a in (*support, value))
            dense = np.zeros((height * pitch, width), np.float32)
            kernels.densify(*codes, top * pitch, starts[block], dense)
            spectrum = fft.rfft2(dense.reshape(height, pitch, width), axes=(0, 1)).swapaxes(0, 1)
            spectra[:, :, 2 * index], spectra[:, :, 2 * index + 1] = spectrum.real, spectrum.imag
        return spectra

    spectra = parallel_map(transform, range(len(starts)))
    bases = (*_inverse_basis(height, size, 0.5), *_inverse_basis(pitch, size, 1.0))

    def overlap(blocks: tuple[int, int]) -> tuple[Array, Array]:
        column, row = blocks
        count, width = counts[row], spectra[column].shape[-1]
        half = count * width
        work = (
            aligned_zeros(2, 2 * count, width),
            aligned_zeros(2, height // 2 + 1, 2 * half),
            aligned_zeros(pitch // 2 + 1, 2 * size, 2 * half),
            aligned_zeros(4, size, half),
        )
        return kernels.spectral_code_overlaps(spectra[row], count, spectra[column], bases, work)

    pairs = list(combinations_with_replacement(range(len(starts)), 2))
    overlaps = np.zeros((bank.count, lags * lags))
    for (column, row), (by_row, by_column) in zip(pairs, parallel_map(overlap, pairs), strict=True):
        overlaps[starts[row] :][: counts[row]] += by_row.T
        if row != column:
            overlaps[starts[column] :][:_BLOCK] += by_column[::-1].T
    return overlaps.reshape(-1, lags, lags)


def _inverse_basis(length: int, lags: int, scale: float) -> tuple[Array, Array]:
    """Cosines and sines (lag, frequency ≥ 0) of the inverse DFT, each ± pair counted twice."""
    frequency = np.arange(length // 2 + 1)
    weight = scale * np.where(2 * frequency % length == 0, 1, 2) / length
    waves = weight * np.exp(2j * np.pi * np.outer(np.arange(lags), frequency) / length)
    return waves.real.astype(np.float32), waves.imag.astype(np.float32)
