"""Ways out of the usual local minima: atoms that are cut off, learned twice, or missing."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from cdlace.arrays import Array
from cdlace.problem.constraints import Constraints
from cdlace.problem.geometry import norms
from cdlace.solvers.model import Model
from cdlace.solvers.starts import patch_at, patch_filters

_EVENTS = 48  # of each filter's strongest codes are averaged
_MOST_FILTERS = 64  # with more, the others make up for a poor one, and no repair pays
_ALMOST = 0.99  # of the most energy that a window holds
_ALIKE = 0.8


def _surroundings(model: Model, reach: Array) -> Array:
    """The data around each filter's codes, `reach` beyond its support, averaged by their values."""
    space, found, support = model.space, model.codes.non_zeros(), model.space.geometry.support
    signals = space.unpack(model.fit.residual(space.zeros()).weighted)
    (owner, within), shape = (
        space.geometry.locate(found.place),
        tuple((support + 2 * reach).tolist()),
    )
    sums = np.zeros((len(model.bank.filters), *space.geometry.channels, *shape))
    for k, total in enumerate(sums):
        own = np.flatnonzero(found.filter_id == k)
        for i in own[np.argsort(-abs(found.value[own]), kind="stable")[:_EVENTS]]:
            end = np.unravel_index(within[i], space.geometry.code_shape(owner[i]))
            total += found.value[i] * patch_at(signals[owner[i]], end - reach - support + 1, shape)
    return sums


def _recentred(model: Model, sizes: Array) -> tuple[Array, Array]:
    """Each filter moved to the window with most of its surroundings' energy, and which moved."""
    support = model.space.geometry.support
    filters, reach = model.bank.filters.copy(), np.array(support) * 3 // 4
    moved = np.zeros(len(filters), bool)
    for k, around in enumerate(_surroundings(model, reach)):
        energy = np.square(around).reshape(-1, *around.shape[-len(support) :]).sum(0)
        for axis, size in enumerate(sizes[k]):
            energy = sliding_window_view(energy, size, axis).sum(-1)
        # An atom that is smaller than its filter fits in many windows. Take the middle one.
        good = np.argwhere(energy >= _ALMOST * energy.max())
        corner = good[np.square(good - good.mean(0)).sum(1).argmin()]
        if (corner != reach).any() and energy.any():
            filters[k], moved[k] = patch_at(around, corner.tolist(), support), True
    return filters, moved


def _duplicates(filters: Array, axes: int, usage: Array) -> Array:
    """Which filters are, up to sign and shift, like one that is used more."""
    shape = [2 * size for size in filters.shape[-axes:]]
    spectra = fft.rfftn(filters.reshape(len(filters), -1, *filters.shape[-axes:]), shape)
    order, found = np.argsort(-usage, kind="stable"), np.zeros(len(filters), bool)
    for rank, k in enumerate(order[1:], 1):
        others = spectra[order[:rank][~found[order[:rank]]]]
        found[k] = abs(fft.irfftn((others * spectra[k].conj()).sum(1), shape)).max() > _ALIKE
    return found


def repaired(
    model: Model, constraints: Constraints, failures: int, random: np.random.Generator
) -> Array | None:
    """Filters that are worth a trial, or None. After `failures`, the weakest is replaced too."""
    usage, sizes = model.moments().usage, constraints.sizes
    if len(usage) > _MOST_FILTERS:
        return None
    filters, moved = _recentred(model, sizes)
    filters = constraints.normalised(filters / norms(filters).clip(1e-30))
    spare = _duplicates(filters, sizes.shape[1], usage)
    if failures or not (moved | spare).any():
        spare[np.argmin(np.where(spare, np.inf, usage))] |= not spare.any()
    if spare.any():
        filters[spare] = patch_filters(model.space, model.residual.weighted, sizes[spare], random)
    return constraints.normalised(filters)
