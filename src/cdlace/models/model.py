"""The state that the filter block and the code block share."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from cdlace.arrays import Array
from cdlace.models.fit import DataFit, Residual
from cdlace.operators.filterbank import FilterBank, Support


class Model:
    """Filters d and sparse codes z under the objective ½‖R(y − P_B Σ d_k ⊛ z_k)‖² + penalty(z)."""

    def __init__(self, fit: DataFit, filters: Array) -> None:
        self.fit = fit
        self.canvas = fit.canvas
        self.bank = FilterBank(filters, fit.canvas)
        self._clear_codes()

    def _clear_codes(self) -> None:
        self.support = Support.empty()
        self.value = np.empty(0, np.float32)
        self.penalty = 0.0
        self.residual = self.fit.residual(self.canvas.zeros())

    def restarted(self) -> "Model":
        """A model at zero codes that shares this one's data and filters."""
        model = copy(self)
        model._clear_codes()
        return model

    @property
    def objective(self) -> float:
        return self.residual.value + self.penalty

    def misfit(self, bank: FilterBank | None = None, value: Array | None = None) -> Residual:
        """The residual with other filters, or with other values on the same support."""
        value = self.value if value is None else value
        return self.fit.residual((bank or self.bank).synthesize(self.support, value))

    def reconstruction(self) -> Sequence[Array]:
        """P_B Σ d_k ⊛ z_k + ρ for each image."""
        synthesis = self.canvas.images(self.bank.synthesize(self.support, self.value))
        return list(map(np.add, synthesis, self.fit.lowpass_parts(self.residual.error)))

    def usage(self) -> Array:
        """‖z_k‖₁ for each filter."""
        return np.bincount(self.support.channel, np.abs(self.value), self.bank.count)
