"""The filter block: problem (15)."""

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.ball import step_in_ball
from cdlace.kernels.vectors import dot_of_differences
from cdlace.models.fit import Residual
from cdlace.models.majorizers import filter_majorizer
from cdlace.models.model import Model
from cdlace.operators.filterbank import FilterBank
from cdlace.optim.fbpgm import Step


class FilterBlock:
    """min_d ½‖R(y − P_B Σ d_k ⊛ z_k)‖² subject to ‖d_k‖ ≤ 1, with the codes fixed.

    `majorizer` and `propose` are the paper's update. `advance` is the fast solver's.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.previous = model.bank.filters
        self.stiffness = 1.0

    def majorizer(self) -> Array:
        model = self.model
        return model.fit.largest_eigenvalue() * filter_majorizer(model.bank, model.codes)

    def propose(self, majorizer: Array, extrapolation: Array) -> Step:
        guess, _, descent = self._extrapolate(extrapolation)
        new, sums = step_in_ball(self.model.bank.filters, guess, descent, majorizer)

        def accept() -> float:
            bank = FilterBank(new, self.model.canvas)
            self._accept(bank, self.model.misfit(bank))
            return self.model.objective

        return Step(sums[0], sums[1], sums[2], sums[3], accept)

    def advance(self, weight: float) -> bool:
        """Step with M_k = stiffness·‖z_k‖², raising the stiffness until M majorizes along the step.

        ‖z_k‖² is the Hessian's diagonal, and sparse codes leave little off it.
        """
        model, energy = self.model, self.model.energy()
        guess, start, descent = self._extrapolate(np.array(weight))
        for _ in range(30):
            new, sums = step_in_ball(model.bank.filters, guess, descent, self.stiffness * energy)
            bank, length = FilterBank(new, model.canvas), sums[4] / self.stiffness
            residual = model.misfit(bank)
            if length <= 1e-10 * energy.sum():  # the step is lost in float32 rounding
                break
            errors = (start.error, residual.error, start.weighted, residual.weighted)
            needed = dot_of_differences(*errors) / length
            enough = needed <= self.stiffness
            self.stiffness = max(1.1 * needed, 0.9 * self.stiffness)
            if enough:
                break
        if residual.value > model.residual.value:
            self.previous = model.bank.filters
            return not weight
        self._accept(bank, residual)
        return True

    def _extrapolate(self, extrapolation: Array) -> tuple[Array, Residual, Array]:
        """The extrapolated filters, with their residual and negative gradient."""
        model = self.model
        guess, residual = model.bank.filters, model.residual
        if extrapolation.any():
            guess = guess + extrapolation.astype(np.float32) * (guess - self.previous)
            residual = model.misfit(FilterBank(guess, model.canvas))
        return guess, residual, model.bank.correlate_codes(residual.weighted, model.codes)

    def _accept(self, bank: FilterBank, residual: Residual) -> None:
        self.previous = self.model.bank.filters
        self.model.bank, self.model.residual = bank, residual
