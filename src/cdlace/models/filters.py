"""The filter block: problem (15)."""

import numpy as np

from cdlace.arrays import Array
from cdlace.models.majorizers import filter_majorizer
from cdlace.models.model import Model
from cdlace.operators.filterbank import FilterBank
from cdlace.optim.fbpgm import Step
from cdlace.optim.proximal import project_to_ball


class FilterBlock:
    """min_d ½‖R(y − P_B Σ d_k ⊛ z_k)‖² subject to ‖d_k‖ ≤ 1, with the codes fixed."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.previous = model.bank.filters

    def majorizer(self) -> Array:
        model = self.model
        overlaps = filter_majorizer(model.bank, model.support, model.value)
        return model.fit.largest_eigenvalue() * overlaps

    def propose(self, majorizer: Array, extrapolation: Array) -> Step:
        model = self.model
        current = model.bank.filters.astype(float)
        guess = current + extrapolation * (current - self.previous)
        residual = model.residual
        if extrapolation.any():
            residual = model.misfit(bank=FilterBank(guess, model.canvas))
        descent = model.bank.correlate_codes(residual.weighted, model.support, model.value)
        # A filter whose codes are all zero has M = 0 and stays as it is.
        used = majorizer.min(axis=(1, 2)) > 0
        new = current.copy()
        new[used] = project_to_ball(guess[used] + descent[used] / majorizer[used], majorizer[used])
        mapping, move = majorizer * (guess - new), new - current

        def accept() -> float:
            self.previous, model.bank = model.bank.filters, FilterBank(new, model.canvas)
            model.residual = model.misfit()
            return model.objective

        sums = (mapping * move, mapping**2, move**2, new**2)
        inner, mapping_squares, move_squares, squares = (float(terms.sum()) for terms in sums)
        return Step(inner, mapping_squares, move_squares, squares, accept)
