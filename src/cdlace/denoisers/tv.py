"""Total-variation denoising."""

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.tv import BAND, primal, project
from cdlace.kernels.vectors import dot, extrapolate
from cdlace.optim.fbpgm import next_momentum


def total_variation(noisy: Array, weight: float, max_iter: int = 200) -> Array:
    """argmin ½‖x − b‖² + weight·TV(x), with isotropic TV.

    This is Beck and Teboulle's fast gradient projection on the dual, min ‖b − weight·∇ᵀp‖² over
    |p| ≤ 1, with the monotone rule of MFISTA: a step that raises that cost only steers momentum.
    """
    offset = float(np.mean(noisy))  # a large mean would swamp the cost's changes in float32
    centred = np.ascontiguousarray(noisy - offset, np.float32)
    rows, columns = centred.shape
    image = np.zeros((rows + 1, columns + 1), np.float32)
    best, guess, trial = (np.zeros((2, *image.shape), np.float32) for _ in range(3))
    lowest, theta, bands = np.inf, 1.0, -(-rows // BAND)
    for _ in range(max_iter):
        primal(bands, centred, weight, guess, image)
        project(bands, image, 1 / (8 * weight), guess, trial)
        primal(bands, centred, weight, trial, image)
        image[-1] = image[:, -1] = 0
        cost = dot(image.ravel(), image.ravel())
        following, momentum = next_momentum(theta)
        if cost <= lowest:
            lowest, best, trial = cost, trial, best
        else:
            momentum = -theta / following
        guess = extrapolate(best.ravel(), trial.ravel(), momentum).reshape(best.shape)
        theta = following
    primal(bands, centred, weight, best, image)
    return image[:-1, :-1] + np.float64(offset)


def denoise_tv(noisy: Array, sigma: float, weight: float = 0.8, max_iter: int = 200) -> Array:
    """TV with the regularisation parameter weight·σ. The defaults are those of Chun and Fessler."""
    return total_variation(noisy, weight * sigma, max_iter)
