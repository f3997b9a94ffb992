"""The figures of Chun and Fessler."""

from pathlib import Path
from string import ascii_lowercase

import numpy as np
from scipy.ndimage import gaussian_gradient_magnitude, uniform_filter

from cdlace.arrays import Array
from cdlace.dictionary import Dictionary
from cdlace.images.drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    draw_filters,
    draw_image,
    new_figure,
    save_figure,
    styled,
)
from cdlace.images.noise import psnr
from cdlace.study.datasets.archives import read_images
from cdlace.study.tables.labels import LABELS
from cdlace.study.tables.statistics import read_table


def _extreme_squares(image: Array, side: int) -> list[tuple[int, int]]:
    """The clean image's busiest and flattest squares, so that no result picks an inset."""
    busy = uniform_filter(gaussian_gradient_magnitude(image, 1.5), side, origin=-(side // 2))
    allowed = busy[: len(image) - side + 1, : image.shape[1] - side + 1]
    return [divmod(int(at), allowed.shape[1]) for at in (allowed.argmax(), allowed.argmin())]


@styled()
def denoised_images(images: Path, estimates: list[Path], data: str, figure: list[Path]) -> None:
    """Fig. 1: the first realization of the first test image."""
    _, clean = next(read_images(images))
    panels = [("Original", clean)]
    for path in estimates:
        label, image = next(read_images(path))
        panels.append((f"{LABELS[label['method']]}, {psnr(clean, image):.2f} dB", image))
    height, width = clean.shape
    side = max(min(height, width) // 5, 1)
    drawing = new_figure(9, 3.8 + 5.7 * min(height / width, 1.6))
    grid = drawing.add_gridspec(4, 6, height_ratios=[2 * min(height / width, 1.6), 1] * 2)
    for index, (title, image) in enumerate(panels):
        row, column = (2 * place for place in divmod(index, 3))
        axes = drawing.add_subplot(grid[row, column : column + 2])
        draw_image(axes, image, f"({ascii_lowercase[index]}) {title}")
        for place, (top, left) in enumerate(_extreme_squares(clean, side)):
            window, colour = np.s_[top : top + side, left : left + side], (ORANGE, BLUE)[place]
            # The flat square gets four times the contrast, or its artefacts would not show.
            shades = clean[window].mean() + np.array([-0.125, 0.125]) if place else (0, 1)
            zoom = drawing.add_subplot(grid[row + 1, column + place], xticks=[], yticks=[])
            zoom.imshow(image[window], "gray", vmin=shades[0], vmax=shades[1])
            zoom.spines[:].set(visible=True, color=colour, linewidth=1.5)
            outline = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]]) * side + [[left], [top]] - 0.5
            axes.plot(*outline, color=colour, linewidth=1.2, scalex=False, scaley=False)
    note = "first realization. The flat square (blue) has four times the contrast."
    save_figure(drawing, figure, f"SNR {label['snr_db']:g} dB, {note} {data}")


@styled()
def learned_filters(dictionaries: list[Path], data: str, figure: list[Path]) -> None:
    """Fig. 2."""
    titles = (
        "(a) CDL, contrast-normalised images",
        "(b) CDL-ACE, unprocessed images",
        "(c) CDL, unprocessed images",
    )
    drawing = new_figure(9, 3.45)
    for axes, title, path in zip(drawing.subplots(1, 3), titles, dictionaries, strict=True):
        draw_filters(axes, Dictionary.load(path).by_use())
        axes.set_title(title)
    save_figure(drawing, figure, f"Filters in order of use, each scaled to its own peak. {data}")


@styled()
def objectives(dictionaries: list[Path], solvers: Path, data: str, figure: list[Path]) -> None:
    drawing = new_figure(9, 3.4)
    trainings, variants = drawing.subplots(1, 2)
    colours = {"cdl": BLUE, "cdl-ace": ORANGE, "cdl-raw": GREEN}
    for index, path in enumerate(dictionaries):
        history, (kind, _, count) = Dictionary.load(path).objective, path.stem.rpartition("-")
        label, style = f"{LABELS[kind]}, {count} filters", "-" if index < 2 else "--"
        trainings.loglog(
            np.arange(1, len(history)), history[1:], style, color=colours[kind], label=label
        )
    trainings.set(title="(a) The trainings", xlabel="Iteration", ylabel="Objective")
    curves = read_table(solvers).query("iteration > 0")
    for (solver, runs), colour in zip(curves.groupby("solver"), (GREY, BLUE, ORANGE), strict=True):
        mean = runs.groupby("iteration")["objective"].mean()
        variants.semilogx(
            mean.index, mean, "--" if "restart" in solver else "-", color=colour, label=solver
        )
    variants.set(
        title="(b) Solver variants on a small CDL-ACE problem",
        xlabel="Iteration",
        ylabel="Mean objective over seeds",
    )
    trainings.legend(fontsize=7.5)
    variants.legend()
    save_figure(drawing, figure, data)
