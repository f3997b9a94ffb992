"""Small inputs, and conversions between dense arrays and cdlace's sparse state."""

from pathlib import Path

import numpy as np
from skimage import data

from cdlace.api.method import choose_method
from cdlace.api.stream import Request, Stream
from cdlace.backends.protocol import NonZeros
from cdlace.images.noise import add_noise
from cdlace.io.formats.picture import Content
from cdlace.io.pictures import open_picture, write_picture
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model

ROOT = Path(__file__).parents[1]


def unit_filters(count, size, seed=0):
    filters = np.random.default_rng(seed).standard_normal((count, size, size))
    return filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True)


def camera(rows=64, columns=None):
    return data.camera()[100 : 100 + rows, 180 : 180 + (columns or rows)] / 255


def noisy(image, sigma=0.1):
    return add_noise(image, sigma, "tests")


def as_uint8(image):
    return np.rint(image.clip(0, 1) * 255).astype(np.uint8)


def model_with(images, filters, codes, highpass=None):
    """A model that holds dense `codes` of shape (images, filters, rows, columns)."""
    model = Model(DataFit(list(images), filters.shape[-1], highpass), filters)
    stacked = np.hstack(codes)
    model.codes = model.space.codes(NonZeros(*np.nonzero(stacked), stacked[stacked != 0]))
    model.refresh()
    return model


def by_image(model, stacked):
    """(filters, rows, columns) of the stacked grids, for images of one size, by image."""
    return np.array(np.split(stacked, len(model.space.geometry.shapes), axis=1))


def codes_of(model):
    (rows, columns), found = model.space.geometry.code_shape(0), model.codes.non_zeros()
    stacked = np.zeros((len(model.bank.filters), rows * len(model.space.geometry.shapes), columns))
    stacked[found[:3]] = found.value
    return by_image(model, stacked)


def denoise_file(source, result, sigma=None, method=None):
    """What the command does with one file. Returns the metadata that `result` can't hold."""
    with open_picture(source) as picture:
        request = Request(choose_method(method, None, None, None), sigma)
        streams = [Stream(series, request) for series in picture.series]
        return write_picture(result, picture, [Content(s.dtype, s.blocks()) for s in streams])
