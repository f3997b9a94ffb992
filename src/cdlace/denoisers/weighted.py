"""Denoising by weighted convolutional sparse coding (Carrera et al.)."""

from typing import NamedTuple

from cdlace.arrays import Array
from cdlace.denoisers.weights import Weighting, weighted_thresholds
from cdlace.models.codes import CodeBlock
from cdlace.models.fit import DataFit
from cdlace.models.model import Model
from cdlace.models.solve import solve_codes
from cdlace.operators.highpass import HighPass


class Estimate(NamedTuple):
    """A denoised image, and how well its problem was solved."""

    image: Array
    violation: float  # of the optimality conditions, in units of σ
    converged: bool


class WeightedDenoiser:
    """Solves (1), min_x ½‖z − Σ d_m ∗ x_m‖² + λ Σ ‖w_m ⊙ x_m‖₁, on the high-pass part z of `noisy`.

    Call `pilot` first: `reweighted` takes its weights from that estimate, never from the clean
    image. A solve ends when the optimality conditions hold to `tolerance`·σ.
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

    def pilot(self, level: float) -> Estimate:
        """Fixed weights: w = 1 and λ = level·σ."""
        model = self.start.restarted()
        estimate = self._solve(model, level * self.sigma, self.max_passes)
        self.correlation = model.bank.correlate(model.fit.target - model.residual.error)
        return estimate

    def reweighted(
        self, weighting: Weighting, parameter: float, passes: int | None = None
    ) -> Estimate:
        """Weights (2) or (8) from the latest pilot. `passes` cuts the solve short."""
        thresholds = weighted_thresholds(weighting, self.correlation, self.sigma, parameter)
        return self._solve(self.start.restarted(), thresholds, passes or self.max_passes)

    def _solve(self, model: Model, thresholds: Array | float, passes: int) -> Estimate:
        allowed = self.tolerance * self.sigma
        state, converged = solve_codes(CodeBlock(model, thresholds), 0.0, allowed, passes)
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
    pilot = denoiser.pilot(level)
    return (denoiser.reweighted(weighting, parameter) if weighting else pilot).image
