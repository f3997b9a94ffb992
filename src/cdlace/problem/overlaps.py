"""The diagonal majorizers of Lemmas 3.1 and 3.2 for any shape, by the FFT."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from cdlace.arrays import Array
from cdlace.problem.geometry import Shape
from cdlace.threads import parallel_map


def overlap_sums(stacks: Sequence[Array], support: Shape) -> Array:
    """A[k, Δ] = Σ_k′ |c_kk′(Δ)| for the lags |Δ| < support.

    Each stack is (items, K, *grid), and c_kk′ is the sum over all items of the circular
    cross-correlation of their parts k and k′.
    """
    axes = tuple(range(-len(support), 0))
    spectra = [fft.rfftn(stack.astype(np.float32), axes=axes) for stack in stacks]

    def row(k: int) -> Array:
        total: Array | float = 0.0
        for stack, spectrum in zip(stacks, spectra, strict=True):
            grid, cross = stack.shape[2:], (spectrum[:, k, None].conj() * spectrum).sum(0)
            lags = np.ix_(*(np.arange(1 - p, p) % n for p, n in zip(support, grid, strict=True)))
            total += fft.irfftn(cross, grid, axes)[:, *lags]
        return np.abs(total).sum(0, dtype=float)

    return np.array(parallel_map(row, range(stacks[0].shape[1])))


def code_majorizer(filters: Array, support: Shape) -> Array:
    """Lemma 3.2: M[k] = Σ_k′ ‖d_k ⋆ d_k′‖₁, with the correlations summed over the channels."""
    by_channel = filters.reshape(len(filters), -1, *support).swapaxes(0, 1)
    padded = np.pad(by_channel, [(0, 0), (0, 0), *((0, p - 1) for p in support)])
    return overlap_sums([padded], support).reshape(len(filters), -1).sum(1)


def tap_sums(overlaps: Array, support: Shape) -> Array:
    """Lemma 3.1 from the codes' A[k, Δ]: along each axis, tap s sees the p lags from −s on."""
    for axis, size in enumerate(support, 1):
        windows = np.moveaxis(sliding_window_view(overlaps, size, axis), -1, 0)
        overlaps = sum(windows[1:], windows[0])
    return overlaps
