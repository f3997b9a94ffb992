"""Filters to start from."""

from collections.abc import Sequence

import numpy as np

from cdlace.arrays import Array, last_axes
from cdlace.backends.protocol import Signal, Space
from cdlace.problem.geometry import Shape, norms


def noise_filters(count: int, shape: Shape, random: np.random.Generator) -> Array:
    """The authors' start: normalised Gaussian noise."""
    filters = random.standard_normal((count, *shape))
    return filters / norms(filters)


def patch_at(signal: Array, corner: Sequence[int], shape: Shape) -> Array:
    """The part of `signal` from `corner` on along its last axes, with zeros beyond its edges."""
    patch = np.zeros(signal.shape[: -len(shape)] + shape, signal.dtype)
    source = [slice(max(c, 0), max(c + p, 0)) for c, p in zip(corner, shape, strict=True)]
    part = signal[last_axes(source)]
    lengths = zip(corner, part.shape[-len(shape) :], strict=True)
    patch[last_axes(slice(max(-c, 0), max(-c, 0) + n) for c, n in lengths)] = part
    return patch


def patch_filters(space: Space, signal: Signal, sizes: Array, random: np.random.Generator) -> Array:
    """Patches of these `sizes`, about values that are drawn in proportion to their squares.

    Each matches some of the data from the first pass, so none starts out unused.
    """
    geometry, signals = space.geometry, space.unpack(signal)
    filters = noise_filters(len(sizes), geometry.filter_shape, random)
    totals = np.cumsum([np.square(part).sum(dtype=float) for part in signals])
    chosen = np.searchsorted(totals, random.random(len(sizes)) * totals[-1])
    for index in np.unique(chosen):
        members, running = (
            np.flatnonzero(chosen == index),
            np.cumsum(signals[index] ** 2, dtype=float),
        )
        drawn = np.searchsorted(running, random.random(len(members)) * running[-1])
        centres = np.transpose(np.unravel_index(drawn, signals[index].shape))
        corners = centres[:, -sizes.shape[1] :] - sizes[members] // 2
        patches = np.array(
            [patch_at(signals[index], c, geometry.support) for c in corners.tolist()]
        )
        # A little noise separates patches that were drawn twice.
        filters[members] = patches + (0.05 * norms(patches) + 1e-30) * filters[members]
    return filters / norms(filters)
