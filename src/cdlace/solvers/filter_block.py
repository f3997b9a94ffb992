"""The filter block: problem (15)."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.protocol import Bank, StepSums
from cdlace.optim.fbpgm import Step
from cdlace.problem.constraints import Constraints
from cdlace.problem.geometry import by_filter
from cdlace.solvers.fit import EXACT, Residual
from cdlace.solvers.model import Model


class FilterBlock:
    """min_d ½‖R(y − P_B Σ d_k ⊛ z_k)‖² subject to ‖d_k‖ ≤ 1 and `constraints`, in d alone.

    `majorizer` and `propose` are the paper's update. `advance` is the fast solver's.
    """

    def __init__(self, model: Model, constraints: Constraints) -> None:
        self.model, self.space, self.constraints = model, model.space, constraints
        self.previous = model.bank.filters
        self.stiffness = 1.0

    def majorizer(self) -> Array:
        """Lemma 3.1. Constraints have their projections only under one value for each filter."""
        model = self.model
        by_tap = self.space.filter_majorizer(model.bank, model.codes)
        if self.constraints:
            by_tap = by_filter(by_tap.reshape(len(by_tap), -1).max(1), by_tap)
        return model.fit.largest_eigenvalue() * by_tap

    def _step(self, guess: Array, descent: Array, metric: Array) -> tuple[Array, StepSums, float]:
        if self.constraints:
            metric = by_filter(metric, guess)
            point = self.constraints.project(guess + descent / np.where(metric > 0, metric, 1))
            descent = (metric * (point - guess)).astype(np.float32)
        return self.space.project(self.model.bank.filters, guess, descent, metric)

    def propose(self, majorizer: Array, extrapolation: Array) -> Step:
        guess, _, descent = self._extrapolate(extrapolation, EXACT)
        new, sums, _ = self._step(guess, descent, majorizer)

        def accept() -> float:
            bank = self.space.bank(new)
            self._accept(bank, self.model.misfit(bank))
            return self.model.objective

        return Step(*sums, accept)

    def advance(self, weight: float) -> bool:
        """Step with M_k = stiffness·‖z_k‖², raising the stiffness until M majorizes along the step.

        ‖z_k‖² is the Hessian's diagonal, and sparse codes leave little off it.
        """
        model, energy = self.model, self.model.moments().energy
        guess, start, descent = self._extrapolate(np.array(weight), 0)
        for _ in range(30):
            metric = self.stiffness * energy
            new, _, curved = self._step(guess, descent, metric)
            bank, length = self.space.bank(new), curved / self.stiffness
            residual = model.misfit(bank, 0)
            if length <= 1e-10 * energy.sum():  # the step is lost in float32 rounding
                break
            needed = model.fit.curvature(start, residual) / length
            enough = needed <= self.stiffness
            self.stiffness = max(1.1 * needed, 0.9 * self.stiffness)
            if enough:
                break
        if residual.value > model.residual.value:
            self.previous = model.bank.filters
            return not weight
        self._accept(bank, residual)
        return True

    def _extrapolate(self, extrapolation: Array, effort: int) -> tuple[Array, Residual, Array]:
        """The extrapolated filters, with their residual and negative gradient."""
        model = self.model
        guess, residual = model.bank.filters, model.residual
        if extrapolation.any():
            guess = guess + extrapolation.astype(np.float32) * (guess - self.previous)
            residual = model.misfit(self.space.bank(guess), effort)
        return (
            guess,
            residual,
            self.space.filter_gradient(model.bank, model.codes, residual.weighted),
        )

    def _accept(self, bank: Bank, residual: Residual) -> None:
        self.previous = self.model.bank.filters
        self.model.bank, self.model.residual = bank, residual
