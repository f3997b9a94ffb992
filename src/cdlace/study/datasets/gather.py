"""Collects a study's images from their sources."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cdlace.arrays import Array
from cdlace.images.contrast import to_grey
from cdlace.images.missing import missing_pixels
from cdlace.images.scale import nominal_scale
from cdlace.images.tiles import centre
from cdlace.io.folders import image_files
from cdlace.io.pictures import read_images
from cdlace.study.datasets.archives import write_images
from cdlace.study.datasets.bundled import BUNDLED
from cdlace.study.datasets.public import checksums, fetch, file_digest, public_names


def gather(
    sources: list[str], crop: int | None, colour: bool, data_mirror: str | None, images: Path
) -> None:
    """Write the images of `sources` on [0, 1], each labelled with its name and checksum."""
    found: dict[str, tuple[str, Array]] = {}
    for source in sources:
        for name, checksum, image in _load(source, data_mirror):
            if name in found:
                raise ValueError(f"two images in {sources} are called {name}")
            is_colour = colour and image.ndim == 3 and image.shape[2] == 3
            image = image.astype("f4") if is_colour else to_grey(image)
            found[name] = (checksum, centre(image, crop) if crop else image)
    write_images(images, (({"image": n, "sha256": s}, image) for n, (s, image) in found.items()))


def _on_unit_range(page: Array) -> Array:
    """Integers are scaled by the bits that they use, so that 12 in 16 don't pass for dark."""
    if missing_pixels(page).any():
        raise ValueError("a study's images can't have missing pixels")
    if page.dtype.kind != "f":
        return np.asarray(page) * (1 / nominal_scale(page).white)
    if page.min() < -0.5 or page.max() > 1.5:
        raise ValueError("a study takes integer images, or floats on [0, 1]")
    return np.asarray(page)


def _load(source: str, mirror: str | None) -> Iterator[tuple[str, str, Array]]:
    origin, _, selection = source.partition(":")
    if origin == "bundled":
        for name, image in BUNDLED[selection]().items():
            yield name, hashlib.sha256(image.astype("f4").tobytes()).hexdigest(), image
        return
    if origin == "public":
        paths = {name: fetch(name, checksums()[name], mirror) for name in public_names(selection)}
    else:
        paths = {path.name: path for path in image_files(Path(source))}
    for name, path in paths.items():
        try:
            pages = [_on_unit_range(page) for page in read_images(path)]
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        for number, page in enumerate(pages, 1):
            yield name if len(pages) == 1 else f"{name} page {number}", file_digest(path), page
