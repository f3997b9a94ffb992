"""Small inputs, and conversions between dense arrays and cdlace's sparse state."""

from pathlib import Path

import numpy as np
from skimage import data

from cdlace.data.noise import add_noise
from cdlace.kernels.codes import Codes, Lists
from cdlace.models.fit import DataFit
from cdlace.models.model import Model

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
    by_position = np.moveaxis(codes, 1, -1).reshape(-1, len(filters))
    position, channel = np.nonzero(by_position)
    value = by_position[position, channel]
    model.codes = Codes.from_lists(model.canvas.strip_edges, Lists(position, channel, value, value))
    model.refresh()
    return model


def as_dense(model, by_position):
    """(positions, filters) as (images, filters, rows, columns), for images of one size."""
    shape = (len(model.canvas.shapes), -1, model.canvas.pitch, model.bank.count)
    return np.moveaxis(by_position[:, : model.bank.count].reshape(shape), -1, 1)


def codes_of(model):
    by_position = np.zeros((model.canvas.positions, model.bank.count))
    position, channel, value, _ = model.codes.to_lists()
    by_position[position, channel] = value
    return as_dense(model, by_position)
