"""An inverse problem, and the smooth estimate that every method starts from."""

from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.problem.forward import Forward
from cdlace.problem.highpass import HighPass
from cdlace.solvers.general_fit import GeneralFit, Measured

_LEAST_NOISE = 0.002  # no operator is known better than this
_SMOOTHING, _SMOOTHING_STEPS = 0.01, 40


class Inverse(NamedTuple):
    """y = Ax + white noise of deviation `sigma`. Three channels are in the opponent basis."""

    measurements: Array
    forward: Forward
    sigma: float
    start: Array
    steps: int = 24  # of a splitting method

    @property
    def noise(self) -> float:
        """σ in the image's units, where A passes it best."""
        return max(self.sigma / self.forward.norm, _LEAST_NOISE)


def smoothest(measurements: Array, forward: Forward) -> Array:
    """About argmin ‖y − Ax‖² + β‖Δx‖² for a small β. Through holes, it is biharmonic."""
    highpass, blank = HighPass(_SMOOTHING * forward.norm**2), [np.zeros(forward.shape)]
    fit = GeneralFit(blank, (1, 1), highpass, measured=Measured(measurements, forward))
    residual = fit.residual(fit.space.zeros(), effort=_SMOOTHING_STEPS)
    return fit.lowpass_parts(residual)[0].astype(np.float32)
