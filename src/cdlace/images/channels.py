"""Which of a frame's channels belong together, and the noise in one."""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array

_MOST_UNLIKE_NOISE = 3.0
_LEAST_SHARED_EDGES = 0.3
_BLOCK = 32
_NORMAL_QUARTILE = 0.6744897501960817


class Group(NamedTuple):
    """One channel, three colours, or a grey that is stored three times."""

    read: list[int]
    written: list[int]


def plane_sigma(plane: Array) -> float:
    """Donoho's estimate, from the median size of the finest diagonal wavelet details.

    Those of flat regions are left out: they are zero up to rounding.
    """
    import pywt

    # Along an axis of a few pixels the details are mostly the border's mirror image.
    if min(plane.shape) < 4:
        plane = (plane if plane.shape[1] >= plane.shape[0] else plane.T).ravel()
    details = abs(pywt.dwtn(plane, "db2")["d" * plane.ndim])
    details = details[details > 1e-12 * abs(plane).max()]
    return float(np.median(details)) / _NORMAL_QUARTILE if details.size else 0.0


def sigma_between_holes(layers: Array, missing: Array) -> float:
    """From the diagonal details of whole 2×2 squares, in the quieter parts of the picture."""
    values = np.where(missing, np.nan, layers)
    details = abs(np.diff(np.diff(values, axis=0), axis=1)) / 2
    blocks = (
        details[top : top + _BLOCK, left : left + _BLOCK]
        for top in range(0, len(details), _BLOCK)
        for left in range(0, details.shape[1], _BLOCK)
    )
    levels = [np.median(some) for block in blocks if (some := block[block > 0]).size >= _BLOCK]
    return float(np.quantile(levels, 0.25)) / _NORMAL_QUARTILE if levels else 0.0


def _share_their_edges(layers: Array) -> bool:
    """Whether each channel's coarse gradients lie where the others' do, as in a photograph."""
    rows, columns = (length // 4 for length in layers.shape[:2])
    if min(rows, columns) < 6:
        return True
    coarse = layers[: 4 * rows, : 4 * columns].reshape(rows, 4, -1).sum(1)
    coarse = coarse.reshape(rows, columns, 4, 3).sum(2)
    edges = np.hypot(coarse[2:, 1:-1] - coarse[:-2, 1:-1], coarse[1:-1, 2:] - coarse[1:-1, :-2])
    with np.errstate(invalid="ignore", divide="ignore"):
        shared = np.corrcoef(edges.reshape(-1, 3).T) - 2 * np.eye(3)
    return bool(shared.max(1).min() > _LEAST_SHARED_EDGES)


def channel_groups(
    layers: Array, sigmas: Array, is_colour: bool | None, alpha: tuple[int, ...]
) -> list[Group]:
    """Three channels are coded as colour only if they behave as colours do.

    Stains of unlike brightness, or an empty channel, would leak into each other.
    """
    count, colours = layers.shape[2], [0, 1, 2]
    alone = [Group([c], [c]) for c in range(count) if c not in alpha]
    if not (is_colour or (is_colour is None and count in (3, 4))):
        return alone
    if all(np.array_equal(layers[..., 0], layers[..., c]) for c in (1, 2)):
        return [Group([0], colours), *alone[3:]]
    are_alike = sigmas[:3].max() < _MOST_UNLIKE_NOISE * sigmas[:3].min()
    if are_alike and _share_their_edges(layers[..., :3]):
        return [Group(colours, colours), *alone[3:]]
    return alone
