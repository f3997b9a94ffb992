"""From what users pass as training images to grey floating-point ones."""

from collections.abc import Iterable

import numpy as np
from skimage.util import img_as_float

from cdlace.arrays import Array
from cdlace.images.contrast import normalise_contrast, to_grey
from cdlace.validation import channels_last, check_values


def grey_images(images: Array | Iterable[Array], channel_axis: int | None = None) -> list[Array]:
    """A list of images, a stack (L, rows, columns) or one image, as grey floats.

    Integers are scaled to [0, 1] by their type's range, as in scikit-image.
    """
    if isinstance(images, np.ndarray):
        one_colour = images.ndim == 3 and (channel_axis is not None or images.shape[2] <= 4)
        if images.ndim <= 2 or one_colour:
            images = [images]
    greys = []
    for index, image in enumerate(map(np.asarray, images)):
        check_values(image, f"image {index}")
        layers = channels_last(image, channel_axis if image.ndim == 3 else None)
        greys.append(to_grey(img_as_float(layers)))
    if not greys:
        raise ValueError("there are no training images")
    return greys


def preprocess(images: list[Array], preprocessing: str) -> list[Array]:
    if preprocessing == "contrast":
        return [normalise_contrast(image) for image in images]
    return [image - image.mean() for image in images] if preprocessing == "zero-mean" else images
