"""The benchmark's inputs, made the same way for both sides."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cdlace.api.encode import encode
from cdlace.api.learn import learn
from cdlace.arrays import Array
from cdlace.denoisers.thresholds import weighted_thresholds
from cdlace.images.contrast import normalise_contrast
from cdlace.images.noise import add_noise
from cdlace.images.tiles import centre
from cdlace.problem.highpass import HighPass
from cdlace.problem.wavelets import wavelet_filters
from cdlace.solvers.fit import DataFit
from cdlace.study.datasets.archives import read_images

_SIGMA = 25 / 255


class Coding(NamedTuple):
    """A coding problem whose image has a zero border as wide as the filters.

    No atom that is in use reaches the edge, so SPORCO's circular problem has the same minimum.
    """

    image: Array
    filters: Array
    alpha: float
    weights: Array | None  # (K, rows + p − 1, columns + p − 1)


def _mosaic(images: Path, shape: list[int]) -> Array:
    """The set's images in order, side by side, until `shape` is filled."""
    tiles = [
        (image if image.shape[0] < image.shape[1] else image.T) for _, image in read_images(images)
    ]
    down, across = (-(-side // tile) for side, tile in zip(shape, tiles[0].shape, strict=True))
    grid = [
        [tiles[(row * across + column) % len(tiles)] for column in range(across)]
        for row in range(down)
    ]
    whole = np.block(grid)
    top, left = ((have - want) // 2 for have, want in zip(whole.shape, shape, strict=True))
    return whole[top : top + shape[0], left : left + shape[1]]


def training_images(images: Path, count: int | None = None, crop: int | None = None) -> list[Array]:
    chosen = [image for _, image in read_images(images)][:count]
    return [normalise_contrast(centre(image, crop) if crop else image) for image in chosen]


def make_coding(
    images: Path, training: Path, case: dict[str, Any], problem: Path, pilot: Path
) -> None:
    """Write the problem, and a small one like it on which SPORCO's penalty is searched."""
    if case["filters"] == "wavelet":
        filters = wavelet_filters()
    else:
        size, count = case["filters"]
        filters = learn(
            training_images(training),
            model="cdl",
            preprocessing="none",
            alpha=1.0,
            n_filters=count,
            filter_size=size,
            max_iter=40,
        ).filters
    border = filters.shape[-1]
    small = [min(side, 32 * -(-(2 * border + 64) // 32)) for side in case["shape"]]
    for shape, path in ((case["shape"], problem), (small, pilot)):
        clean = _mosaic(images, [side - 2 * border for side in shape])
        arrays: dict[str, Any] = {"filters": filters.astype("f4"), "alpha": case["alpha"]}
        if case["weighted"]:
            image = np.pad(HighPass(5.0, "gradient")(add_noise(clean, _SIGMA, "benchmark")), border)
            arrays |= {
                "alpha": _SIGMA,
                "weights": _reciprocal_weights(image, filters, case["alpha"]),
            }
        else:
            image = np.pad(normalise_contrast(clean), border)
        with path.open("wb") as file:
            np.savez(file, image=image.astype("f4"), **arrays)


def _reciprocal_weights(image: Array, filters: Array, level: float) -> Array:
    fit = DataFit([encode(image, filters, 2 * _SIGMA, tol=0.01).reconstruct()], filters.shape[-1])
    correlation = fit.space.correlate(fit.space.bank(filters), fit.target)
    weights = weighted_thresholds("reciprocal", correlation, _SIGMA, level) / _SIGMA
    return np.ascontiguousarray(weights)


def load_coding(path: Path) -> Coding:
    with np.load(path) as archive:
        return Coding(
            archive["image"], archive["filters"], float(archive["alpha"]), archive.get("weights")
        )
