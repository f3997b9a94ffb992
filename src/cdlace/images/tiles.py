"""Overlapping tiles, which keep memory flat however large the picture is."""

import math
from itertools import pairwise, product
from typing import NamedTuple

from cdlace.arrays import Array

_ALIGNMENT = 16  # keeps strided filters, pyramids and decimated wavelets in step from tile to tile

Window = tuple[slice, slice]


class Tile(NamedTuple):
    padded: Window  # what is read
    core: Window  # what is written
    inner: Window  # the core within the padded tile


def _cuts(length: int, side: int, halo: int) -> list[tuple[slice, slice, slice]]:
    count = math.ceil(length / side)
    edges = [length * index // count // _ALIGNMENT * _ALIGNMENT for index in range(count)]
    cuts = []
    for start, stop in pairwise([*edges, length]):
        first = max(start - halo, 0)
        cuts.append(
            (slice(first, stop + halo), slice(start, stop), slice(start - first, stop - first))
        )
    return cuts


def tiles(rows: int, columns: int, side: int, halo: int) -> list[Tile]:
    """Tiles of at most about `side`, each with at least `halo` pixels of context."""
    halo = math.ceil(halo / _ALIGNMENT) * _ALIGNMENT
    return [
        Tile((down[0], across[0]), (down[1], across[1]), (down[2], across[2]))
        for down, across in product(_cuts(rows, side, halo), _cuts(columns, side, halo))
    ]


def centre(image: Array, side: int) -> Array:
    """The central square, cut down to the image if that is smaller."""
    top, left = (max(length - side, 0) // 2 for length in image.shape[:2])
    return image[top : top + side, left : left + side]
