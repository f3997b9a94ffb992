"""Denoising with the unrolled network, made safe outside what its training crops showed it."""

import numpy as np
from scipy.ndimage import uniform_filter

from cdlace.arrays import Array
from cdlace.denoisers.noise import Noise
from cdlace.denoisers.unrolled.architecture import BANDS, CELL
from cdlace.denoisers.unrolled.estimator import Overview
from cdlace.denoisers.unrolled.grids import local_mean
from cdlace.denoisers.unrolled.network import UnrolledDenoiser, white_description
from cdlace.images.channels import plane_sigma
from cdlace.images.flat import flat_regions

THIN = 4  # an image with a shorter side is a few lines, whose noise is taken to be white
_ENERGY_WINDOW, _FLUX_WINDOW = 11, 81
# Pure noise exceeds the first multiple of its variance in about one such window in 3,000. An
# estimated variance is rough, and correlated noise has fewer samples in a window.
_ENERGY_LIMIT, _ESTIMATED_ENERGY_LIMIT = 1.5, 5.0
_KNEE = 400  # times the finest band's σ
_WHITE_BANDS, _WHITE_PLACES = np.log(1.15), np.log(1.2)  # the ratios of σ within which it is white
_BAND_SHARES = np.array([48, 12, 3, 1]) / 64  # of the variance
_CORRELATED, _DEPENDENT = np.log(1.3), np.log(1.3)  # ratios of σ between bands, and dark to bright


def _level_borders(lowpass: Array, window: int) -> Array:
    """Near a border the window is lopsided, which bends a ramp. Undo that with the slope inside."""
    reach, turned = window // 2, lowpass.swapaxes(0, 1)
    lag = np.arange(reach, 0, -1)[:, None, None] / 2  # from each pixel in to its window's centre
    for view in (lowpass, lowpass[::-1], turned, turned[::-1]):
        if (span := min(2 * window, len(view) - 1 - 2 * reach)) >= reach:
            view[:reach] -= lag * (view[reach + span] - view[reach]) / span
    return lowpass


def _variance(description: Array) -> Array:
    """By cell and channel."""
    return _BAND_SHARES @ np.exp(2 * description.reshape(*description.shape[:2], BANDS, -1))


def _estimate(
    weights: UnrolledDenoiser, planes: Array, description: Array, variance: Array, limit: float
) -> Array:
    """The network's estimate, with what it removes held to what the noise can explain.

    At edges far sharper than in training, its own error outgrows the noise, and unchecked it would
    damage a nearly clean image.
    """
    window = weights.architecture.window
    detail = planes - _level_borders(local_mean(planes[None], window)[0], window)
    removed = detail - weights.sparse_part(detail, description)
    energy = uniform_filter(np.square(removed).sum(2) / variance.sum(2), _ENERGY_WINDOW)
    return planes - removed / np.maximum(energy / limit, 1)[..., None] ** 2


def denoise_white(weights: UnrolledDenoiser, planes: Array, variance: Array) -> Array:
    """For white noise whose variance broadcasts to the planes (rows, columns, channels)."""
    variance = np.broadcast_to(np.maximum(variance, 1e-14), planes.shape)
    if min(planes.shape[:2]) < THIN:
        # Repeated to fill a filter, the lines' noise is that of so many with a larger variance.
        axis = int(np.argmin(planes.shape[:2]))
        copies = 2 * THIN // planes.shape[axis]
        wide = denoise_white(
            weights, *(x.repeat(copies, axis) for x in (planes, copies * variance))
        )
        return wide.take(np.arange(copies // 2, wide.shape[axis], copies), axis)
    return _estimate(weights, planes, white_description(variance), variance, _ENERGY_LIMIT)


def denoise_unrolled(noisy: Array, sigma: float, weights: UnrolledDenoiser) -> Array:
    return denoise_white(weights, noisy[..., None], np.square(sigma))[..., 0]


class BlindDenoiser:
    """Estimates the noise from a `sample`, so that all tiles and frames are treated alike."""

    def __init__(self, weights: UnrolledDenoiser, sample: Array) -> None:
        self.weights, self._sample = weights, sample
        self._overview: Overview = {}
        self._centre = np.median(sample[::4, ::4], (0, 1))
        self._knee = _KNEE * plane_sigma(sample[..., 0]) or 1.0
        self._description = self._describe(sample)
        is_live = ~flat_regions(sample)[::CELL, ::CELL]
        is_live |= not is_live.any()
        logs = self._description[is_live].astype(float).reshape(-1, BANDS, sample.shape[2])
        variances = _variance(self._description)[is_live].astype(float)
        bands, levels = logs.mean(0), np.log(variances.mean(1)) / 2
        light = uniform_filter(sample[..., 0], 2 * CELL)[::CELL, ::CELL][is_live]
        quarters = np.array_split(levels[np.argsort(light)], min(4, len(levels)))
        # Texture only raises an estimate, so the low end is the truest value of a uniform noise.
        low, high = np.quantile(logs.mean(1), [0.1, 0.9], axis=0)
        is_white = np.ptp(bands, axis=0).max() < _WHITE_BANDS and (high - low).max() < _WHITE_PLACES
        self._white = np.exp(2 * low) if is_white else None
        self.noise = Noise(
            float(np.sqrt(np.mean(variances if self._white is None else self._white))),
            is_correlated=bool(np.ptp(bands[:3], axis=0).max() > _CORRELATED),
            follows_signal=bool(np.ptp([part.mean() for part in quarters]) > _DEPENDENT),
        )

    def _describe(self, planes: Array) -> Array:
        """Highlights far beyond training's contrast, such as bright stars, are compressed first."""
        return self.weights.describe(
            self._knee * np.arcsinh((planes - self._centre) / self._knee), self._overview
        )

    def __call__(self, planes: Array) -> Array:
        if self._white is None:
            result = self._with_description(planes)
        else:
            result = denoise_white(self.weights, planes, self._white)
        # Skewed noise, as of a few photons, biases the network. Noise has no mean, so give it back.
        return result + local_mean((planes - result)[None], _FLUX_WINDOW)[0]

    def _with_description(self, planes: Array) -> Array:
        description = self._description
        if not np.array_equal(planes, self._sample):
            description = self._describe(planes)
        cells = uniform_filter(_variance(description), 3, axes=(0, 1)).clip(1e-14)
        variance = cells.repeat(CELL, 0).repeat(CELL, 1)[: len(planes), : planes.shape[1]]
        return _estimate(self.weights, planes, description, variance, _ESTIMATED_ENERGY_LIMIT)
