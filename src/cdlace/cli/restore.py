"""`cdlace deblur` and `cdlace inpaint`."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import binary_dilation

from cdlace.api.restoring import MAX_PSF_SIDE, Restorer, checked_psf
from cdlace.arrays import Array
from cdlace.cli.denoise import Batch, parse_sigma
from cdlace.images.contrast import to_grey
from cdlace.io.pictures import open_picture
from cdlace.problem.operators import gaussian_psf
from cdlace.threads import use_threads

_HOLE, _RIM = 0.25, 0.02  # of the mask's brightest value


def _layers(path: Path) -> Array:
    try:
        with open_picture(path) as picture:
            frames = [frame for _, frame in picture.frames()]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if len(frames) != 1:
        raise ValueError(f"{path} holds {len(frames)} pictures, and should hold one")
    return frames[0]


def read_psf(path: Path | None, gaussian: float | None) -> Array:
    if (path is None) == (gaussian is None):
        raise ValueError("give the blur as either --psf or --gaussian")
    if path:
        return checked_psf(to_grey(_layers(path)))
    if not gaussian or not 0 < 7 * gaussian < MAX_PSF_SIDE - 2:
        raise ValueError(f"--gaussian must be above 0, and at most {(MAX_PSF_SIDE - 2) // 7}")
    return gaussian_psf(gaussian)


def read_observed(holes: Path | None, observed: Path | None) -> Array | None:
    """A hole's soft rim belongs to it, or its damage would be spread. JPEG's faint specks don't."""
    if holes and observed:
        raise ValueError("give either --holes or --observed")
    if not (path := holes or observed):
        return None
    layers = _layers(path).astype(float)
    marks = layers[..., : 3 if layers.shape[2] > 2 else 1].max(2)
    if layers.shape[2] in (2, 4) and np.ptp(layers[..., -1]):  # paint on a transparent layer
        marks = layers[..., -1] * (
            marks if np.ptp(marks[layers[..., -1] > 0]) > marks.max() / 2 else 1
        )
    depth = marks / (marks.max() or 1)
    depth = depth if holes else 1 - depth
    known = ~binary_dilation(depth > _HOLE, np.ones((3, 3)), mask=depth > _RIM)
    if not known.any():
        raise ValueError(
            f"{path} leaves no pixel known: white marks the {'holes' if holes else 'rest'}"
        )
    return known


def restore_files(
    paths: list[Path],
    damage: dict[str, Any],
    method: tuple[str | None, str | None, float],
    sigma: str | None,
    dtype: str | None,
    batch: tuple[Any, ...],
    threads: int | None,
) -> int:
    """`method` holds the arguments of `Restorer.chosen`, and `batch` those of `Batch`."""
    request = Restorer.chosen(*method).request(parse_sigma(sigma), dtype, **damage)
    with use_threads(threads):
        return Batch(request, *batch).run(paths)
