"""The diagonal majorizers of Lemmas 3.1 and 3.2, worked out in space."""

from itertools import combinations_with_replacement

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.bank import FilterBank
from cdlace.backends.cpu.canvas import Canvas
from cdlace.backends.cpu.kernels import overlaps, spectra
from cdlace.backends.cpu.kernels.runs import Runs
from cdlace.backends.cpu.runtime.simd import LANES, aligned_empty, aligned_zeros

_GROUPS = 12  # of filters, whose sums over non-zeros are separate tasks
_PANEL_BYTES = 22 * 2**20  # of cross-correlations held at once, unless the spectra take more anyway
_MAX_SPECTRA_BYTES = 2**30


def code_majorizer(bank: FilterBank) -> Array:
    """Lemma 3.2: M[k] = Σ_k′ ‖d_k ⋆ d_k′‖₁, the same at every position."""
    sums = np.zeros((bank.size, bank.count))
    overlaps.filter_overlaps(bank.size, bank.filters.ravel(), bank.table, bank.size, sums)
    return sums.sum(0)


def filter_majorizer(bank: FilterBank, codes: Runs) -> Array:
    """Lemma 3.1 without its λmax: M[k, s] = Σ_k′ Σ_s′ |c_kk′(s − s′)|, of shape (K, p, p).

    c_kk′ is the circular cross-correlation of codes k and k′, summed over the images.
    """
    counts, size = codes.moments(bank.count)[0].astype(np.int64), bank.size
    if _spectra_are_cheaper(bank, int(counts.sum())):
        sums = spectral_overlaps(bank, codes) * counts.any(0)
    else:
        sums = sparse_overlaps(bank, codes, counts)
    for _ in range(2):  # tap s sees the p lags from −s on, along each axis
        windows = sums[:size].copy()
        for lag in range(1, size):
            windows += sums[lag : lag + size]
        sums = windows.swapaxes(0, 1)
    return np.moveaxis(sums, 2, 0).astype(float, order="C")


def sparse_overlaps(bank: FilterBank, codes: Runs, counts: Array) -> Array:
    """A[Δ, k] = Σ_k′ |Σ_q z_k(q) z_k′(q + Δ)| for |Δ| < p, from pairs of non-zeros.

    `counts` is the number of non-zeros by strip and filter.
    """
    canvas, size, lags, count = bank.canvas, bank.size, 2 * bank.size - 1, int(counts.sum())
    starts, first_member = (np.concatenate([[0], counts.sum(axis).cumsum()]) for axis in (1, 0))
    key, position = np.zeros((2, count + LANES), np.uint32)
    value, member_value = np.zeros((2, count + LANES), np.float32)
    first = np.empty(canvas.positions + 1, np.uint32)
    first[-1], slots = count, first_member[:-1] + counts.cumsum(0) - counts
    listed = overlaps.NonZeros(key, value, first, position, member_value, first_member)
    overlaps.list_non_zeros(
        canvas.strips, codes, canvas.strip_edges, bank.width, starts, slots, listed
    )
    own = np.zeros((bank.count, size, lags), np.float32)
    mirrored = aligned_empty(min(_GROUPS, bank.count), size * lags, bank.width)
    overlaps.code_overlaps(len(mirrored), listed, canvas.row_below, canvas.pitch, own, mirrored)
    above = mirrored.sum(0).reshape(size, lags, -1)[:0:-1, ::-1, : bank.count]
    return np.concatenate([above, np.moveaxis(own, 0, 2)])


def _spectra_are_cheaper(bank: FilterBank, non_zeros: int) -> bool:
    canvas, images = bank.canvas, len(bank.canvas.shapes)
    height = int(np.diff(canvas.tops).max())
    if 4 * LANES * height * images * bank.width > _MAX_SPECTRA_BYTES:
        return False
    # Rough nanoseconds. Non-zeros cluster, which about doubles the number of pairs.
    pairs = non_zeros * (non_zeros / canvas.positions) * 1.2 * bank.size**2
    products = 0.005 * (bank.width + LANES) * (2 * images + 1.2 * bank.size)
    transforms = images * (1 + 0.007 * height)
    dense = height * canvas.pitch * bank.width * (products + transforms)
    return dense + 0.05 * non_zeros * canvas.pitch < pairs


def spectral_overlaps(bank: FilterBank, codes: Runs) -> Array:
    """What `sparse_overlaps` computes, by a product per frequency."""
    lags, blocks, rows = 2 * bank.size - 1, bank.width // LANES, _row_runs(bank.canvas, codes)
    pairs = np.array(list(combinations_with_replacement(range(blocks), 2)))
    budget = max(_PANEL_BYTES, 4 * LANES * bank.width * rows[..., 0].size)
    panels = min(len(pairs), -(-len(pairs) * 4 * (lags * LANES) ** 2 // budget))
    sums = np.zeros((lags * lags, blocks, LANES), np.float32)
    for panel in np.array_split(pairs, panels):
        by_row, by_column = np.empty((2, len(panel), lags * lags, LANES), np.float32)
        spectra.add_up_correlations(
            len(panel), _correlations(bank, codes, rows, panel), by_row, by_column
        )
        for index, (row, column) in enumerate(panel):
            sums[:, row] += by_row[index]
            if row != column:
                sums[:, column] += by_column[index, ::-1]
    return sums.reshape(lags, lags, -1)[..., : bank.count]


def _correlations(bank: FilterBank, codes: Runs, rows: Array, pairs: Array) -> Array:
    """c_kk′(Δ) for these pairs of blocks, in the layout of `spectra.add_correlations`."""
    size, pitch, height = bank.size, bank.canvas.pitch, int(np.diff(bank.canvas.tops).max())
    (images, half), first = rows.shape[:2], int(pairs.min())
    blocks = bank.width // LANES - first
    correlations = aligned_zeros(len(pairs), 4, (2 * size - 1) ** 2, 4 * LANES)
    room = aligned_empty(blocks * spectra.BAND * 2 * half * images * 2 * LANES)
    forward, down = _waves(height, half, range(half)), _inverse(height, size, range(half), 0.5)
    for start in range(0, pitch // 2 + 1, spectra.BAND):
        band = range(start, min(start + spectra.BAND, pitch // 2 + 1))
        shape = (blocks, len(band), 2, half, images * 2 * LANES)
        part = room[: np.prod(shape)].reshape(shape)
        cosines, sines = _waves(pitch, pitch, range(start, start + spectra.BAND))
        spectra.transform_rows(
            images * half, codes, rows, np.hstack([cosines, -sines]), first, part
        )
        spectra.transform_columns(blocks * len(band), *forward, part)
        across = _inverse(pitch, size, band, 1.0)
        spectra.add_correlations(len(pairs), pairs - first, part, down, across, correlations)
    return correlations


def _row_runs(canvas: Canvas, codes: Runs) -> Array:
    """(strip, first run, end run, first position) of the rows ±y of each image.

    All images get the tallest one's period. A row that is missing, or its own mirror, has no runs.
    """
    by_row = np.zeros((canvas.rows + 1, 4), np.int64)
    for strip, runs in enumerate(codes.counts):
        top, bottom = canvas.strip_edges[strip : strip + 2] // canvas.pitch
        origins = np.arange(top, bottom + 1) * canvas.pitch
        bounds = np.searchsorted(codes.position[strip, :runs], origins)
        by_row[top:bottom, 0] = strip
        by_row[top:bottom, 1:] = np.stack([bounds[:-1], bounds[1:], origins[:-1]], 1)
    heights = np.diff(canvas.tops)[:, None, None]
    y = np.arange(heights.max() // 2 + 1)
    both = np.stack([y, np.where(2 * y % heights.max(), -y % heights.max(), heights.max())], 1)
    return by_row[np.where(both < heights, canvas.tops[:-1, None, None] + both, -1)]


def _waves(
    length: int, count: int, frequencies: range, weight: Array | float = 1.0
) -> tuple[Array, Array]:
    """Cosines and sines of the DFT of `length`, as (`count` places, frequencies)."""
    waves = weight * np.exp(2j * np.pi * np.outer(np.arange(count), frequencies) / length)
    return waves.real.astype(np.float32), waves.imag.astype(np.float32)


def _inverse(length: int, lags: int, frequencies: range, scale: float) -> tuple[Array, Array]:
    """`_waves` for the inverse DFT, with each pair of frequencies ±f counted twice."""
    weight = scale * np.where(2 * np.array(frequencies) % length, 2, 1) / length
    return _waves(length, lags, frequencies, weight)
