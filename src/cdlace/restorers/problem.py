"""An inverse problem, and the smooth estimate that every method starts from."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import laplace

from cdlace.arrays import Array
from cdlace.denoisers.unrolled.grids import double, halve
from cdlace.problem.forward import Forward
from cdlace.problem.highpass import HighPass
from cdlace.solvers.general_fit import GeneralFit, Measured

_LEAST_NOISE = 0.002  # no operator is known better than this
_SMOOTHING, _SMOOTHING_STEPS = 0.01, 40
_BENDING_STEPS = 15


class Inverse(NamedTuple):
    """y = Ax + white noise of deviation `sigma`. Three channels are in the opponent basis."""

    measurements: Array
    forward: Forward
    sigma: float
    start: Array
    steps: int = 20  # of a splitting method

    @property
    def noise(self) -> float:
        """σ in the image's units, where A passes it best."""
        return max(self.sigma / self.forward.norm, _LEAST_NOISE)


def smoothest(measurements: Array, forward: Forward) -> Array:
    """Some steps towards argmin ‖y − Ax‖² + β‖Δx‖² for a small β, from the best flat image."""
    flat = forward.apply(np.ones(forward.shape))
    level = np.sum(flat * measurements) / (np.sum(flat**2) + 1e-6 * forward.norm**2 * flat.size)
    highpass, blank = HighPass(_SMOOTHING * forward.norm**2), [np.zeros(forward.shape)]
    fit = GeneralFit(
        blank, (1, 1), highpass, measured=Measured(measurements - level * flat, forward)
    )
    residual = fit.residual(fit.space.zeros(), effort=_SMOOTHING_STEPS)
    return (level + fit.lowpass_parts(residual)[0]).astype(np.float32)


def biharmonic(planes: Array, seen: Array) -> Array:
    """argmin ‖Δx‖² with the `seen` pixels fixed, from coarse to fine for the wide holes."""
    if seen.all():
        return planes
    if not seen.any():
        return np.full_like(planes, 0.5)
    (rows, columns), hidden = seen.shape, ~seen
    stack = np.pad([seen, *(planes * seen)], [(0, 0), (0, rows % 2), (0, columns % 2)])
    counts, *sums = halve(stack[..., None])[..., 0]
    coarse = biharmonic(np.array(sums) / counts.clip(0.25), counts > 0)
    guess = double(np, coarse[..., None])[:, :rows, :columns, 0] * hidden

    def bend(values: Array) -> Array:
        return laplace(values.reshape(planes.shape), axes=(1, 2))

    forward = Forward(planes.shape, lambda x: bend(x * hidden), lambda y: bend(y) * hidden)
    return planes * seen + forward.nearest(-bend(planes * seen), guess, 0.0, _BENDING_STEPS)
