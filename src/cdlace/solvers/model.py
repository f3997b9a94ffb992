"""The state that the filter block and the code block share."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.protocol import Bank, Moments, Signal
from cdlace.solvers.fit import DataFit, Residual


class Model:
    """Filters d and sparse codes z under the objective ½‖R(y − P_B Σ d_k ⊛ z_k)‖² + penalty(z)."""

    def __init__(self, fit: DataFit, filters: Array) -> None:
        self.fit, self.space = fit, fit.space
        self.bank = self.space.bank(filters)
        self._clear_codes()

    def _clear_codes(self) -> None:
        self.codes, self.penalty = self.space.codes(), 0.0
        self.residual = self.fit.residual(self.space.zeros())
        self._earlier: tuple[Bank, Residual] | None = None  # at the previous codes

    def restarted(self) -> "Model":
        """A model at zero codes that shares this one's data and filters."""
        model = copy(self)
        model._clear_codes()
        return model

    @property
    def objective(self) -> float:
        return self.residual.value + self.penalty

    def misfit(self, bank: Bank) -> Residual:
        """The residual with other filters."""
        return self.fit.residual(self.space.synthesize(bank, self.codes))

    def refresh(self) -> None:
        """Work the residual out from the codes and filters alone."""
        self.residual, self._earlier = self.misfit(self.bank), None

    def extrapolated(self, weights: Array | float) -> tuple[Signal, Signal]:
        """Fresh copies of the residual's `error` and `weighted` at z + w(z − z⁻), w by filter."""
        lowest, highest, now = float(np.min(weights)), float(np.max(weights)), self.residual
        if highest == 0:
            then = now
        elif lowest == highest and self._earlier and self._earlier[0] is self.bank:
            then = self._earlier[1]  # synthesis and R are linear, so two residuals give this one
        else:
            return self.fit.residual(self.space.synthesize(self.bank, self.codes, weights))[:2]
        error = self.space.add_difference(now.error, highest, now.error, then.error)
        if self.fit.highpass is None:
            return error, error
        return error, self.space.add_difference(now.weighted, highest, now.weighted, then.weighted)

    def accept_codes(self, penalty: float, residual: Residual | None = None) -> None:
        """Move to the codes that a step has proposed."""
        self._earlier = (self.bank, self.residual)
        self.codes.accept()
        self.penalty, self.residual = penalty, residual or self.misfit(self.bank)

    def reconstruction(self) -> Sequence[Array]:
        """P_B Σ d_k ⊛ z_k + ρ for each image."""
        synthesis = self.space.unpack(self.space.synthesize(self.bank, self.codes))
        return list(map(np.add, synthesis, self.fit.lowpass_parts(self.residual.error)))

    def largest_correlation(self) -> float:
        """Of a filter with the residual. At zero codes, no larger α leaves any."""
        space, tiny = self.space, 1e-12  # a threshold under which no position is screened out
        thresholds = space.thresholds(self.bank, tiny)
        return (
            tiny * space.admit(self.bank, space.codes(), thresholds, self.residual.weighted).ratio
        )

    def moments(self) -> Moments:
        return self.codes.moments(len(self.bank.filters))
