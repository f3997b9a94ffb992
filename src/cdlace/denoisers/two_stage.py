"""Denoising by weighted convolutional sparse coding (Carrera et al.): a pilot, and then weights."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.fft import next_fast_len

from cdlace.arrays import Array
from cdlace.denoisers.thresholds import Weighting, weighted_thresholds
from cdlace.problem.highpass import HighPass
from cdlace.solvers.admm import Admm
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model
from cdlace.solvers.pursuit import solve_codes

_MARGIN = 6  # mirrored pixels, which keep ADMM's circular wrap away from the image
_WAVELETS, _LAMBDA_POWER = 10, 0.4


class Stage(NamedTuple):
    """One solve of (1). Without a `weighting`, w = 1 and λ = parameter·σ."""

    weighting: Weighting | None
    parameter: float
    rho: float | None = None  # ADMM's penalty, or None to solve to convergence
    iterations: int = 0  # after which ADMM is cut off


class Estimate(NamedTuple):
    """A denoised image, and how well its problem was solved, if that was the aim."""

    image: Array
    violation: float | None = None  # of the optimality conditions, in units of σ


class WeightedDenoiser:
    """Solves (1), min_x ½‖z − Σ d_m ∗ x_m‖² + λ Σ ‖w_m ⊙ x_m‖₁, on the high-pass part z of `noisy`.

    Weights come from a `pilot` estimate, never from the clean image. A solve to convergence ends
    when the optimality conditions hold to `tolerance`·σ.
    """

    def __init__(
        self,
        noisy: Array,
        sigma: float,
        filters: Array,
        beta: float = 5.0,
        tolerance: float = 0.02,
        max_passes: int = 200,
    ) -> None:
        self.sigma, self.filters = sigma, filters
        self.tolerance, self.max_passes = tolerance, max_passes
        self.lowpass = HighPass(beta, "gradient").lowpass(noisy)
        self.highpass = noisy - self.lowpass

    def estimate(self, stage: Stage, pilot: Array | None = None) -> Estimate:
        if stage.rho is not None:
            return Estimate(next(islice(self.iterates(stage, pilot), stage.iterations, None)))
        model = Model(DataFit([self.highpass], self.filters.shape[1:]), self.filters)
        thresholds: Array | float = stage.parameter * self.sigma
        if stage.weighting:
            correlation = model.space.correlate(
                model.bank, model.space.pack([pilot - self.lowpass])
            )
            thresholds = weighted_thresholds(
                stage.weighting, correlation, self.sigma, stage.parameter
            )
            del correlation
        block, allowed = CodeBlock(model, 1.0, thresholds), self.tolerance * self.sigma
        del thresholds
        state, _ = solve_codes(block, 0.0, allowed, self.max_passes)
        return Estimate(model.reconstruction()[0] + self.lowpass, state.violation / self.sigma)

    def iterates(self, stage: Stage, pilot: Array | None = None) -> Iterator[Array]:
        """The denoised image after 0, 1, 2, … iterations of ADMM."""
        yield self.lowpass
        thresholds: Array | float = stage.parameter * self.sigma
        if stage.weighting:
            correlation = self._admm.correlate(self._padded(pilot - self.lowpass))
            thresholds = weighted_thresholds(
                stage.weighting, correlation, self.sigma, stage.parameter
            )
            del correlation
        inside = tuple(slice(_MARGIN, _MARGIN + side) for side in self.lowpass.shape)
        for image in self._admm.iterates(self._padded(self.highpass), thresholds, stage.rho or 1.0):
            yield image[inside] + self.lowpass

    @cached_property
    def _admm(self) -> Admm:
        sides = (max(side + 2 * _MARGIN, *self.filters.shape[1:]) for side in self.lowpass.shape)
        return Admm(self.filters, tuple(next_fast_len(side, real=True) for side in sides))

    def _padded(self, image: Array) -> Array:
        rest = np.subtract(self._admm.shape, image.shape) - _MARGIN
        return np.pad(image, [(_MARGIN, after) for after in rest], "symmetric")


def denoise_weighted(
    noisy: Array,
    sigma: float,
    filters: Array,
    level: float,
    weighting: Weighting | None = None,
    parameter: float = 1.0,
    rho: float | None = None,
    iterations: float = 0,
    tol: float | None = None,
    max_iter: int | None = None,
) -> Array:
    """The converged pilot at λ = level·σ, or with `weighting` the estimate that follows from it.

    With `rho`, and no `tol` that asks for convergence, that second solve is ADMM's. Its settings
    are those for the ten wavelets, and are scaled to the number of filters.
    """
    limits = {"tolerance": tol, "max_passes": max_iter}
    given = {name: value for name, value in limits.items() if value is not None}
    denoiser = WeightedDenoiser(noisy, sigma, filters, **given)  # type: ignore[arg-type]
    pilot = denoiser.estimate(Stage(None, level)).image
    if not weighting:
        return pilot
    if rho:
        redundancy = len(filters) / _WAVELETS
        parameter, rho = parameter * redundancy**_LAMBDA_POWER, None if tol else rho * redundancy
    cut_off = round(iterations) if max_iter is None else min(round(iterations), max_iter)
    return denoiser.estimate(Stage(weighting, parameter, rho, cut_off), pilot).image
