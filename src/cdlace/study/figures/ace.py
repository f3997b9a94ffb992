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


def _busiest_square(image: Array, side: int) -> tuple[int, int]:
    """The corner of the clean image's square with the most edges, so no result picks the inset."""
    busy = uniform_filter(gaussian_gradient_magnitude(image, 1.5), side, origin=-(side // 2))
    allowed = busy[: len(image) - side + 1, : image.shape[1] - side + 1]
    top, left = divmod(int(allowed.argmax()), allowed.shape[1])
    return top, left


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
    top, left = _busiest_square(clean, side)
    drawing = new_figure(9, 0.9 + 5.9 * min(height / width, 1.6))
    for letter, axes, (title, image) in zip(
        ascii_lowercase, drawing.subplots(2, 3).flat, panels, strict=False
    ):
        draw_image(axes, image, f"({letter}) {title}")
        # The inset takes the lower corner that is farther from what it shows.
        shape = (2.2 * side / width, 2.2 * side / height)
        inset = axes.inset_axes((0 if 2 * left > width - side else 1 - shape[0], 0, *shape))
        inset.imshow(image, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        inset.set(xlim=(left, left + side), ylim=(top + side, top), xticks=[], yticks=[])
        inset.spines[:].set(visible=True, color=ORANGE, linewidth=1.2)
        outline = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]]) * side + [[left], [top]]
        axes.plot(*outline, color=ORANGE, linewidth=1, scalex=False, scaley=False)
    save_figure(drawing, figure, f"SNR {label['snr_db']:g} dB, first realization. {data}")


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
