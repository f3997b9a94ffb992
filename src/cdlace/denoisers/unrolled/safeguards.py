"""Denoising with the unrolled network, made safe outside what its training crops showed it."""

import numpy as np
from scipy.ndimage import uniform_filter

from cdlace.arrays import Array
from cdlace.denoisers.unrolled.network import LOWPASS_WINDOW, UnrolledDenoiser, local_mean

_ENERGY_WINDOW = 11
# Pure noise exceeds this multiple of its variance in about one such window in 3,000.
_ENERGY_LIMIT = 1.5


def _level_borders(lowpass: Array) -> Array:
    """Near a border the window is lopsided, which bends a ramp. Undo that with the slope inside."""
    reach = LOWPASS_WINDOW // 2
    lag = np.arange(reach, 0, -1)[:, None] / 2  # how far the window's centre lies inside each pixel
    for view in (lowpass, lowpass[::-1], lowpass.T, lowpass.T[::-1]):
        if (span := min(2 * LOWPASS_WINDOW, len(view) - 1 - 2 * reach)) >= reach:
            view[:reach] -= lag * (view[reach + span] - view[reach]) / span
    return lowpass


def denoise_unrolled(noisy: Array, sigma: float, weights: UnrolledDenoiser) -> Array:
    """The network's estimate, with what it removes held to what noise of this σ can explain.

    Training saw contrasts of up to 50σ. At sharper edges the network's own error outgrows the
    noise, and unchecked it would damage a nearly clean image.
    """
    removed = noisy - weights(noisy, sigma, _level_borders(local_mean(noisy)))
    energy = uniform_filter(np.square(removed / sigma), _ENERGY_WINDOW)
    return noisy - removed / np.maximum(energy / _ENERGY_LIMIT, 1) ** 2
