"""From what users pass as training images to floating-point ones."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from skimage.util import img_as_float

from cdlace.arrays import Array
from cdlace.images.contrast import to_grey
from cdlace.images.missing import missing_pixels
from cdlace.images.scale import nominal_scale
from cdlace.series import Series, name_axes
from cdlace.validation import check_values


def as_float(image: Array) -> Array:
    """Floats with NaN for what is missing.

    Integers of 8 or 16 bits are scaled to [0, 1] by their type's range, as in scikit-image. Wider
    ones never fill theirs, and are scaled by the bits that they use.
    """
    missing, values = missing_pixels(image), np.ma.getdata(image)
    if values.dtype.kind in "iu" and values.dtype.itemsize > 2 and not missing.all():
        values = values / nominal_scale(values[~missing]).white
    return (
        np.where(missing, np.nan, img_as_float(values)) if missing.any() else img_as_float(values)
    )


def split_images(images: Array, channel_axis: int | None) -> list[Array]:
    """One image, or those of a stack (L, rows, columns)."""
    shape = images.shape
    if len(shape) <= 2 or (len(shape) == 3 and (channel_axis is not None or shape[2] <= 4)):
        return [images]
    if len(shape) == 3 and 2 * shape[2] <= shape[1] < 4 * shape[0] < 16 * shape[1]:
        raise ValueError(
            f"the axes of a stack are (images, rows, columns), which seems wrong for shape "
            f"{shape}; pass a list of the images, such as list(np.moveaxis(stack, -1, 0))"
        )
    return list(images)


def _layers(image: Array, channel_axis: int | None, name: str) -> Array:
    """As (rows, columns, 1 or 3)."""
    check_values(image, name, allow_missing=True)
    if image.ndim == 1:
        raise ValueError(f"{name} has one axis; for such signals give a filter_size like (64,)")
    axes = name_axes(image.shape, None, channel_axis if image.ndim == 3 else None)
    (layers,) = Series.of(image, axes).frames(image)
    if layers.shape[2] > 4:
        raise ValueError(
            f"{name} has {layers.shape[2]} channels along its channel axis, which are no colours; "
            "pass each as an image, or say multichannel=True"
        )
    return layers[..., : 3 if layers.shape[2] > 2 else 1]


def is_array(given: Any) -> bool:
    """Whether this is an array, or a list of numbers, and so no collection of arrays."""
    is_numbers = isinstance(given, list | tuple) and bool(given) and np.isscalar(given[0])
    return is_numbers or hasattr(given, "__array__") or hasattr(given, "__array_interface__")


def each_image(images: Array | Iterable[Array], channel_axis: int | None) -> Iterator[Array]:
    """A list of images, a stack or one image, as (rows, columns, 1 or 3)."""
    if is_array(images):
        images = split_images(np.asanyarray(images), channel_axis)
    for index, image in enumerate(map(np.asanyarray, images)):
        yield _layers(image, channel_axis, f"image {index}")


def grey_image(image: Array, channel_axis: int | None, name: str = "the image") -> Array:
    """The luminance of a colour image, or a grey one as it is."""
    if image.ndim == 2:
        return image
    return to_grey(as_float(_layers(image, channel_axis, name)))


def compact(signal: Array) -> Array:
    """In float32, where that holds the values."""
    values = as_float(signal)
    return values.astype("f4") if 1e-30 < np.abs(np.nan_to_num(values)).max() < 1e30 else values
