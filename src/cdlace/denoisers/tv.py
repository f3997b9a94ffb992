"""Total-variation denoising."""

import numpy as np

from cdlace import backends
from cdlace.arrays import Array
from cdlace.optim.fbpgm import next_momentum


def total_variation(noisy: Array, weight: float, max_iter: int) -> Array:
    """argmin ½‖x − b‖² + weight·TV(x), with isotropic TV.

    This is Beck and Teboulle's fast gradient projection on the dual, min ‖b − weight·∇ᵀp‖² over
    |p| ≤ 1, with the monotone rule of MFISTA: a step that raises that cost only steers momentum.
    """
    offset = float(np.mean(noisy))  # a large mean would swamp the cost's changes in float32
    dual = backends.current().tv_dual(noisy - offset, weight)
    best, guess, trial = (dual.zeros() for _ in range(3))
    lowest, theta = np.inf, 1.0
    for _ in range(max_iter):
        cost = dual.step(guess, trial)
        following, momentum = next_momentum(theta)
        if cost <= lowest:
            lowest, best, trial = cost, trial, best
        else:
            momentum = -theta / following
        guess, theta = dual.extrapolate(best, trial, momentum), following
    return dual.image(best) + np.float64(offset)


def denoise_tv(noisy: Array, sigma: float, weight: float, max_iter: int) -> Array:
    """TV with the regularisation parameter weight·σ."""
    return total_variation(noisy, weight * sigma, max_iter)
