"""The state that the filter block and the code block share."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from cdlace.arrays import Array
from cdlace.kernels.codes import Codes
from cdlace.kernels.vectors import extrapolate
from cdlace.models.fit import DataFit, Residual
from cdlace.operators.filterbank import FilterBank


class Model:
    """Filters d and sparse codes z under the objective ½‖R(y − P_B Σ d_k ⊛ z_k)‖² + penalty(z)."""

    def __init__(self, fit: DataFit, filters: Array) -> None:
        self.fit = fit
        self.canvas = fit.canvas
        self.bank = FilterBank(filters, fit.canvas)
        self._clear_codes()

    def _clear_codes(self) -> None:
        self.codes = Codes.empty(self.canvas.strip_edges)
        self.penalty = 0.0
        self.residual = self.fit.residual(self.canvas.zeros())
        self._earlier: tuple[FilterBank, Residual] | None = None  # at the previous codes

    def restarted(self) -> "Model":
        """A model at zero codes that shares this one's data and filters."""
        model = copy(self)
        model._clear_codes()
        return model

    @property
    def objective(self) -> float:
        return self.residual.value + self.penalty

    def misfit(self, bank: FilterBank) -> Residual:
        """The residual with other filters."""
        return self.fit.residual(bank.synthesize(self.codes))

    def refresh(self) -> None:
        """Work the residual out from the codes and filters alone."""
        self.residual, self._earlier = self.misfit(self.bank), None

    def extrapolated(self, weights: Array | float) -> tuple[Array, Array]:
        """Fresh arrays of the residual's `error` and `weighted` at z + w(z − z⁻), w by filter."""
        lowest, highest, now = float(np.min(weights)), float(np.max(weights)), self.residual
        if highest == 0:
            then = now
        elif lowest == highest and self._earlier and self._earlier[0] is self.bank:
            then = self._earlier[1]  # synthesis and R are linear, so two residuals give this one
        else:
            return self.fit.residual(self.bank.synthesize(self.codes, weights))[:2]
        error = extrapolate(now.error, then.error, highest)
        if self.fit.highpass is None:
            return error, error
        return error, extrapolate(now.weighted, then.weighted, highest)

    def accept_codes(self, penalty: float, residual: Residual | None = None) -> None:
        """Move to the values that a step has written over the previous ones."""
        self._earlier, self.codes = (self.bank, self.residual), self.codes.swapped()
        self.penalty, self.residual = penalty, residual or self.misfit(self.bank)

    def reconstruction(self) -> Sequence[Array]:
        """P_B Σ d_k ⊛ z_k + ρ for each image."""
        synthesis = self.canvas.images(self.bank.synthesize(self.codes))
        return list(map(np.add, synthesis, self.fit.lowpass_parts(self.residual.error)))

    def usage(self) -> Array:
        """‖z_k‖₁ for each filter."""
        return self.codes.moments(self.bank.count)[1].sum(0)

    def energy(self) -> Array:
        """‖z_k‖² for each filter."""
        return self.codes.moments(self.bank.count)[2].sum(0)
