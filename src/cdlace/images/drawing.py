"""What all figures share: the style, saving, and the picture of a bank of filters."""

import math
import textwrap
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from cdlace.arrays import Array

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#555555"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}


def styled() -> Any:
    """A decorator for functions that draw."""
    return matplotlib.rc_context(_STYLE)


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout=ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06))


def save_figure(figure: Figure, files: list[Path], note: str = "") -> None:
    """Write each of `files`, with `note` as plain text along the bottom."""
    if note:
        text = textwrap.fill(note, int(18 * figure.get_figwidth()))
        figure.supxlabel(text, fontsize=7, color=GREY, parse_math=False)
    for path in files:
        figure.savefig(
            path, dpi=200, metadata={"CreationDate": None} if path.suffix == ".pdf" else None
        )


def draw_filters(axes: Any, filters: Array, multichannel: bool = False) -> None:
    """A mosaic in reading order, each filter scaled to its own peak, with zero as mid-grey.

    Filters of one axis are curves. Three channels are colours. Other channels lie one under
    another, and a volume's planes side by side.
    """
    filters = filters if multichannel else filters[:, None]
    peaks = np.abs(filters).max(tuple(range(1, filters.ndim)), keepdims=True)
    filters = filters / np.where(peaks > 0, peaks, 1)
    axes.set_axis_off()
    if filters.ndim == 3:
        columns, along = math.ceil(math.sqrt(len(filters))), np.linspace(0, 0.9, filters.shape[2])
        for index, curves in enumerate(filters):
            row, column = divmod(index, columns)
            axes.set_prop_cycle(color=[BLUE, ORANGE, GREEN, PINK, GREY])
            axes.plot(column + along, 0.45 * curves.T - row, linewidth=1)
        return
    if filters.ndim == 5:
        filters = _mosaic(np.moveaxis(filters, 2, 0), filters.shape[2], 1)
    if filters.shape[1] != 3:
        filters = _mosaic(filters.swapaxes(0, 1), 1, 1)[:, None].repeat(3, 1)
    (height, width), gap = filters.shape[2:], 1 + 2 * bool(np.isnan(filters).any())
    columns = min(math.ceil(math.sqrt(len(filters) * height / width)), len(filters))
    mosaic = np.moveaxis(_mosaic(filters, columns, gap), 0, 2)
    axes.imshow(np.nan_to_num(mosaic / 2 + 0.5, nan=1.0), interpolation="nearest")


def _mosaic(tiles: Array, columns: int, gap: int) -> Array:
    """The tiles along the first axis, laid out in the last two, with NaN between them."""
    height, width = np.add(tiles.shape[-2:], gap)
    shape = (math.ceil(len(tiles) / columns) * height - gap, columns * width - gap)
    mosaic = np.full(tiles.shape[1:-2] + shape, np.nan)
    for index, tile in enumerate(tiles):
        top, left = np.multiply(divmod(index, columns), (height, width))
        mosaic[..., top : top + height - gap, left : left + width - gap] = tile
    return mosaic


def draw_image(axes: Any, image: Array, title: str) -> None:
    """A grey or colour image on [0, 1]."""
    axes.imshow(image.clip(0, 1), cmap="gray", vmin=0, vmax=1)
    axes.set_title(title, parse_math=False)
    axes.set_axis_off()
