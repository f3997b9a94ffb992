"""Named images in one file, read and written one at a time."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cdlace.arrays import Array


def write_images(path: Path, images: Iterable[tuple[dict[str, Any], Array]]) -> None:
    """Write (label, image) pairs, where a label is a small dictionary such as {"image": name}."""
    labels = []
    with zipfile.ZipFile(path, "w") as archive:
        for index, (label, image) in enumerate(images):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as file:
                np.save(file, image)
            labels.append(label)
        archive.writestr(zipfile.ZipInfo("labels.json"), json.dumps(labels))


def read_labels(path: Path) -> list[dict[str, Any]]:
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("labels.json"))


def read_images(path: Path) -> Iterator[tuple[dict[str, Any], Array]]:
    with np.load(path) as archive:
        for index, label in enumerate(read_labels(path)):
            yield label, archive[str(index)]


def images_by_name(path: Path) -> dict[str, Array]:
    return {label["image"]: image for label, image in read_images(path)}


def read_pairs(path: Path) -> Iterator[tuple[str, Array, Array]]:
    """(name, clean, noisy) for the files NAME_mean and NAME_real."""
    images = {Path(name).stem: image for name, image in images_by_name(path).items()}
    for name in (name.removesuffix("_real") for name in images if name.endswith("_real")):
        if f"{name}_mean" not in images:
            raise ValueError(f"{name}_real has no clean image {name}_mean")
        yield name, images[f"{name}_mean"], images[f"{name}_real"]


def as_bytes(image: Array) -> Array:
    return np.rint(255 * image.clip(0, 1)).astype(np.uint8)
