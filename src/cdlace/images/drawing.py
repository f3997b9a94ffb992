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


def draw_filters(axes: Any, filters: Array) -> None:
    """A mosaic in reading order, each filter scaled to its own peak, with zero as mid-grey."""
    count, size, _ = filters.shape
    columns = math.ceil(math.sqrt(count))
    mosaic = np.full(
        (math.ceil(count / columns) * (size + 1) - 1, columns * (size + 1) - 1), np.nan
    )
    for index, taps in enumerate(filters):
        top, left = (place * (size + 1) for place in divmod(index, columns))
        mosaic[top : top + size, left : left + size] = taps / (np.abs(taps).max() or 1)
    axes.imshow(mosaic, cmap="gray", vmin=-1, vmax=1, interpolation="nearest")
    axes.set_axis_off()


def draw_image(axes: Any, image: Array, title: str) -> None:
    """A grey or colour image on [0, 1]."""
    axes.imshow(image.clip(0, 1), cmap="gray", vmin=0, vmax=1)
    axes.set_title(title, parse_math=False)
    axes.set_axis_off()
