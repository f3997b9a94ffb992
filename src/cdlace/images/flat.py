"""Pixels that are exactly alike, which no noise would leave so."""

import numpy as np
from scipy import ndimage

from cdlace.arrays import Array

_FLAT_SIDE = 11  # more than a JPEG block
_DRAWN_LEVELS = 8
_PAPER_SHARE, _INK_CONTRAST = 0.25, 0.15


def _like_neighbours(layers: Array) -> Array:
    same, corner = np.zeros(layers.shape[:2], bool), layers[:-1, :-1]
    same[:-1, :-1] = ((corner == layers[1:, :-1]) & (corner == layers[:-1, 1:])).all(2)
    return same


def flat_regions(layers: Array) -> Array:
    """The pixels of (rows, columns, channels) in squares of one value: paper, or padding."""
    same = _like_neighbours(layers)
    if same.sum() < _FLAT_SIDE**2:
        return np.zeros_like(same)
    centres = ndimage.minimum_filter(same, _FLAT_SIDE, mode="constant")
    return ndimage.maximum_filter(centres, _FLAT_SIDE + 1, mode="constant")


def is_drawn(layers: Array) -> bool:
    """Whether it is text, line art or a dither: a few levels, or strong strokes on bare paper."""
    if layers.size <= 8 * _DRAWN_LEVELS:
        return False
    if len(np.unique(layers.ravel()[:: 1 + layers.size // 500])) <= _DRAWN_LEVELS:
        levels = np.unique(layers).astype(float)
        if len(levels) > 2 and np.nanmin(np.diff(levels), initial=np.inf) == 1:
            return False  # photon counts
        if len(levels) <= _DRAWN_LEVELS:
            return True
    same = _like_neighbours(layers)
    if same.mean() < _PAPER_SHARE or np.mean(same, where=~flat_regions(layers)) < _PAPER_SHARE:
        return False
    jumps = abs(np.diff(layers.astype(float), axis=1))
    return bool(np.median(jumps[jumps > 0]) > _INK_CONTRAST * np.nanmax(jumps))


def is_mask(plane: Array, sigma: float) -> bool:
    """Whether a plane with this apparent noise is only flat areas, edges and ramps, as alpha is."""
    rounding = 0.5 * np.array_equal(plane, np.rint(plane))
    if sigma <= max(rounding, 1e-3 * np.ptp(np.quantile(plane, [0.01, 0.99]))):
        return True
    return bool(ndimage.minimum_filter(~_like_neighbours(plane[..., None]), 5).mean() < 0.02)
