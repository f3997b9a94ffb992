"""The filter block: problem (15)."""

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.vectors import dot
from cdlace.models.fit import Residual
from cdlace.models.majorizers import filter_majorizer
from cdlace.models.model import Model
from cdlace.operators.filterbank import FilterBank
from cdlace.optim.fbpgm import Step
from cdlace.optim.proximal import project_to_ball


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
        overlaps = filter_majorizer(model.bank, model.support, model.value)
        return model.fit.largest_eigenvalue() * overlaps

    def propose(self, majorizer: Array, extrapolation: Array) -> Step:
        current = self.model.bank.filters
        guess, _, descent = self._extrapolate(extrapolation)
        new = self._project(guess, descent, majorizer)
        mapping, move = majorizer * (guess - new), new - current

        def accept() -> float:
            bank = FilterBank(new, self.model.canvas)
            self._accept(bank, self.model.misfit(bank=bank))
            return self.model.objective

        sums = (mapping * move, mapping**2, move**2, new**2)
        inner, mapping_squares, move_squares, squares = (float(terms.sum()) for terms in sums)
        return Step(inner, mapping_squares, move_squares, squares, accept)

    def advance(self, weight: float) -> bool:
        """Step with M_k = stiffness·‖z_k‖², raising the stiffness until M majorizes along the step.

        ‖z_k‖² is the Hessian's diagonal, and sparse codes leave little off it.
        """
        model = self.model
        squares = np.square(model.value, dtype=float)
        energy = np.bincount(model.support.channel, squares, model.bank.count)[:, None, None]
        guess, start, descent = self._extrapolate(np.array(weight))
        for _ in range(30):
            new = self._project(guess, descent, self.stiffness * energy)
            bank = FilterBank(new, model.canvas)
            residual = model.misfit(bank=bank)
            curvature = dot(start.error - residual.error, start.weighted - residual.weighted)
            length = float(np.sum(energy * (new - guess) ** 2))
            if length <= 1e-10 * energy.sum():  # the step is lost in float32 rounding
                break
            needed = curvature / length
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
        current = model.bank.filters.astype(float)
        guess, residual = current + extrapolation * (current - self.previous), model.residual
        if extrapolation.any():
            residual = model.misfit(bank=FilterBank(guess, model.canvas))
        descent = model.bank.correlate_codes(residual.weighted, model.support, model.value)
        return guess, residual, descent

    def _project(self, guess: Array, descent: Array, majorizer: Array) -> Array:
        # A filter whose codes are all zero has M = 0 and stays as it is.
        used = majorizer.min(axis=(1, 2)) > 0
        new = self.model.bank.filters.astype(float)
        new[used] = project_to_ball(guess[used] + descent[used] / majorizer[used], majorizer[used])
        return new

    def _accept(self, bank: FilterBank, residual: Residual) -> None:
        self.previous = self.model.bank.filters
        self.model.bank, self.model.residual = bank, residual
