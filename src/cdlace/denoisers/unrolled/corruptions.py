"""Synthetic noise: white, counted, correlated, demosaicked, clipped and compressed."""

import io

import numpy as np
from PIL import Image
from scipy import fft
from scipy.ndimage import convolve

from cdlace.arrays import Array
from cdlace.denoisers.unrolled.scenes import Dice
from cdlace.images.colour import opponent_basis

_GREEN = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]], np.float32) / 4
_RED = np.array([[1, 2, 1], [2, 4, 2], [1, 2, 1]], np.float32) / 4


def _unit(noise: Array, axes: tuple[int, ...] | None = None) -> Array:
    return noise / np.sqrt(np.mean(noise**2, axes, keepdims=True))


def correlated(dice: Dice, shape: tuple[int, ...], is_processed: bool) -> Array:
    """Noise of unit deviation with a random spectrum. A camera's processing leaves a power law."""
    side, _, channels = shape
    down, across = fft.fftfreq(side)[:, None, None] ** 2, fft.rfftfreq(side)[:, None] ** 2

    def bell(width: float, squares: Array = down + across) -> Array:
        return np.exp(-2 * (np.pi * width) ** 2 * squares)

    if is_processed:
        gain = (1 + (down + across) / dice.spread(0.01, 0.2) ** 2) ** -dice.uniform(0.05, 0.5)
        gain = gain * (bell(dice.uniform(0.15, 0.8)) + dice.spread(0.01, 0.3))
    else:
        gain = bell(dice.spread(0.3, 1.2)) + dice.spread(0.02, 1) * dice.chance(0.7)
        gain = gain + dice.spread(0.1, 2) * dice.chance(0.4) * bell(dice.spread(1, 3))
        if dice.chance(0.15):  # a scanner's lag along its lines
            gain = gain * bell(dice.uniform(0.3, 1.2), down if dice.chance(0.5) else across)
    chroma = bell(dice.spread(0.6 if is_processed else 0.2, 3.5)) + dice.spread(0.005, 0.3)
    gain = np.dstack([gain] + [gain * chroma] * (channels - 1)).astype(np.float32)
    spectrum = fft.rfft2(dice.white(*shape), axes=(0, 1)) * gain
    noise = _unit(fft.irfft2(spectrum, axes=(0, 1)), (0, 1))
    noise[..., 1:] *= dice.spread(0.15, 1.3) * np.exp(dice.uniform(-0.25, 0.25, channels - 1))
    return _unit(noise) @ opponent_basis(channels).astype(np.float32)


def demosaicked(dice: Dice, noise: Array) -> Array:
    """The noise of the pixels that a Bayer sensor has, interpolated to the others."""
    row, column = np.indices(noise.shape[:2]) + dice.integers(2, size=(2, 1, 1))
    sites = [(row % 2) * (column % 2), (row + column) % 2, (1 - row % 2) * (1 - column % 2)]
    colours = [0, 1, 2] if noise.shape[2] == 3 else [int(dice.integers(3))]
    planes = [
        convolve(plane * (sites[colour] > 0), _GREEN if colour == 1 else _RED, mode="mirror")
        for plane, colour in zip(noise.transpose(2, 0, 1), colours, strict=True)
    ]
    return np.dstack(planes)


def counted(dice: Dice, clean: Array, gain: float) -> Array:
    """Photon noise, with an amplifier's excess noise, a dark level and read-out noise."""
    dark = clean.min() * dice.random() ** 0.5
    photons = dice.poisson((clean - dark) / gain).astype(np.float32)
    variance = dice.uniform(0, 0.7) ** 2 * dice.chance(0.7) * photons + dice.spread(0.02, 1) ** 2
    return gain * (photons + np.sqrt(variance) * dice.white(*clean.shape)) + dark - clean


def profile(dice: Dice, clean: Array) -> Array:
    """How the noise's deviation varies with the brightness and the place, about 1."""
    power = 0.5 if dice.chance(0.4) else dice.uniform(-0.6, 0.8)
    shape = (clean.clip(0) + dice.spread(0.02, 1)) ** power
    if dice.chance(0.3):
        shape = shape * np.exp(dice.uniform(0, 0.35) * dice.field(len(clean), 2))
    return _unit(shape)


def _bytes(image: Array) -> Array:
    return np.rint(255 * image.clip(0, 1)).astype(np.uint8)


def stored(image: Array) -> Array:
    """Clipped, and rounded to 8 bits."""
    return _bytes(image) / np.float32(255)


def compressed(dice: Dice, image: Array, quality: int, is_cropped: bool = True) -> Array:
    """Through JPEG. A cropped picture has its blocks at any offset, and any chroma subsampling."""
    top, left = dice.integers(16, size=2) if is_cropped else (0, 0)
    padded = np.pad(_bytes(image), [(top, 0), (left, 0), (0, 0)], "symmetric")
    file = io.BytesIO()
    Image.fromarray(padded.squeeze()).save(
        file, "JPEG", quality=quality, subsampling=int(dice.integers(3)) if is_cropped else 2
    )
    return np.atleast_3d(np.asarray(Image.open(file)))[top:, left:] / np.float32(255)
