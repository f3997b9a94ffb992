"""Overlapping tiles, which keep memory flat however large the picture is."""

import math
from itertools import pairwise, product
from typing import NamedTuple

from cdlace.arrays import Array

HALO = 40  # context on each side, beyond which no method's result changes visibly
_ALIGNMENT = 8  # keeps strided filters and decimated wavelets in step from tile to tile

Window = tuple[slice, slice]


class Tile(NamedTuple):
    padded: Window  # what is read
    core: Window  # what is written
    inner: Window  # the core within the padded tile


def _cuts(length: int, side: int) -> list[tuple[slice, slice, slice]]:
    count = math.ceil(length / side)
    edges = [length * index // count // _ALIGNMENT * _ALIGNMENT for index in range(count)]
    cuts = []
    for start, stop in pairwise([*edges, length]):
        first = max(start - HALO, 0)
        cuts.append(
            (slice(first, stop + HALO), slice(start, stop), slice(start - first, stop - first))
        )
    return cuts


def tiles(rows: int, columns: int, side: int) -> list[Tile]:
    return [
        Tile((down[0], across[0]), (down[1], across[1]), (down[2], across[2]))
        for down, across in product(_cuts(rows, side), _cuts(columns, side))
    ]


def centre(image: Array, side: int) -> Array:
    """The central square, cut down to the image if that is smaller."""
    top, left = (max(length - side, 0) // 2 for length in image.shape[:2])
    return image[top : top + side, left : left + side]
