"""The filter block: problem (15)."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.protocol import Bank
from cdlace.optim.fbpgm import Step
from cdlace.solvers.fit import Residual
from cdlace.solvers.model import Model


class FilterBlock:
    """min_d ½‖R(y − P_B Σ d_k ⊛ z_k)‖² subject to ‖d_k‖ ≤ 1, with the codes fixed.

    `majorizer` and `propose` are the paper's update. `advance` is the fast solver's.
    """

    def __init__(self, model: Model) -> None:
        self.model, self.space = model, model.space
        self.previous = model.bank.filters
        self.stiffness = 1.0

    def majorizer(self) -> Array:
        """Lemma 3.1."""
        model = self.model
        return model.fit.largest_eigenvalue() * self.space.filter_majorizer(model.bank, model.codes)

    def propose(self, majorizer: Array, extrapolation: Array) -> Step:
        guess, _, descent = self._extrapolate(extrapolation)
        new, sums, _ = self.space.project(self.model.bank.filters, guess, descent, majorizer)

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
        guess, start, descent = self._extrapolate(np.array(weight))
        for _ in range(30):
            metric = self.stiffness * energy
            new, _, curved = self.space.project(model.bank.filters, guess, descent, metric)
            bank, length = self.space.bank(new), curved / self.stiffness
            residual = model.misfit(bank)
            if length <= 1e-10 * energy.sum():  # the step is lost in float32 rounding
                break
            errors = (start.error, residual.error, start.weighted, residual.weighted)
            needed = self.space.dot_of_differences(*errors) / length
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
            residual = model.misfit(self.space.bank(guess))
        return (
            guess,
            residual,
            self.space.filter_gradient(model.bank, model.codes, residual.weighted),
        )

    def _accept(self, bank: Bank, residual: Residual) -> None:
        self.previous = self.model.bank.filters
        self.model.bank, self.model.residual = bank, residual
