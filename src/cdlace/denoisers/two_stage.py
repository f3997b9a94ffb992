"""Denoising by weighted convolutional sparse coding (Carrera et al.)."""

from typing import NamedTuple

from cdlace.arrays import Array
from cdlace.denoisers.thresholds import Weighting, weighted_thresholds
from cdlace.problem.highpass import HighPass
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model
from cdlace.solvers.pursuit import solve_codes


class Estimate(NamedTuple):
    """A denoised image, and how well its problem was solved."""

    image: Array
    violation: float  # of the optimality conditions, in units of σ
    converged: bool


class WeightedDenoiser:
    """Solves (1), min_x ½‖z − Σ d_m ∗ x_m‖² + λ Σ ‖w_m ⊙ x_m‖₁, on the high-pass part z of `noisy`.

    A solve ends when the optimality conditions hold to `tolerance`·σ.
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
        self.sigma, self.tolerance, self.max_passes = sigma, tolerance, max_passes
        self.lowpass = HighPass(beta, "gradient").lowpass(noisy)
        self.start = Model(DataFit([noisy - self.lowpass], filters.shape[-1]), filters)

    def pilot(self, level: float) -> tuple[Estimate, Array]:
        """Fixed weights, w = 1 and λ = level·σ; and that estimate's correlations Dᵀy."""
        model = self.start.restarted()
        estimate = self._solve(model, level * self.sigma, self.max_passes)
        space, target = model.space, model.fit.target
        explained = space.add_difference(space.zeros(), 1, target, model.residual.error)
        return estimate, space.correlate(model.bank, explained)

    def reweighted(
        self, correlation: Array, weighting: Weighting, parameter: float, passes: int | None = None
    ) -> Estimate:
        """Weights (2) or (8) from a pilot's `correlation`. `passes` cuts the solve short."""
        thresholds = weighted_thresholds(weighting, correlation, self.sigma, parameter)
        return self._solve(self.start.restarted(), thresholds, passes or self.max_passes)

    def _solve(self, model: Model, thresholds: Array | float, passes: int) -> Estimate:
        allowed = self.tolerance * self.sigma
        state, converged = solve_codes(CodeBlock(model, 1.0, thresholds), 0.0, allowed, passes)
        image = model.reconstruction()[0] + self.lowpass
        return Estimate(image, state.violation / self.sigma, converged)


def denoise_weighted(
    noisy: Array,
    sigma: float,
    filters: Array,
    level: float,
    weighting: Weighting | None = None,
    parameter: float = 1.0,
    tol: float = 0.02,
    max_iter: int = 200,
) -> Array:
    """The pilot at λ = level·σ, or with `weighting` the estimate that follows from it."""
    denoiser = WeightedDenoiser(noisy, sigma, filters, tolerance=tol, max_passes=max_iter)
    pilot, correlation = denoiser.pilot(level)
    return (denoiser.reweighted(correlation, weighting, parameter) if weighting else pilot).image
